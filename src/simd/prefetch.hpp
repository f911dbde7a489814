#pragma once

#include <cstdint>

namespace xp::detail::simd {

/// Only a hint, so the address may lie past the array. Hardware prefetchers stop at each page.
[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t bytes_ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) +
                                                   static_cast<std::uintptr_t>(bytes_ahead)));
}

}  // namespace xp::detail::simd

#pragma once

#include <cstdint>

namespace xp::detail::simd {

/// Only a hint, so the address may lie past the array. Hardware prefetchers stop at each page.
[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t bytes_ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) +
                                                   static_cast<std::uintptr_t>(bytes_ahead)));
}

/// The start of a run that the processor cannot foresee.
inline void prefetch_run(const void* base, std::int64_t bytes_ahead, std::int64_t bytes) {
  for (std::int64_t line = 0; line < bytes; line += 64) prefetch(base, bytes_ahead + line);
}

}  // namespace xp::detail::simd

#pragma once

// This header lets the loops ask for memory before they need it, since hardware prefetchers stop at
// each page.

#include <cstdint>

namespace xp::detail::simd {

/// The values are the compiler's degrees of locality.
enum class Cache : std::uint8_t { second = 2, first = 3 };

/// This is only a hint, so the address may lie past the array.
template <Cache Into>
[[gnu::always_inline]] inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the array
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(Into));
}

[[gnu::always_inline]] inline void prefetch(const void* base, std::int64_t bytes_ahead) {
  prefetch<Cache::first>(reinterpret_cast<std::uintptr_t>(base) +
                         static_cast<std::uintptr_t>(bytes_ahead));
}

/// Prefetches the first `bytes` of a run that the processor cannot foresee.
inline void prefetch_run(const void* base, std::int64_t bytes_ahead, std::int64_t bytes) {
  for (std::int64_t line = 0; line < bytes; line += 64) prefetch(base, bytes_ahead + line);
}

}  // namespace xp::detail::simd

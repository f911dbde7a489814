#pragma once

// This header decides whether loops that read memory in order should prefetch it themselves.

namespace xp::detail::simd {

/// Returns whether a plain stream gains from software prefetching. AMD's prefetchers do better
/// alone.
inline bool streams_need_prefetch() {
#if defined(__x86_64__) && defined(__GNUC__)
  return !__builtin_cpu_is("amd");
#else
  return true;
#endif
}

}  // namespace xp::detail::simd

#pragma once

#include <cstdint>

namespace xp {

/// The pool behind Array results and scratch, summed over memory spaces.
struct MemoryUsage {
  std::int64_t bytes_in_use = 0;
  /// Released, and kept for the next call.
  std::int64_t bytes_cached = 0;
};

MemoryUsage memory_usage();

/// Gives every cached byte back to Kokkos. Kokkos::finalize does this too.
void release_cached_memory();

}  // namespace xp

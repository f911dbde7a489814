#pragma once

// The functions that report on and empty xp's memory pool.

#include <cstdint>

namespace xp {

/// Describes the pool behind Array results and scratch, summed over memory spaces.
struct MemoryUsage {
  /// Counts the blocks that Arrays and scratch now hold, with their room to spare.
  std::int64_t bytes_in_use = 0;
  /// Counts the blocks that were released, and are kept for the next call.
  std::int64_t bytes_cached = 0;
};

/// Returns what the pool holds now. Results that are Views are ordinary Kokkos allocations, and do
/// not count.
MemoryUsage memory_usage();

/// Gives every cached byte back to Kokkos. Kokkos::finalize does this too.
void release_cached_memory();

}  // namespace xp

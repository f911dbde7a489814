#pragma once

// The memory behind Array results and scratch. A warm step allocates nothing, even when its sizes
// drift. A host block is free once its call returns. A device block is reused only on the instance
// that acquired it, whose queue orders the old use before the new one; any other instance that
// used it is fenced when it is released.

#include <cstdint>
#include <memory>

#include "core/storage.hpp"
#include "xp/memory.hpp"

namespace xp::detail {

struct PooledMemory {
  void* data;
  std::shared_ptr<Storage> storage;
};

/// `data` is null if there is no room, even after the cache has been given back.
PooledMemory acquire_memory(Instance instance, std::int64_t bytes);

/// What to allocate for `bytes`, so that a slightly larger request fits later.
constexpr std::int64_t with_headroom(std::int64_t bytes) {
  return (bytes + bytes / 8) / 256 * 256 + 256;
}

/// Whether a kept block serves a request without wasting too much.
constexpr bool suits(std::int64_t capacity, std::int64_t bytes) {
  return bytes <= capacity && capacity / 3 <= bytes + 1024;
}

/// A cache outside the pool, which memory_usage and release_cached_memory must cover.
struct SideCache {
  MemoryUsage (*usage)();
  void (*release)();
};
void register_side_cache(SideCache cache);

/// The machine's memory and swap. A larger request could only succeed by overcommitting.
std::int64_t host_memory_limit();

/// Asks for huge pages under a large, fresh host allocation: far fewer faults on first touch.
void advise_huge_pages(void* data, std::int64_t bytes);

}  // namespace xp::detail

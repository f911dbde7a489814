#pragma once

// The pool provides the memory behind Array results and scratch. It keeps released blocks, so that
// a repeated step allocates nothing once it is warm, even when its sizes drift.
//
// A host block is free once its call returns. A device block is reused only on the instance that
// acquired it, whose queue orders the old use before the new one. Any other instance that used the
// block is fenced when the block is released.

#include <cstdint>
#include <memory>

#include "core/storage.hpp"
#include "xp/memory.hpp"

namespace xp::detail {

/// The block goes back to the pool when the last owner of `storage` lets go of it.
struct PooledMemory {
  void* data;
  std::shared_ptr<Storage> storage;
};

/// Returns uninitialised memory in the instance's space. `data` is null if there is no room, even
/// after the cache has been given back.
PooledMemory acquire_memory(Instance instance, std::int64_t bytes);

/// Returns how much to allocate for `bytes`, so that a slightly larger request fits later.
constexpr std::int64_t with_headroom(std::int64_t bytes) {
  return (bytes + bytes / 8) / 256 * 256 + 256;
}

/// Returns whether a kept block can serve a request without wasting too much: it may be about three
/// times as large.
constexpr bool suits(std::int64_t capacity, std::int64_t bytes) {
  return bytes <= capacity && capacity / 3 <= bytes + 1024;
}

/// A side cache keeps memory outside the pool. It registers these functions so that memory_usage
/// and release_cached_memory cover it too.
struct SideCache {
  MemoryUsage (*usage)();
  void (*release)();
};
void register_side_cache(SideCache cache);

/// Returns the bytes of the machine's memory and swap, or the largest int64 if they are unknown. A
/// larger request could only succeed by overcommitting.
std::int64_t host_memory_limit();

/// Asks for huge pages under a large, fresh host allocation, which then takes far fewer faults when
/// it is first touched.
void advise_huge_pages(void* data, std::int64_t bytes);

}  // namespace xp::detail

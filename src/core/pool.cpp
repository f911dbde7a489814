// This file implements the memory pool as one list of released blocks, shared by all threads under
// a mutex. A request takes the smallest block that suits it, and allocates only if there is none.

#include "core/pool.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>
#endif

#include "core/runtime.hpp"

namespace xp {
namespace detail {
namespace {

using std::int64_t;

struct Block {
  void* data = nullptr;
  int64_t capacity = 0;
  Space space = Space::host;
  // This identifies the device instance that acquired the block. It is 0 on the host.
  std::uint32_t home = 0;
};

// `cached_` holds the released blocks, oldest first, and `usage_.bytes_cached` is the sum of their
// capacities. The private functions expect the mutex to be held.
class Pool {
 public:
  static Pool& get() {
    // The pool is never destroyed, because static Arrays may be released late.
    static auto* const pool = new Pool;
    return *pool;
  }

  Block acquire(Instance instance, int64_t bytes) {
    const bool on_device = instance.backend == Backend::device;
    Block block{nullptr, with_headroom(bytes), on_device ? Space::device : Space::host,
                on_device ? runtime::device_instance_id(instance) : 0};
    const std::lock_guard lock(mutex_);
    if (!take_cached(block, bytes)) {
      drain_at_finalize();
      // Releasing must not allocate, so the cache always has room for every block that exists.
      if (blocks_ == cached_.capacity()) cached_.reserve(2 * blocks_ + 16);
      // The cache may be as large as the most that was ever in use.
      peak_ = std::max(peak_, usage_.bytes_in_use + block.capacity);
      trim(block.space, std::max(peak_, on_device ? always_kept_on_device : always_kept));
      block.data = runtime::allocate(instance, block.capacity);
      if (block.data == nullptr) {
        // Memory is short, so give the whole cache back and try again without headroom.
        empty_cache();
        block.capacity = bytes;
        block.data = runtime::allocate(instance, bytes);
      }
      if (block.data == nullptr) return block;
      ++blocks_;
      if (!on_device) advise_huge_pages(block.data, block.capacity);
    }
    usage_.bytes_in_use += block.capacity;
    return block;
  }

  void release(const Block& block) {
    const std::lock_guard lock(mutex_);
    usage_.bytes_in_use -= block.capacity;
    if (runtime::is_finalized()) {
      // Kokkos can no longer free the block.
      keep_forever(block.data);
      return;
    }
    cached_.push_back(block);
    usage_.bytes_cached += block.capacity;
    if (closed_) empty_cache();
  }

  void add(SideCache cache) {
    const std::lock_guard lock(mutex_);
    drain_at_finalize();
    side_caches_.push_back(cache);
  }

  void release_cached() {
    const std::lock_guard lock(mutex_);
    empty_cache();
    peak_ = usage_.bytes_in_use;
    for (const SideCache& cache : side_caches_) cache.release();
  }

  MemoryUsage usage() {
    const std::lock_guard lock(mutex_);
    MemoryUsage total = usage_;
    for (const SideCache& cache : side_caches_) {
      const MemoryUsage part = cache.usage();
      total.bytes_in_use += part.bytes_in_use;
      total.bytes_cached += part.bytes_cached;
    }
    return total;
  }

 private:
  // However low the peak is, a new allocation does not trim a cache of up to this many bytes.
  static constexpr int64_t always_kept = int64_t{64} << 20;
  // Freeing waits for a device, and a step there goes through cuBLAS's workspace and through
  // several sizes of scratch for streamed regions, which are never in use together.
  static constexpr int64_t always_kept_on_device = int64_t{512} << 20;

  // Replaces `wanted` with the smallest cached block of its space and instance that suits `bytes`.
  bool take_cached(Block& wanted, int64_t bytes) {
    auto best = cached_.end();
    for (auto block = cached_.begin(); block != cached_.end(); ++block) {
      if (block->space != wanted.space || block->home != wanted.home) continue;
      if (!suits(block->capacity, bytes)) continue;
      // Among blocks of equal size the latest wins, because it is the warmest.
      if (best == cached_.end() || block->capacity <= best->capacity) best = block;
    }
    if (best == cached_.end()) return false;
    wanted = *best;
    usage_.bytes_cached -= best->capacity;
    cached_.erase(best);
    return true;
  }

  // Frees the space's blocks that were released longest ago, until it has at most `limit` bytes.
  void trim(Space space, int64_t limit) {
    int64_t bytes = 0;
    for (const Block& block : cached_) bytes += block.space == space ? block.capacity : 0;
    auto kept = cached_.begin();
    for (const Block& block : cached_) {
      if (block.space != space || bytes <= limit) {
        *kept++ = block;
        continue;
      }
      runtime::deallocate(space, block.data, block.capacity);
      bytes -= block.capacity;
      usage_.bytes_cached -= block.capacity;
      --blocks_;
    }
    cached_.erase(kept, cached_.end());
  }

  void empty_cache() {
    trim(Space::host, 0);
    trim(Space::device, 0);
  }

  // The cache must be freed while Kokkos is still alive, so the first call registers a hook.
  void drain_at_finalize() {
    if (hooked_) return;
    hooked_ = true;
    runtime::on_finalize([] {
      // A hook that runs after this one may still release Arrays, which must then be freed at once.
      get().closed_ = true;
      get().release_cached();
    });
  }

  std::mutex mutex_;
  std::vector<Block> cached_;
  std::size_t blocks_ = 0;
  std::vector<SideCache> side_caches_;
  MemoryUsage usage_;
  int64_t peak_ = 0;
  bool hooked_ = false;
  bool closed_ = false;
};

// Owns one block for the Arrays that share it. Before it returns the block, it waits for every
// instance that used it other than the block's own.
class PooledStorage final : public Storage {
 public:
  PooledStorage(const Block& block, int64_t bytes) : block_(block), bytes_(bytes) {}

  ~PooledStorage() override {
    other_instances_.wait();
    Pool::get().release(block_);
  }

  void note_use(Instance instance) override {
    if (runtime::device_instance_id(instance) != block_.home) other_instances_.add(instance);
  }

  bool is_pooled() const override { return true; }

  std::optional<Region> own_region() const override {
    return Region{static_cast<char*>(block_.data), static_cast<char*>(block_.data) + bytes_};
  }

 private:
  Block block_;
  int64_t bytes_;
  QueuedUses other_instances_;
};

}  // namespace

PooledMemory acquire_memory(Instance instance, int64_t bytes) {
  // Adding the headroom to a larger request could overflow.
  if (bytes > std::numeric_limits<int64_t>::max() / 2) return {};
  const Block block = Pool::get().acquire(instance, bytes);
  if (block.data == nullptr) return {};
  try {
    return {block.data, std::make_shared<PooledStorage>(block, bytes)};
  } catch (const std::bad_alloc&) {
    Pool::get().release(block);
    return {};
  }
}

void register_side_cache(SideCache cache) { Pool::get().add(cache); }

int64_t host_memory_limit() {
  static const int64_t limit = [] {
#ifdef __linux__
    struct sysinfo machine{};
    if (sysinfo(&machine) == 0) {
      return static_cast<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit);
    }
#endif
    return std::numeric_limits<int64_t>::max();
  }();
  return limit;
}

void advise_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] int64_t bytes) {
#if defined(__linux__) && defined(MADV_HUGEPAGE)
  if (bytes < (int64_t{4} << 20)) return;
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t skipped = (page - reinterpret_cast<std::uintptr_t>(data) % page) % page;
  // This is only advice: a kernel without huge pages refuses, and nothing changes.
  madvise(static_cast<char*>(data) + skipped, static_cast<std::size_t>(bytes) - skipped,
          MADV_HUGEPAGE);
#endif
}

}  // namespace detail

MemoryUsage memory_usage() { return detail::Pool::get().usage(); }

void release_cached_memory() { detail::Pool::get().release_cached(); }

}  // namespace xp

#include "core/pool.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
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
  std::uint32_t home = 0;  // the device instance
};

class Pool {
 public:
  static Pool& get() {
    static auto* const pool = new Pool;  // never destroyed: static Arrays may be released late
    return *pool;
  }

  Block acquire(Instance instance, int64_t bytes) {
    const bool on_device = instance.backend == Backend::device;
    Block block{nullptr, with_headroom(bytes), on_device ? Space::device : Space::host,
                on_device ? runtime::device_instance_id(instance) : 0};
    const std::lock_guard lock(mutex_);
    if (!take_cached(block, bytes)) {
      drain_at_finalize();
      // The cache may be as large as the most that was ever in use.
      peak_ = std::max(peak_, usage_.bytes_in_use + block.capacity);
      trim(std::max(peak_, always_kept));
      block.data = runtime::allocate(instance, block.capacity);
      if (block.data == nullptr) {
        trim(0);
        block.capacity = bytes;
        block.data = runtime::allocate(instance, bytes);
      }
      if (block.data == nullptr) return block;
      if (!on_device) advise_huge_pages(block.data, block.capacity);
    }
    usage_.bytes_in_use += block.capacity;
    return block;
  }

  void release(const Block& block) {
    const std::lock_guard lock(mutex_);
    usage_.bytes_in_use -= block.capacity;
    if (runtime::is_finalized()) {
      keep_forever(block.data);
      return;
    }
    cached_.push_back(block);
    usage_.bytes_cached += block.capacity;
    if (closed_) trim(0);
  }

  void add(SideCache cache) {
    const std::lock_guard lock(mutex_);
    drain_at_finalize();
    side_caches_.push_back(cache);
  }

  void release_cached() {
    const std::lock_guard lock(mutex_);
    trim(0);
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
  static constexpr int64_t always_kept = int64_t{64} << 20;

  bool take_cached(Block& wanted, int64_t bytes) {
    auto best = cached_.end();
    for (auto block = cached_.begin(); block != cached_.end(); ++block) {
      if (block->space != wanted.space || block->home != wanted.home) continue;
      if (!suits(block->capacity, bytes)) continue;
      // Among equals the latest, which is the warmest.
      if (best == cached_.end() || block->capacity <= best->capacity) best = block;
    }
    if (best == cached_.end()) return false;
    wanted = *best;
    usage_.bytes_cached -= best->capacity;
    cached_.erase(best);
    return true;
  }

  // Frees the blocks that were released longest ago.
  void trim(int64_t limit) {
    auto block = cached_.begin();
    for (; block != cached_.end() && usage_.bytes_cached > limit; ++block) {
      runtime::deallocate(block->space, block->data, block->capacity);
      usage_.bytes_cached -= block->capacity;
    }
    cached_.erase(cached_.begin(), block);
  }

  void drain_at_finalize() {
    if (hooked_) return;
    hooked_ = true;
    runtime::on_finalize([] {
      get().closed_ = true;  // a hook that runs after this one may still release Arrays
      get().release_cached();
    });
  }

  std::mutex mutex_;
  std::vector<Block> cached_;
  std::vector<SideCache> side_caches_;
  MemoryUsage usage_;
  int64_t peak_ = 0;
  bool hooked_ = false;
  bool closed_ = false;
};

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
  if (bytes > std::numeric_limits<int64_t>::max() / 2) return {};
  const Block block = Pool::get().acquire(instance, bytes);
  if (block.data == nullptr) return {};
  return {block.data, std::make_shared<PooledStorage>(block, bytes)};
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
  // Only advice: a kernel without huge pages refuses, and nothing changes.
  madvise(static_cast<char*>(data) + skipped, static_cast<std::size_t>(bytes) - skipped,
          MADV_HUGEPAGE);
#endif
}

}  // namespace detail

MemoryUsage memory_usage() { return detail::Pool::get().usage(); }

void release_cached_memory() { detail::Pool::get().release_cached(); }

}  // namespace xp

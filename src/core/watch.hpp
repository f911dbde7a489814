#pragma once

// A Watch notices when xp writes to memory that a backward pass will read. It goes by address,
// because a View and an Array on the same memory share nothing else.

#include <atomic>
#include <cstdint>
#include <map>

#include "core/storage.hpp"

namespace xp::detail {

class Watch {
 public:
  explicit Watch(Region region);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// Returns the first call that wrote within the region, or null.
  const char* writer() const { return writer_; }

  static bool any() { return count_.load(std::memory_order_relaxed) > 0; }
  static void note_write(const char* call, Region region);

 private:
  using ByBeginning = std::multimap<std::uintptr_t, Watch*>;
  struct Registry;

  void unlist();

  inline static std::atomic<std::int64_t> count_ = 0;
  std::uintptr_t end_;
  int size_class_;
  ByBeginning::iterator entry_;
  std::atomic<const char*> writer_ = nullptr;
};

}  // namespace xp::detail

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "xp/array.hpp"
#include "xp/detail/instance.hpp"

namespace xp::detail {

/// A region is the addresses [begin, end).
struct Region {
  char* begin = nullptr;
  char* end = nullptr;
};

/// Returns the region from the array's lowest element to just past its highest.
Region region_of(const Array& array);

/// A history tells how a tape came by the contents of some memory; see autograd/graph.hpp.
class History {
 public:
  virtual ~History() = default;
  /// Values that depend on no leaf are about to replace those of `part`.
  virtual void overwrite(const char* call, const Array& part) = 0;
};

/// A Storage keeps an Array's memory alive.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// Kernels that use the memory are about to be queued on this device instance.
  virtual void note_use(Instance /*instance*/) {}

  virtual bool is_pooled() const { return false; }

  /// Returns all of the memory, unless a View or another library can reach it without this Storage.
  virtual std::optional<Region> own_region() const { return std::nullopt; }

  /// This is shared by every Array on this Storage, so views need no record of their own.
  std::unique_ptr<History> history;
};

/// Whether the array's memory is on a tape, or has been. A null array has no history.
inline bool has_history(const Array* array) {
  return array != nullptr && ArrayAccess::storage(*array) && ArrayAccess::storage(*array)->history;
}

/// Whether the memory is the pool's, and no other Array refers to it.
bool is_sole_owner(const Array& array);

/// Returns the same elements on a Storage of their own, which has no history.
Array alias_of(const Array& array);
/// Returns the same elements, without keeping an alias's history alive.
Array unaliased(const Array& array);

/// This lists the device instances that may still have kernels queued on some memory.
class QueuedUses {
 public:
  void add(Instance instance);
  /// Fences them, after which the memory may be given to anyone.
  void wait();

 private:
  struct Use {
    std::uint32_t id;
    std::shared_ptr<const void> instance;
  };
  std::mutex mutex_;
  std::vector<Use> uses_;
};

/// This takes what cannot be freed after Kokkos::finalize. It stays reachable, so leak checkers are
/// quiet.
void keep_forever(const void* pointer);

}  // namespace xp::detail

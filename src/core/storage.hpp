#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "xp/detail/instance.hpp"

namespace xp::detail {

/// Keeps an Array's memory alive.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// Kernels that use the memory are about to be queued on this device instance.
  virtual void note_use(Instance /*instance*/) {}
};

/// The device instances that may still have kernels queued on some memory.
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

/// For what cannot be freed after Kokkos::finalize. It stays reachable, so leak checkers are quiet.
void keep_forever(const void* pointer);

}  // namespace xp::detail

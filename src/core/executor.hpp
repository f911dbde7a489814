#pragma once

#include <cstdint>

#include "core/geometry.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {

inline constexpr bool has_device_kernels = XP_HAS_DEVICE_KERNELS;

/// An Executor says where one call's kernels run, and where its scratch comes from.
class Executor {
 public:
  Executor(const char* call_name, Instance chosen);

  /// Errors and labels use the call's name, such as "xp::take".
  const char* name() const { return name_; }
  Instance instance() const { return instance_; }
  int threads() const { return threads_; }
  Space space() const { return instance_.backend == Backend::device ? Space::device : Space::host; }
  /// Returns the space of the arrays that it allocates. The host may reach the device's own memory.
  Space memory() const;

  /// Whether to use the kernels that are shaped for a GPU. Tests also run those on the host.
  bool uses_device_kernels() const { return device_kernels_; }

  /// Returns this executor if it reaches `memory`, or else the innermost or default instance that
  /// does.
  Executor reaching(Space memory) const;

  /// Returns uninitialised pooled memory, and throws a MemoryError if there is no room.
  Array allocate(const Shape& shape, DType dtype, Order order = Order::row_major) const;
  /// Returns room for at least this many bytes, in a dtype that no build omits and that a copy
  /// leaves as it is.
  Array allocate_bytes(Int bytes) const { return allocate({ceil_div(bytes, 4)}, int32); }

 private:
  const char* name_;
  Instance instance_;
  int threads_;
  bool device_kernels_;
};

constexpr bool reaches_space(Backend backend, Space memory) {
  return memory == Space::shared || (memory == Space::device) == (backend == Backend::device);
}

/// Throws a TypeError for a dtype that the build leaves out.
void require_built(const char* call, DType dtype);
/// Refuses a shape that overflows, or that the host's memory cannot hold. Returns its bytes.
int64_t bytes_to_allocate(const char* call, const Shape& shape, DType dtype, Space space);
[[noreturn]] void throw_no_room(const char* call, const Shape& shape, DType dtype, Space space);

}  // namespace xp::detail

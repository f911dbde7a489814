#include "core/executor.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "core/element.hpp"
#include "core/message.hpp"
#include "core/pool.hpp"
#include "core/runtime.hpp"

namespace xp::detail {
namespace {

bool device_kernels_on_host() {
  static const bool chosen = [] {
    const char* setting = std::getenv("XP_KERNELS");
    return has_device_kernels && !runtime::has_device() && setting != nullptr &&
           std::string_view(setting) == "device";
  }();
  return chosen;
}

}  // namespace

Executor::Executor(const char* call_name, Instance chosen)
    : name_(call_name),
      instance_(chosen),
      threads_(runtime::concurrency(chosen)),
      device_kernels_(chosen.backend == Backend::device ||
                      (chosen.backend == Backend::host && device_kernels_on_host())) {}

Space Executor::memory() const {
  return space() == Space::device ? runtime::device_memory() : Space::host;
}

Executor Executor::reaching(Space memory) const {
  if (reaches_space(instance_.backend, memory)) return *this;
  const Backend backend = memory == Space::device ? Backend::device : Backend::host;
  for (const auto* frame = InstanceFrame::innermost(); frame != nullptr; frame = frame->outer) {
    if (reaches_space(frame->instance.backend, memory)) return {name_, frame->instance};
  }
  return {name_, {backend}};
}

Array Executor::allocate(const Shape& shape, DType dtype, Order order) const {
  const int64_t bytes = bytes_to_allocate(name_, shape, dtype, space());
  PooledMemory block = bytes > 0 ? acquire_memory(instance_, bytes) : PooledMemory{};
  if (bytes > 0 && block.data == nullptr) throw_no_room(name_, shape, dtype, space());
  const Descriptor descriptor{block.data, dtype, memory(),
                              true,       shape, dense_strides(shape, order)};
  // An empty array needs a Storage too, where an in-place call can put its history.
  if (bytes == 0) return alias_of(ArrayAccess::make(descriptor));
  return ArrayAccess::make(descriptor, std::move(block.storage));
}

void require_built(const char* call, DType dtype) {
  if (!is_built(dtype))
    fail<TypeError>(call, "this xp was built without ", dtype, " (XP_OMIT_DTYPES)");
}

int64_t bytes_to_allocate(const char* call, const Shape& shape, DType dtype, Space space) {
  require_built(call, dtype);
  const int64_t bytes = checked_bytes(call, shape, dtype);
  if (space == Space::host && bytes > host_memory_limit()) throw_no_room(call, shape, dtype, space);
  return bytes;
}

void throw_no_room(const char* call, const Shape& shape, DType dtype, Space space) {
  fail<MemoryError>(call, "cannot allocate ", checked_bytes(call, shape, dtype), " bytes of ",
                    space, " memory for shape ", shape, " in ", dtype);
}

}  // namespace xp::detail

// This file finds the memory space that a call's operands tie it to, and then searches the thread's
// stack of instances, from the innermost outwards, for one that reaches that space.

#include "core/placement.hpp"

#include "core/capture.hpp"
#include "core/executor.hpp"
#include "core/message.hpp"
#include "core/runtime.hpp"

namespace xp::detail {
namespace {

// A Placement records the one memory space that the operands tie the call to, and the first operand
// that lies there. Shared memory ties the call to neither side, and only tips the choice towards
// its home.
struct Placement {
  const char* call;
  const char* argument = nullptr;
  Space space = Space::shared;
  bool has_host_home = false;
  bool has_device_home = false;

  void include(const char* next_argument, Space next, Home home) {
    if (next == Space::shared) {
      has_host_home |= home == Home::host;
      has_device_home |= home == Home::device;
      return;
    }
    if (next == space) return;
    if (space != Space::shared) {
      fail<TypeError>(call, next_argument, " is in ", next, " memory, but ", argument, " is in ",
                      space, " memory");
    }
    argument = next_argument;
    space = next;
  }

  void include(const char* next_argument, const Array& array) {
    include(next_argument, array.space(), ArrayAccess::descriptor(array).home);
  }

  void include_elements(const char* next_argument, const Array* array) {
    if (array == nullptr) return;
    require_usable(call, next_argument, *array);
    // A default-constructed Array or plan belongs to no space, and nor does a placeholder.
    if (ArrayAccess::descriptor(*array).data != nullptr) include(next_argument, *array);
  }

  bool prefers_host() const {
    return space == Space::shared ? has_host_home && !has_device_home : space == Space::host;
  }
};

}  // namespace

std::vector<Argument> arguments_of(const char* name, const std::vector<Array>& arrays) {
  std::vector<Argument> arguments;
  arguments.reserve(arrays.size());
  for (const Array& array : arrays) arguments.push_back({name, &array});
  return arguments;
}

std::vector<const Array*> addresses_of(const std::vector<Array>& arrays) {
  std::vector<const Array*> addresses;
  addresses.reserve(arrays.size());
  for (const Array& array : arrays) addresses.push_back(&array);
  return addresses;
}

Instance choose_instance(const char* call, std::span<const Argument> arguments,
                         Destination destination) {
  require_initialized(call);
  Placement placement{call};
  for (const Argument& argument : arguments)
    placement.include_elements(argument.name, argument.array);
  placement.include_elements("out", destination.out);
  if (const ViewFactory* factory = destination.factory)
    placement.include("the result", factory->space, factory->home);

  // Empty operands never conflict, but they do place the result.
  const InstanceFrame* innermost = InstanceFrame::innermost();
  for (const Argument& argument : arguments) {
    if (placement.argument != nullptr || (innermost != nullptr && innermost->required)) break;
    const Array* array = argument.array;
    if (array == nullptr || is_placeholder(*array)) continue;
    if (array->space() != Space::shared || side_of(*array) == Space::host)
      placement.include(argument.name, *array);
  }

  for (const InstanceFrame* frame = innermost; frame != nullptr; frame = frame->outer) {
    if (reaches_space(frame->instance.backend, placement.space)) return frame->instance;
    if (frame->required) {
      fail<TypeError>(call, placement.argument, " is in ", placement.space,
                      " memory, which the instance cannot reach");
    }
  }
  const bool on_device = !placement.prefers_host() && runtime::has_device();
  return {on_device ? Backend::device : Backend::host};
}

void require_usable(const char* call, const char* argument, const Array& array) {
  require_built(call, array.dtype());
  if (ArrayAccess::descriptor(array).data != nullptr) return;
  if (is_placeholder(array) && !is_capturing()) throw_no_elements(call);
  if (is_placeholder(array) || array.size() == 0) return;
  fail<ValueError>(call, argument, " has shape ", array.shape(), ", but is not allocated");
}

}  // namespace xp::detail

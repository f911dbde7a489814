#include "core/call.hpp"

#include <exception>
#include <utility>

#include "core/message.hpp"
#include "core/pool.hpp"
#include "core/runtime.hpp"
#include "core/watch.hpp"

namespace xp::detail {
namespace {

thread_local const InstanceFrame* innermost_frame = nullptr;
thread_local const char* outermost_call = nullptr;

// The one memory space that the operands tie the call to, and the first operand that lies there.
struct Placement {
  const char* call;
  const char* argument = nullptr;
  Space space = Space::shared;

  void include(const char* next_argument, Space next) {
    if (next == Space::shared || next == space) return;
    if (space != Space::shared) {
      fail<TypeError>(call, next_argument, " is in ", next, " memory, but ", argument, " is in ",
                      space, " memory");
    }
    argument = next_argument;
    space = next;
  }

  void include(const char* next_argument, const Array* array) {
    if (array == nullptr) return;
    require_usable(call, next_argument, *array);
    // A default-constructed Array or plan belongs to no space.
    if (array->data() != nullptr) include(next_argument, array->space());
  }
};

Instance choose_instance(const char* call, std::span<const Argument> arguments,
                         Destination destination) {
  require_initialized(call);
  Placement placement{call};
  for (const Argument& argument : arguments) placement.include(argument.name, argument.array);
  placement.include("out", destination.out);
  if (destination.factory != nullptr) placement.include("the result", destination.factory->space);
  // Empty operands never conflict, but they do place the result.
  for (const Argument& argument : arguments) {
    if (placement.argument != nullptr || argument.array == nullptr) continue;
    if (innermost_frame == nullptr || !innermost_frame->required)
      placement.include(argument.name, argument.array->space());
  }

  for (const auto* frame = innermost_frame; frame != nullptr; frame = frame->outer) {
    if (reaches_space(frame->instance.backend, placement.space)) return frame->instance;
    if (frame->required) {
      fail<TypeError>(call, placement.argument, " is in ", placement.space,
                      " memory, which the instance cannot reach");
    }
  }
  const bool on_device = placement.space != Space::host && runtime::has_device();
  return {on_device ? Backend::device : Backend::host};
}

}  // namespace

InstanceFrame::InstanceFrame(Instance chosen, bool is_required)
    : instance(chosen), required(is_required), outer(innermost_frame) {
  innermost_frame = this;
}

InstanceFrame::~InstanceFrame() { innermost_frame = outer; }

const InstanceFrame* InstanceFrame::innermost() { return innermost_frame; }

void require_initialized(const char* name) {
  if (runtime::is_initialized()) return;
  fail<StateError>(name, runtime::is_finalized() ? "called after Kokkos::finalize"
                                                 : "called before Kokkos::initialize");
}

void require_usable(const char* call, const char* argument, const Array& array) {
  require_built(call, array.dtype());
  if (array.data() != nullptr || array.size() == 0) return;
  fail<ValueError>(call, argument, " has shape ", array.shape(), ", but is not allocated");
}

void note_use(const Array& array, Instance instance) {
  if (instance.backend != Backend::device) return;
  if (const auto& storage = ArrayAccess::storage(array)) storage->note_use(instance);
}

const char* reported_name(const char* name) {
  return outermost_call != nullptr ? outermost_call : name;
}

Call::Call(const char* call_name, std::span<const Argument> arguments, Destination destination)
    : Executor(reported_name(call_name),
               choose_instance(reported_name(call_name), arguments, destination)),
      destination_(destination),
      frame_(instance(), false),
      is_outermost_(outermost_call == nullptr) {
  for (const Argument& argument : arguments) {
    if (argument.array != nullptr) note_use(*argument.array, instance());
  }
  if (destination.out != nullptr) note_use(*destination.out, instance());
  in_region_ = is_outermost_ && runtime::push_region(call_name);
  outermost_call = name();
}

Call::~Call() {
  if (written_.begin != written_.end && std::uncaught_exceptions() == exceptions_before_)
    Watch::note_write(name(), written_);
  if (in_region_) runtime::pop_region();
  if (is_outermost_) outermost_call = nullptr;
}

Array Call::result(Destination destination, const Shape& shape, DType dtype, Order order) const {
  if (const Array* out = destination.out) {
    if (out->dtype() != dtype) {
      fail<TypeError>(name(), "out has dtype ", out->dtype(), ", but the result has dtype ", dtype);
    }
    if (out->shape() != shape) {
      fail<ShapeError>(name(), "out has shape ", out->shape(), ", but the result has shape ",
                       shape);
    }
    require_writable("out", *out);
    // Now, because a call that fails may leave anything there.
    if (written_.begin != written_.end) Watch::note_write(name(), std::exchange(written_, {}));
    const auto& storage = ArrayAccess::storage(*out);
    if (storage && storage->history) storage->history->overwrite(name(), *out);
    return *out;
  }
  const ViewFactory* factory = destination.factory;
  if (factory == nullptr) return allocate(shape, dtype, order);

  if (factory->dtype != dtype) {
    fail<TypeError>(name(), "the result has dtype ", dtype, ", not ", factory->dtype);
  }
  if (factory->rank >= 0 && factory->rank != shape.size()) {
    fail<ShapeError>(name(), "the result has shape ", shape, ", not one of rank ", factory->rank);
  }
  const int64_t bytes = bytes_to_allocate(name(), shape, dtype, factory->space);
  for (const bool last_try : {false, true}) {
    try {
      Array view = factory->allocate(factory->slot, name(), shape, instance());
      if (factory->space == Space::host) advise_huge_pages(view.data(), bytes);
      return view;
    } catch (const Error&) {
      throw;
    } catch (const std::exception&) {
      if (!last_try) release_cached_memory();
    }
  }
  throw_no_room(name(), shape, dtype, factory->space);
}

void Call::require_writable(const char* argument, const Array& array) const {
  require_usable(name(), argument, array);
  if (!array.writable()) fail<ValueError>(name(), argument, " is read-only");
  if (overlaps_itself(array)) {
    fail<ValueError>(name(), "the elements of ", argument, " overlap each other: it has shape ",
                     array.shape(), " and strides ", array.strides());
  }
  if (!Watch::any()) return;
  written_ = region_of(array);
  exceptions_before_ = std::uncaught_exceptions();
}

}  // namespace xp::detail

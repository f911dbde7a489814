#include "core/runtime.hpp"
#include "primitives/copies.hpp"
#include "primitives/operands.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

// `values` is a dense host array.
void require_each_fits(const char* call, const Array& values, DType dtype) {
  if (widens_to(values.dtype(), dtype)) return;
  for (int64_t position = 0; position < values.size(); ++position) {
    const Scalar value =
        ScalarAccess::load(values.dtype(), bytes_of(values) + position * itemsize(values.dtype()));
    if (ScalarAccess::fits(value, dtype)) continue;
    fail<OverflowError>(call, "source", subscript(values.shape(), position), " = ", value,
                        " does not fit ", dtype);
  }
}

}  // namespace

Array convert(const Array& x, const Conversion& conversion, Destination destination) {
  // A conversion may cross memory spaces, so only a result that stays put is tied to its source.
  const bool is_placed = destination.out != nullptr || destination.factory != nullptr;
  const bool stays = !is_placed && !conversion.to_instance && !conversion.literal;
  // As with deep_copy, a device's instance may fill a host `out`.
  const bool downloads = destination.out != nullptr && x.space() != Space::host &&
                         destination.out->space() == Space::host;
  const InstanceFrame* frame = InstanceFrame::innermost();
  const bool on_source = downloads && (frame == nullptr || !frame->required ||
                                       frame->instance.backend == Backend::device);
  const Call call(conversion.name, {{"x", stays || on_source ? &x : nullptr}},
                  on_source ? Destination{} : destination);

  require_usable(call.name(), "x", x);
  const DType own = conversion.untyped ? default_of_kind(x.dtype()) : x.dtype();
  const DType dtype =
      conversion.dtype.value_or(destination.out != nullptr ? destination.out->dtype() : own);
  require_casts(call, x.dtype(), dtype);
  const Space space = destination.factory != nullptr ? destination.factory->space
                                                     : (stays ? x.space() : call.memory());
  // A placeholder is in no space. An array that a captured function makes from a list must be one,
  // so that the function can write to it.
  const bool moves = is_capturing()
                         ? !is_placeholder(x) && conversion.copy != false && conversion.to_instance
                         : space != x.space();
  const bool needs_copy = is_placed || conversion.literal || dtype != x.dtype() || moves;
  if (needs_copy && conversion.copy == false) {
    if (conversion.literal)
      fail<ValueError>(call.name(), "copy = false, but a container or scalar is always copied");
    fail<ValueError>(call.name(), "copy = false, but ", x.dtype(), " in ", x.space(),
                     " memory must be copied to become ", dtype, " in ", space, " memory");
  }
  if (!needs_copy && conversion.copy != true) return x;

  if (conversion.literal) require_each_fits(call.name(), x, dtype);
  const Array source =
      conversion.detaches && (has_history(&x) || is_placeholder(x)) ? x.detach() : x;
  Array y = apply(call, primitives::Convert{dtype}, {&source}, destination);
  // The container may be a temporary, so the copy must be over before the call returns.
  if (conversion.literal) runtime::fence(call.instance());
  return y;
}

Array literal_buffer(const char* name, const Shape& shape, DType dtype) {
  require_initialized(name);
  return Executor(name, {Backend::host}).allocate(shape, dtype);
}

void throw_always_copies(const char* name) {
  fail<ValueError>(name, "copy = false, but it always copies; use xp::as_tensor");
}

void throw_ragged(const char* name, int axis, int64_t expected, int64_t found) {
  fail<ShapeError>(name, "the source is ragged: along axis ", axis, " it has lengths ", expected,
                   " and ", found);
}

}  // namespace detail

Scalar Array::only_element() const {
  const detail::Call call("xp::Array::item", {{"the array", this}});
  if (detail::is_placeholder(*this))
    return detail::Capture::required(call.name()).value_of(call.name(), *this).only_element();
  if (size() != 1)
    detail::fail<ShapeError>(call.name(), "the array must have one element, but has shape ",
                             shape());
  return detail::element_at(call, *this, 0);
}

}  // namespace xp

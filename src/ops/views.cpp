// The calls that share their source's memory and also take and return Views.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/geometry.hpp"
#include "core/message.hpp"
#include "primitives/views.hpp"

namespace xp::detail {

Array swapaxes(const Array& x, int64_t axis1, int64_t axis2) {
  constexpr const char* call = "xp::swapaxes";
  require_initialized(call);
  Shape axes = resolve_axes(call, "axis", {}, x.ndim());
  const int first = resolve_axis(call, "axis1", axis1, x.ndim());
  const int second = resolve_axis(call, "axis2", axis2, x.ndim());
  std::swap(axes[first], axes[second]);
  return apply(call, primitives::Permute{axes}, {&x});
}

Array as_strided(const Array& x, const Shape& shape, const Strides& strides, int64_t offset,
                 bool for_view) {
  constexpr const char* call = "xp::as_strided";
  require_initialized(call);
  if (is_placeholder(x))
    fail<StateError>(call, "it cannot be captured, since a program's arrays have no strides");
  if (for_view && std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) {
    fail<ValueError>(call, "the strides are ", strides,
                     ", and a View cannot have a negative stride; pass an xp::Array");
  }
  return apply(call, primitives::Strided{shape, strides, offset}, {&x});
}

Array take_first_n(const Array& x, int64_t dim, int64_t n) {
  constexpr const char* call = "xp::take_first_n";
  require_initialized(call);
  const int axis = resolve_axis(call, "dim", dim, x.ndim());
  if (Extent(n).is_negative() || (extent_of(x, axis) - n).is_negative()) {
    fail<IndexError>(call, "n = ", n, " is out of range for axis ", axis, " of x, of extent ",
                     extent_of(x, axis));
  }
  const Array first = apply(call, primitives::SliceAxis{axis, slice(n)}, {&x});
  // Where only a program's run can tell, this checks that the axis has that many entries.
  const Shape shape = with_extent(x.shape(), axis, n);
  return first.shape() == shape ? first : apply(call, primitives::Reshape{shape}, {&first});
}

Strides view_strides(const Array& array, const ViewRequest& request) {
  constexpr const char* call = "xp::as_view";
  require_initialized(call);
  require_elements(call, array);
  if (array.dtype() != request.dtype) {
    fail<TypeError>(call, "the array has dtype ", array.dtype(), ", but the View has ",
                    request.dtype);
  }
  if (array.ndim() != request.static_extents.size()) {
    fail<ShapeError>(call, "the array has shape ", array.shape(), ", but the View has rank ",
                     request.static_extents.size());
  }
  if (array.data() != nullptr && array.space() != request.space && array.space() != Space::shared) {
    fail<TypeError>(call, "the array is in ", array.space(), " memory, but the View is in ",
                    request.space, " memory");
  }
  if (request.writable && !array.writable())
    fail<ValueError>(call, "the array is read-only, so the View must be const");
  if (reinterpret_cast<std::uintptr_t>(array.data()) % request.alignment != 0) {
    fail<ValueError>(call, "the array's address is not a multiple of ", request.alignment,
                     ", as the View's element type needs");
  }
  if (request.order != Order::strided && !is_dense(array, request.order)) {
    fail<ValueError>(call, "the array, of shape ", array.shape(), " and strides ", array.strides(),
                     ", is not in ",
                     request.order == Order::row_major ? "LayoutRight" : "LayoutLeft");
  }
  Strides strides = array.strides();
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const int64_t fixed = request.static_extents[axis];
    if (fixed != 0 && fixed != array.shape()[axis]) {
      fail<ShapeError>(call, "the array has shape ", array.shape(), ", but the View's axis ", axis,
                       " has extent ", fixed);
    }
    if (strides[axis] >= 0) continue;
    if (array.shape()[axis] > 1 && array.size() > 0) {
      fail<ValueError>(call, "the array has strides ", array.strides(),
                       ", and a View cannot have a negative stride");
    }
    strides[axis] = 1;  // it is never used
  }
  return strides;
}

}  // namespace xp::detail

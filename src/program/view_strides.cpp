#include "program/view_strides.hpp"

#include <algorithm>

#include "primitives/views.hpp"

namespace xp::detail::program {
namespace {

// This is primitives::strides_for, with only the equality of formulas to go by.
std::optional<Strides> reshaped(const Shape& shape, const Shape& from, const Strides& source) {
  Strides strides = symbolic_dense_strides(shape);
  if (source == symbolic_dense_strides(from)) return strides;
  int target = shape.size() - 1;
  for (int axis = from.size() - 1; axis >= 0;) {
    if (extent_of(from, axis) == 1) {
      --axis;
      continue;
    }
    const Extent stride = extent_of(source, axis);
    Extent run = 1;
    for (; axis >= 0 && (extent_of(from, axis) == 1 || extent_of(source, axis) == stride * run);
         --axis)
      run = run * extent_of(from, axis);
    Extent covered = 1;
    for (; covered != run && target >= 0; --target) {
      strides = with_extent(strides, target, stride * covered);
      covered = covered * extent_of(shape, target);
    }
    if (covered != run) return std::nullopt;
  }
  return strides;
}

}  // namespace

Strides symbolic_dense_strides(const Shape& shape) {
  Strides strides = shape;
  Extent stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides = with_extent(strides, axis, stride);
    stride = Extent::checked_product(stride, extent_of(shape, axis));
  }
  return strides;
}

std::optional<Strides> strides_of_view(const Primitive& view, const Shape& shape,
                                       const Shape& source_shape, const Strides& source) {
  using namespace primitives;
  const int rank = source.size();
  if (const auto* slice = as<SliceAxis>(&view)) {
    // A step that is never taken may be large enough to overflow.
    const int64_t step = std::clamp<int64_t>(slice->range.step, -(1 << 20), 1 << 20);
    return with_extent(source, slice->axis,
                       Extent::checked_product(extent_of(source, slice->axis), step));
  }
  if (const auto* select = as<Select>(&view))
    return joined(slice_axes(source, 0, select->axis), slice_axes(source, select->axis + 1, rank));
  if (as<Diagonal>(&view) != nullptr)
    return joined(slice_axes(source, 0, rank - 2), {extent_of(source, -2) + extent_of(source, -1)});
  if (as<Reshape>(&view) != nullptr) return reshaped(shape, source_shape, source);

  Strides strides;
  const auto* permute = as<Permute>(&view);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int from =
        permute != nullptr ? static_cast<int>(permute->axes[axis]) : axis + rank - shape.size();
    const bool repeats = from < 0 || extent_of(source_shape, from) != extent_of(shape, axis);
    strides.push_back(repeats ? Extent(0) : extent_of(source, from));
  }
  return strides;
}

}  // namespace xp::detail::program

// The manipulation functions that share their source's memory.

#include <algorithm>

#include "ops/composition.hpp"

namespace xp {
namespace detail {
namespace {

// The name for errors; these calls need no instance.
const char* begin_view(const char* name) {
  require_initialized(name);
  return reported_name(name);
}

// The strides that show the same elements, in row-major order, under `shape`; if there are any.
std::optional<Strides> strides_for(const Array& x, const Shape& shape) {
  Strides strides = dense_strides(shape);
  if (x.size() <= 1) return strides;
  int target = shape.size() - 1;
  for (int axis = x.ndim() - 1; axis >= 0;) {
    if (x.shape()[axis] == 1) {
      --axis;
      continue;
    }
    // A run of axes that are one axis in memory must be divided exactly among the new ones.
    const int64_t stride = x.strides()[axis];
    int64_t run = 1;
    for (; axis >= 0 && (x.shape()[axis] == 1 || x.strides()[axis] == stride * run); --axis)
      run *= x.shape()[axis];
    int64_t covered = 1;
    for (; covered < run; --target) {
      strides[target] = stride * covered;
      covered *= shape[target];
    }
    if (covered != run) return std::nullopt;
  }
  return strides;
}

Shape complete_shape(const char* call, const Array& x, const Shape& given) {
  Shape shape = given;
  const auto unknown = static_cast<int>(std::ranges::find(given, -1) - given.begin());
  if (unknown < shape.size()) {
    shape[unknown] = 1;
    const int64_t known = size_of(call, shape);
    if (known == 0) fail<ShapeError>(call, "the -1 in ", given, " could be any extent");
    shape[unknown] = x.size() / known;
  }
  checked_bytes(call, shape, x.dtype());
  if (size_of(call, shape) != x.size())
    fail<ShapeError>(call, "x of shape ", x.shape(), " cannot take the shape ", given);
  return shape;
}

const Shape& required_list(const char* call, const char* argument, const Axes& axes) {
  if (!axes.list()) fail<ValueError>(call, argument, " must be given");
  return *axes.list();
}

}  // namespace
}  // namespace detail

using namespace detail;

Array reshape(const Array& x, const Shape& shape, const CopyOptions& options) {
  const char* name = begin_view("xp::reshape");
  const Shape complete = complete_shape(name, x, shape);
  const std::optional<Strides> strides =
      options.copy == true ? std::nullopt : strides_for(x, complete);
  if (strides) return restride(x, complete, *strides);
  if (options.copy == false) {
    fail<ValueError>(name, "copy = false, but x of shape ", x.shape(), " and strides ", x.strides(),
                     " must be copied to take the shape ", complete);
  }
  const Call call(name, {{"x", &x}});
  return reshape(dense_copy(x, x.dtype()), complete);
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  const char* name = reported_name("xp::broadcast_shapes");
  Shape shape;
  for (const Shape& next : shapes) {
    size_of(name, next);
    shape = broadcast_pair(name, shape, next);
  }
  return shape;
}

Array broadcast_to(const Array& x, const Shape& shape) {
  const char* name = begin_view("xp::broadcast_to");
  checked_bytes(name, shape, x.dtype());
  if (!broadcasts_to(x.shape(), shape))
    fail<ShapeError>(name, "the shape ", x.shape(), " does not broadcast to ", shape);
  return stretch_to(x, shape);
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  const char* name = begin_view("xp::broadcast_arrays");
  Shape shape;
  for (const Array& array : arrays) shape = broadcast_pair(name, shape, array.shape());
  std::vector<Array> results = arrays;
  for (Array& result : results) result = broadcast_to(result, shape);
  return results;
}

Array expand_dims(const Array& x, const Axes& axis) {
  const char* name = begin_view("xp::expand_dims");
  const int rank = x.ndim() + required_list(name, "axis", axis).size();
  if (rank > max_rank) throw_too_many_axes();
  const AxisSet added = axis_set(resolve_axes(name, "axis", axis, rank));
  Shape shape;
  for (int position = 0, next = 0; position < rank; ++position)
    shape.push_back(added[position] ? 1 : x.shape()[next++]);
  return reshape(x, shape);
}

Array squeeze(const Array& x, const Axes& axis) {
  const char* name = begin_view("xp::squeeze");
  const AxisSet removed =
      axis_set(resolve_axes(name, "axis", required_list(name, "axis", axis), x.ndim()));
  Shape shape;
  for (int position = 0; position < x.ndim(); ++position) {
    if (!removed[position]) {
      shape.push_back(x.shape()[position]);
    } else if (x.shape()[position] != 1) {
      fail<ShapeError>(name, "axis ", position, " of x, of shape ", x.shape(),
                       ", does not have extent 1");
    }
  }
  return reshape(x, shape);
}

Array flip(const Array& x, const AxesOption& options) {
  const AxisSet flipped =
      axis_set(resolve_axes(begin_view("xp::flip"), "axis", options.axis, x.ndim()));
  std::vector<Subscript> subscripts;
  subscripts.reserve(static_cast<std::size_t>(x.ndim()));
  for (int axis = 0; axis < x.ndim(); ++axis)
    subscripts.emplace_back(Slice{.step = flipped[axis] ? -1 : 1});
  return getitem(x, subscripts);
}

Array permute_dims(const Array& x, const Shape& axes) {
  const char* name = begin_view("xp::permute_dims");
  if (axes.size() != x.ndim())
    fail<ShapeError>(name, "axes = ", axes, " must name each axis of x, of shape ", x.shape());
  Shape shape;
  Strides strides;
  for (const int64_t axis : resolve_axes(name, "axes", axes, x.ndim())) {
    shape.push_back(x.shape()[static_cast<int>(axis)]);
    strides.push_back(x.strides()[static_cast<int>(axis)]);
  }
  return restride(x, shape, strides);
}

Array moveaxis(const Array& x, const Axes& source, const Axes& destination) {
  const char* name = begin_view("xp::moveaxis");
  const Shape from = resolve_axes(name, "source", required_list(name, "source", source), x.ndim());
  const Shape to =
      resolve_axes(name, "destination", required_list(name, "destination", destination), x.ndim());
  if (from.size() != to.size())
    fail<ShapeError>(name, "source = ", from, " and destination = ", to, " differ in length");
  const AxisSet moved = axis_set(from);
  Shape order;
  for (int axis = 0, next = 0; axis < x.ndim(); ++axis) {
    const auto arriving = static_cast<int>(std::ranges::find(to, axis) - to.begin());
    while (next < x.ndim() && moved[next]) ++next;
    order.push_back(arriving < to.size() ? from[arriving] : next++);
  }
  return permute_dims(x, order);
}

std::vector<Array> unstack(const Array& x, const AxisOption<0>& options) {
  const int axis = resolve_axis(begin_view("xp::unstack"), "axis", options.axis, x.ndim());
  const Array leading = moveaxis(x, axis, 0);
  std::vector<Array> slices;
  slices.reserve(static_cast<std::size_t>(x.shape()[axis]));
  for (int64_t k = 0; k < x.shape()[axis]; ++k) slices.push_back(leading(k));
  return slices;
}

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2)
    fail<ShapeError>(begin_view("xp::matrix_transpose"),
                     "x must have rank 2 or more, but has shape ", x.shape());
  return detail::swapaxes(x, -1, -2);
}

Array linalg::diagonal(const Array& x, const DiagonalOptions& options) {
  const char* name = begin_view("xp::linalg::diagonal");
  if (x.ndim() < 2) fail<ShapeError>(name, "x must have rank 2 or more, but has shape ", x.shape());
  const int rows = x.ndim() - 2;
  const int64_t offset = std::clamp<int64_t>(options.offset, -x.shape()[rows], x.shape()[rows + 1]);
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  const int64_t length = std::min(x.shape()[rows] - row, x.shape()[rows + 1] - column);
  return restride(x, with_extent(slice_axes(x.shape(), 0, rows + 1), rows, length),
                  with_extent(slice_axes(x.strides(), 0, rows + 1), rows,
                              x.strides()[rows] + x.strides()[rows + 1]),
                  length == 0 ? 0 : row * x.strides()[rows] + column * x.strides()[rows + 1]);
}

}  // namespace xp

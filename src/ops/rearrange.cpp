// The manipulation functions that share their source's memory.

#include <algorithm>

#include "primitives/composition.hpp"
#include "primitives/views.hpp"

namespace xp {
namespace detail {
namespace {

// Returns the name for errors. These calls need no instance, and so open no Call.
const char* begin_view(const char* name) {
  require_initialized(name);
  return reported_name(name);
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
  if (!options.copy) return apply(name, primitives::Reshape{shape}, {&x});
  const Shape complete = primitives::Reshape{shape}.infer(name, {&x}).shape;
  if (*options.copy) {
    const Call call(name, {{"x", &x}});
    return reshape(dense_copy(x, x.dtype()), complete);
  }
  if (!is_placeholder(x) && !primitives::strides_for(x, complete)) {
    fail<ValueError>(name, "copy = false, but x of shape ", x.shape(), " and strides ", x.strides(),
                     " must be copied to take the shape ", complete);
  }
  return reshape(x, complete);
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
  return apply(begin_view("xp::broadcast_to"), primitives::Broadcast{shape}, {&x});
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
    shape.push_back(added[position] ? Extent(1) : extent_of(x, next++));
  return reshape(x, shape);
}

Array squeeze(const Array& x, const Axes& axis) {
  const char* name = begin_view("xp::squeeze");
  const AxisSet removed =
      axis_set(resolve_axes(name, "axis", required_list(name, "axis", axis), x.ndim()));
  Shape shape;
  for (int position = 0; position < x.ndim(); ++position) {
    if (!removed[position]) {
      shape.push_back(extent_of(x, position));
    } else if (extent_of(x, position) != 1) {
      fail<ShapeError>(name, "axis ", position, " of x, of shape ", x.shape(),
                       ", does not have extent 1");
    }
  }
  return reshape(x, shape);
}

Array flip(const Array& x, const AxesOption& options) {
  Array y = x;
  for (const int64_t axis : resolve_axes(begin_view("xp::flip"), "axis", options.axis, x.ndim()))
    y = slice_along(y, static_cast<int>(axis), {.step = -1});
  return finished_view(std::move(y));
}

Array permute_dims(const Array& x, const Shape& axes) {
  const char* name = begin_view("xp::permute_dims");
  // The primitive refuses a list of the wrong length, and shows it as it was given.
  const Shape order = axes.size() == x.ndim() ? resolve_axes(name, "axes", axes, x.ndim()) : axes;
  return apply(name, primitives::Permute{order}, {&x});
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
  const char* name = begin_view("xp::unstack");
  const int axis = resolve_axis(name, "axis", options.axis, x.ndim());
  const int64_t count = fixed_size(name, extent_of(x, axis).code());
  const Array leading = moveaxis(x, axis, 0);
  std::vector<Array> slices;
  slices.reserve(static_cast<std::size_t>(count));
  for (int64_t k = 0; k < count; ++k) slices.push_back(leading(k));
  return slices;
}

Array matrix_transpose(const Array& x) {
  require_matrices(begin_view("xp::matrix_transpose"), "x", x);
  return detail::swapaxes(x, -1, -2);
}

Array linalg::diagonal(const Array& x, const DiagonalOptions& options) {
  return apply(begin_view("xp::linalg::diagonal"), primitives::Diagonal{options.offset}, {&x});
}

}  // namespace xp

// The manipulation functions that copy.

#include <algorithm>

#include "ops/promoting.hpp"
#include "primitives/copies.hpp"
#include "primitives/searching.hpp"

namespace xp {
namespace detail {
namespace {

// Repeats the whole axis, or else each of its entries.
Array repeat_groups(const Call& call, const Array& x, int axis, bool whole_axis, Extent times) {
  if (times.is_negative()) fail<ValueError>(call.name(), "a count of ", times, " is negative");
  const Shape shape =
      with_extent(x.shape(), axis, size_of(call.name(), {extent_of(x, axis), times}));
  // A program streams along a symbolic axis only while that is apart from those before it.
  if (is_capturing() && x.ndim() < max_rank) {
    const int added = whole_axis ? axis : axis + 1;
    const Array lines = expand_dims(x, added);
    return reshape(broadcast_to(lines, with_extent(lines.shape(), added, times)), shape,
                   {.copy = true});
  }
  const int split = whole_axis ? axis : axis + 1;
  const int64_t outer = size_of(call.name(), slice_axes(x.shape(), 0, split));
  const int64_t inner = size_of(call.name(), slice_axes(x.shape(), split, x.ndim()));
  return reshape(broadcast_to(reshape(x, {outer, 1, inner}), {outer, times, inner}), shape,
                 {.copy = true});
}

Array triangle(const char* name, const Array& x, int64_t k, bool upper) {
  const Call call(name, {{"x", &x}});
  require_matrices(name, "x", x);
  if (is_empty(x.shape())) return dense_copy(x, x.dtype());
  // No axis is as long as this bound, which keeps the sum from overflowing.
  constexpr int64_t bound = int64_t{1} << 62;
  const Array diagonal = iota(call, extent_of(x, -2))(ellipsis, newaxis) +
                         scalar_of(is_size_code(k) ? k : std::clamp(k, -bound, bound));
  const Array columns = iota(call, extent_of(x, -1));
  return where(upper ? columns >= diagonal : columns <= diagonal, x, false);
}

Array roll_along(const Call& call, const Array& x, int axis, Extent shift) {
  const Extent length = extent_of(x, axis);
  if (length.is_symbolic() || shift.is_symbolic()) {
    const Array places = iota(call, length);
    const Array behind = filled_with(call, {}, int64, scalar_of(shift)) % scalar_of(length);
    return take_valid(x, (places - behind) % scalar_of(length), axis);
  }
  int64_t tail = length == 0 ? 0 : shift.code() % length.code();
  if (tail < 0) tail += length.code();
  return concat(
      {slice_along(x, axis, slice(length - tail, {})), slice_along(x, axis, slice(length - tail))},
      {axis});
}

}  // namespace
}  // namespace detail

using namespace detail;

Array concat(const std::vector<Array>& arrays, const ConcatOptions& options) {
  const Call call("xp::concat", arguments_of("an array", arrays));
  if (arrays.empty()) fail<ValueError>(call.name(), "there are no arrays");
  if (!options.axis) {
    std::vector<Array> flat = arrays;
    for (Array& array : flat) array = reshape(array, {-1});
    return concat(flat);
  }
  const int axis = resolve_axis(call.name(), "axis", *options.axis, arrays.front().ndim());
  const std::vector<const Array*> operands = addresses_of(arrays);
  return apply(call, primitives::Concatenate{axis}, std::span(operands));
}

Array stack(const std::vector<Array>& arrays, const AxisOption<0>& options) {
  const Call call("xp::stack", arguments_of("an array", arrays));
  std::vector<Array> slices = arrays;
  for (Array& array : slices) {
    if (array.shape() != arrays.front().shape())
      fail<ShapeError>(call.name(), "the shapes ", arrays.front().shape(), " and ", array.shape(),
                       " differ");
    array = expand_dims(array, int64_t{options.axis});
  }
  return concat(slices, {options.axis});
}

Array repeat(const Array& x, const ArrayOrScalar& repeats, const RepeatOptions& options) {
  const Call call("xp::repeat", {{"x", &x}, {"repeats", repeats.array()}});
  const Array source = options.axis ? x : reshape(x, {-1});
  const int axis = resolve_axis(call.name(), "axis", options.axis.value_or(0), source.ndim());
  if (!is_integer(dtype_like(repeats).dtype))
    fail<TypeError>(call.name(), "repeats must hold integers, not ", dtype_like(repeats).dtype);
  if (repeats.array() == nullptr) {
    const std::optional<Extent> size = ScalarAccess::symbolic(repeats.scalar());
    return repeat_groups(call, source, axis, false,
                         size ? *size : as_array(call, "repeats", repeats, int64).item<int64_t>());
  }
  const Array counts = broadcast_to(*repeats.array(), {extent_of(source, axis)});
  return take_valid(source, apply(call, primitives::RepeatPositions{}, {&counts}), axis);
}

Array roll(const Array& x, const Axes& shift, const AxesOption& options) {
  const Call call("xp::roll", {{"x", &x}});
  const Shape shifts = shift.list().value_or(Shape{});
  const Shape axes = options.axis.list().value_or(Shape{0});
  if (shifts.size() != 1 && shifts.size() != axes.size())
    fail<ShapeError>(call.name(), "shift = ", shifts, " needs one entry, or one for each axis");
  if (!options.axis.list()) return reshape(roll(reshape(x, {-1}), shift, {0}), x.shape());
  if (axes.empty()) return dense_copy(x, x.dtype());
  Array y = x;
  for (int k = 0; k < axes.size(); ++k) {
    const int axis = resolve_axis(call.name(), "axis", axes[k], x.ndim());
    y = roll_along(call, y, axis, extent_of(shifts, shifts.size() == 1 ? 0 : k));
  }
  return y;
}

Array tile(const Array& x, const Shape& repetitions) {
  const Call call("xp::tile", {{"x", &x}});
  Array y = x;
  while (y.ndim() < repetitions.size()) y = expand_dims(y, 0);
  bool copied = false;
  for (int k = repetitions.size() - 1; k >= 0; --k) {
    if (extent_of(repetitions, k) == 1) continue;
    y = repeat_groups(call, y, y.ndim() - repetitions.size() + k, true, extent_of(repetitions, k));
    copied = true;
  }
  return copied ? y : dense_copy(y, y.dtype());
}

Array tril(const Array& x, const TriangleOptions& options) {
  return triangle("xp::tril", x, options.k, false);
}

Array triu(const Array& x, const TriangleOptions& options) {
  return triangle("xp::triu", x, options.k, true);
}

std::vector<Array> meshgrid(const std::vector<Array>& arrays, const MeshgridOptions& options) {
  const Call call("xp::meshgrid", arguments_of("an array", arrays));
  if (options.indexing != "xy" && options.indexing != "ij")
    fail<ValueError>(call.name(), "indexing is '", std::string(options.indexing),
                     "', not 'xy' or 'ij'");
  Shape shape;
  Shape ones;
  for (const Array& array : arrays) {
    require_rank(call, "each array", array, 1);
    shape.push_back(extent_of(array, 0));
    ones.push_back(1);
  }
  const bool swaps = options.indexing == "xy" && shape.size() > 1;
  if (swaps)
    shape = with_extent(with_extent(shape, 0, extent_of(shape, 1)), 1, extent_of(shape, 0));
  std::vector<Array> grids = arrays;
  for (int k = 0; k < shape.size(); ++k) {
    const Array line =
        reshape(grids[k], with_extent(ones, swaps && k < 2 ? 1 - k : k, extent_of(grids[k], 0)));
    grids[k] = dense_copy(broadcast_to(line, shape), line.dtype());
  }
  return grids;
}

}  // namespace xp

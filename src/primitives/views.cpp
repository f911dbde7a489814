#include "primitives/views.hpp"

#include <algorithm>
#include <cstdlib>

#include "primitives/composition.hpp"

namespace xp::detail::primitives {
namespace {

// A formula such as max(n - 5, 0) is never negative either, but is 0 at sizes that matter.
bool is_nearly_always_positive(Extent size) {
  return size.is_never_negative() &&
         std::ranges::any_of(size.terms(), [](const Extent::Term& term) {
           return std::ranges::all_of(term.factors, [](const Extent::Factor& factor) {
             return factor.kind == Extent::Factor::Kind::named;
           });
         });
}

struct Picked {
  Extent start;
  Extent count;
};

Picked pick(const char* call, const Slice& range, Extent extent) {
  if (fixed_size(call, range.step) == 0) fail<ValueError>(call, "a slice's step must not be 0");
  const bool rises = range.step > 0;
  const Extent low = rises ? 0 : -1;
  const Extent high = extent + low;
  const auto place = [&](const std::optional<Int>& given, Extent unset) {
    if (!given) return unset;
    Extent position = int64_t{*given};
    // The ends of int64 are a common way to say "all", and must leave a formula room for its sums.
    constexpr int64_t farthest = highest<int64_t> - 2;
    if (extent.is_symbolic() && !position.is_symbolic())
      position = std::clamp(position.code(), -farthest, farthest);
    // A formula that is never positive, such as -atoms, is meant to count from the end.
    const bool counts_from_end =
        position.is_symbolic() ? (0 - position).is_never_negative() : position.is_negative();
    return counts_from_end ? larger(position + extent, low) : smaller(position, high);
  };
  const Extent start = place(range.start, rises ? low : high);
  const Extent stop = place(range.stop, rises ? high : low);
  // The most negative step has no opposite, and picks as much as the one next to it.
  const int64_t length = std::abs(std::max<int64_t>(range.step, -highest<int64_t>));
  return {start, divided_up(larger(rises ? stop - start : start - stop, 0), length)};
}

Shape without_axis(const Shape& shape, int axis) {
  return joined(slice_axes(shape, 0, axis), slice_axes(shape, axis + 1, shape.size()));
}

// The gradient of a view that picks some elements goes to those same elements.
template <class View>
void add_to_picked(const View& view, Pass& pass) {
  pass.add_with(0, [&](const Array& total) {
    const Array picked = apply(gradient_call, view, {&total});
    picked += pass.gradient();
  });
}

}  // namespace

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

ArrayType SliceAxis::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  return {x.dtype(), with_extent(x.shape(), axis, pick(call, range, extent_of(x, axis)).count)};
}

Array SliceAxis::evaluate(Evaluation& evaluation, Operands operands) const {
  const Array& x = operands[0];
  const Picked picked = pick(evaluation.name(), range, x.shape()[axis]);
  const int64_t count = picked.count.code();
  const int64_t stride = x.strides()[axis];
  // A step that is never taken may be large enough to overflow.
  return restride(x, evaluation.type().shape,
                  with_extent(x.strides(), axis, count > 1 ? stride * range.step : stride),
                  x.size() == 0 || count == 0 ? 0 : picked.start.code() * stride);
}

void SliceAxis::vjp(Pass& pass) const { add_to_picked(*this, pass); }

ArrayType Select::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const bool is_known = !extent_of(x, axis).is_symbolic() && !is_size_code(index);
  if (is_known && !IndexRule{x.shape()[axis]}.accepts(index)) {
    fail<IndexError>(call, "index ", index, " is out of range for axis ", axis, ", of extent ",
                     x.shape()[axis]);
  }
  return {x.dtype(), without_axis(x.shape(), axis)};
}

Array Select::evaluate(Evaluation& evaluation, Operands operands) const {
  const Array& x = operands[0];
  const int64_t position = index < 0 ? index + x.shape()[axis] : index;
  return restride(x, evaluation.type().shape, without_axis(x.strides(), axis),
                  x.size() == 0 ? 0 : position * x.strides()[axis]);
}

void Select::vjp(Pass& pass) const { add_to_picked(*this, pass); }

ArrayType Permute::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  if (axes.size() != x.ndim())
    fail<ShapeError>(call, "axes = ", axes, " must name each axis of x, of shape ", x.shape());
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(extent_of(x, static_cast<int>(axis)));
  return {x.dtype(), shape};
}

Array Permute::evaluate(Evaluation& evaluation, Operands operands) const {
  Strides strides;
  for (const int64_t axis : axes) strides.push_back(operands[0].strides()[static_cast<int>(axis)]);
  return restride(operands[0], evaluation.type().shape, strides);
}

Permute Permute::inverse() const {
  Shape back = axes;
  for (int k = 0; k < axes.size(); ++k) back[static_cast<int>(axes[k])] = k;
  return {back};
}

void Permute::vjp(Pass& pass) const {
  pass.add(0, permute_dims(pass.take_gradient(), inverse().axes));
}

ArrayType Reshape::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const Extent size = size_of(call, x.shape());
  Shape complete = shape;
  int unknown = 0;
  while (unknown < shape.size() && extent_of(shape, unknown) != -1) ++unknown;
  if (unknown < shape.size()) {
    const int64_t known = size_of(call, with_extent(shape, unknown, 1));
    if (known == 0) fail<ShapeError>(call, "the -1 in ", shape, " could be any extent");
    complete = with_extent(shape, unknown, divided_up(size, known));
  }
  // Some formulas, such as n and 3 * ceil_div(n, 3), agree at some sizes, and only numbers can
  // tell.
  const Extent excess = size - size_of(call, complete, x.dtype());
  if (is_nearly_always_positive(excess) || is_nearly_always_positive(0 - excess))
    fail<ShapeError>(call, "x of shape ", x.shape(), " cannot take the shape ", shape);
  return {x.dtype(), complete};
}

Array Reshape::evaluate(Evaluation& evaluation, Operands operands) {
  const Array& x = operands[0];
  const Shape& complete = evaluation.type().shape;
  if (const std::optional<Strides> strides = strides_for(x, complete))
    return restride(x, complete, *strides);
  const Call call(evaluation.name(), {{"x", &x}});
  return restride(dense_copy(x, x.dtype()), complete, dense_strides(complete));
}

void Reshape::vjp(Pass& pass) { pass.add(0, reshape(pass.take_gradient(), pass.shape(0))); }

ArrayType Broadcast::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  size_of(call, shape, x.dtype());
  if (!broadcasts_to(x.shape(), shape))
    fail<ShapeError>(call, "the shape ", x.shape(), " does not broadcast to ", shape);
  return {x.dtype(), shape};
}

Array Broadcast::evaluate(Evaluation& /*evaluation*/, Operands operands) const {
  return stretch_to(operands[0], shape);
}

// Pass::add sums over the repeats, as it does for every operand that was broadcast.
void Broadcast::vjp(Pass& pass) { pass.add(0, pass.take_gradient()); }

ArrayType Diagonal::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  require_matrices(call, "x", x);
  fixed_size(call, offset);
  const int rows = x.ndim() - 2;
  const Extent height = extent_of(x, rows) + std::min<int64_t>(offset, 0);
  const Extent width = extent_of(x, rows + 1) - std::max<int64_t>(offset, 0);
  const Extent length = smaller(larger(height, 0), larger(width, 0));
  return {x.dtype(), joined(slice_axes(x.shape(), 0, rows), {length.code()})};
}

Array Diagonal::evaluate(Evaluation& evaluation, Operands operands) const {
  const Array& x = operands[0];
  const Shape& shape = evaluation.type().shape;
  const int rows = x.ndim() - 2;
  const int64_t down = x.strides()[rows];
  const int64_t across = x.strides()[rows + 1];
  const int64_t first = shape[rows] == 0 ? 0 : offset * (offset < 0 ? -down : across);
  return restride(x, shape, joined(slice_axes(x.strides(), 0, rows), {down + across}), first);
}

void Diagonal::vjp(Pass& pass) const { add_to_picked(*this, pass); }

ArrayType Strided::infer(const char* call, Operands operands) const {
  checked_span(call, shape, strides, operands[0].dtype());
  return {operands[0].dtype(), shape};
}

Array Strided::evaluate(Evaluation& evaluation, Operands operands) const {
  const Array& x = operands[0];
  const Span wanted = checked_span(evaluation.name(), shape, strides, x.dtype());
  const Span source = x.size() == 0 ? Span{0, -1} : span_of(x.shape(), x.strides());
  // The offset stands alone on its side, so nothing overflows.
  if (offset < source.first - wanted.first || offset > source.last - wanted.last) {
    fail<ValueError>(evaluation.name(), "shape ", shape, " with strides ", strides, " at offset ",
                     offset, " leaves the span of x, which is [", source.first, ", ",
                     source.last + 1, ")");
  }
  return restride(x, shape, strides, offset);
}

}  // namespace xp::detail::primitives

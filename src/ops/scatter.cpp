#include "ops/saved_indices.hpp"

namespace xp::detail {
namespace {

const char* name_of(Combine kind) {
  if (kind == Combine::sum) return "xp::add_at";
  return kind == Combine::maximum ? "xp::maximum_at" : "xp::minimum_at";
}

}  // namespace

void combine_at(Combine kind, const Array& x, const IndexOperand& indices,
                const ValueOperand& values, const IndexOptions& options) {
  const Call call(name_of(kind), {{"x", &x},
                                  {"indices", &indices.array},
                                  {"values", values.scalar ? nullptr : &values.array}});
  require_axes(call, "x", x);
  if (kind != Combine::sum) require_ordered(call, "x", x);
  call.require_writable("x", x);
  require_rank(call, "indices", indices.array, 1);
  Indexer indexer(call, "indices", indices, options, "x", 0, x.shape()[0]);

  const Shape shape = with_extent(x.shape(), 0, indices.array.size());
  if (!values.scalar) {
    require_widens(call, "values", values.array, "x", x);
    if (values.array.ndim() != 0 && values.array.shape() != shape) {
      fail<ShapeError>(call.name(), "values has shape ", values.array.shape(), ", but x of shape ",
                       x.shape(), " and ", indices.array.size(), " indices need ", shape,
                       " or a scalar");
    }
  }
  const Array updates = values.scalar ? number_operand(call, "values", *values.scalar, x.dtype())
                                      : apart_from(call, values.array, x);
  const Array rows = updates.ndim() == 0 ? stretch_to(updates, shape) : updates;
  indexer.keep_apart_from(x);
  const Array* given = values.scalar ? nullptr : &values.array;
  if (kind == Combine::sum) {
    Step step(call.name(), {given}, InPlaceOf{x});
    indexer.scatter(kind, x, rows);
    if (!step || !step.needs(0)) return;
    return step.added([saved = SavedIndices(step, indices, options)](Pass& pass) {
      pass.add(0, saved.gather(pass.gradient()));
    });
  }
  Step step(call.name(), {given, &x}, Destination{.out = &x});
  if (!step) return indexer.scatter(kind, x, rows);
  const Array y = dense_copy(x, x.dtype());
  indexer.scatter(kind, y, rows);
  step.result(y, extreme_rule(step, SavedIndices(step, indices, options), rows, &x, y));
}

Array scatter_sum(const Array& input, int64_t dim, const Array& index, const Array& src,
                  const IndexOptions& options, Destination destination) {
  const Call call("xp::scatter_sum", {{"input", &input}, {"index", &index}, {"src", &src}},
                  destination);
  const int axis = resolve_axis(call.name(), "dim", dim, input.ndim());
  require_widens(call, "src", src, "input", input);
  if (src.ndim() != input.ndim() ||
      with_extent(src.shape(), axis, input.shape()[axis]) != input.shape()) {
    fail<ShapeError>(call.name(), "src of shape ", src.shape(), " must match input of shape ",
                     input.shape(), " on every axis but ", axis);
  }
  if (!broadcasts_to(index.shape(), src.shape())) {
    fail<ShapeError>(call.name(), "index of shape ", index.shape(),
                     " does not broadcast to src of shape ", src.shape());
  }
  Indexer indexer(call, "index", {index}, options, "input", axis, input.shape()[axis]);

  Step step(call.name(), {&input, &src}, destination);
  Array y = call.result(step.destination(), input.shape(), input.dtype(), order_of(input));
  const bool overwrites_input = may_overlap(index, y) || may_overlap(src, y) ||
                                (may_overlap(input, y) && !same_elements(input, y));
  if (overwrites_input) indexer.verify();
  indexer.keep_apart_from(y);
  const Array updates = apart_from(call, src, y);
  kernels::copy(call, y, apart_from_or_same(call, input, y));
  indexer.scatter(Combine::sum, y, stretch_to(indexer.indices(), src.shape()), updates);
  if (!step) return y;
  const Array saved = step.needs(1) ? stretch_to(step.save(index), src.shape()) : Array();
  return step.result(y, [axis, options, saved](Pass& pass) {
    if (pass.needs(1)) pass.add(1, take_along_axis(pass.gradient(), saved, axis, options, {}));
    pass.add(0, pass.take_gradient());
  });
}

}  // namespace xp::detail

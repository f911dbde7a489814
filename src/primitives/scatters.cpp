#include "primitives/scatters.hpp"

#include <algorithm>

#include "primitives/composition.hpp"
#include "primitives/copies.hpp"
#include "primitives/elementwise.hpp"

namespace xp::detail::primitives {
namespace {

// Floats accumulate in double, so that a full bin does not stall.
DType accumulator_for(DType dtype) {
  if (dtype == float32) return float64;
  return dtype == complex64 ? complex128 : dtype;
}

}  // namespace

void share_among_extremes(Pass& pass, const Indexing& indexing, int values, int indices,
                          std::optional<int> initial) {
  const IndexOperand slots = indexing.operand(pass.operand(indices));
  const auto gathered = [&](const Array& table) {
    return take(table, slots, 0, indexing.options, {});
  };
  const Array best = pass.result();
  const Array wins = attains(pass.operand(values), gathered(best));
  Array winners = segment(Segment::sum, cast_to(wins, best.dtype()), slots,
                          extent_of(best, 0).code(), indexing.options, {});
  const Array stays = initial ? attains(pass.operand(*initial), best) : Array();
  if (initial) winners += stays;
  const Array shares = ratio_or_zero(pass.gradient(), winners);
  if (pass.needs(values)) pass.add(values, where(wins, gathered(shares), 0));
  if (initial && pass.needs(*initial)) pass.add(*initial, where(stays, shares, 0));
}

Attributes Scatter::attributes() const {
  constexpr const char* kinds[] = {"sum", "maximum", "minimum"};
  return indexing.appended_to({{"kind", kinds[static_cast<int>(kind)]}});
}

ArrayType Scatter::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const Array& indices = operands[1];
  const Array& values = operands[2];
  require_axes(call, "x", x);
  if (kind != Combine::sum) require_ordered(call, "x", x);
  require_rank(call, "indices", indices, 1);
  require_integers(call, "indices", indices);
  require_widens(call, "values", values, "x", x);
  const Shape shape = with_extent(x.shape(), 0, extent_of(indices, 0));
  if (values.ndim() != 0 && values.shape() != shape) {
    fail<ShapeError>(call, "values has shape ", values.shape(), ", but x of shape ", x.shape(),
                     " and ", extent_of(indices, 0), " indices need ", shape, " or a scalar");
  }
  return {x.dtype(), x.shape()};
}

Array Scatter::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  Indexer indexer(call, "indices", operands[1], indexing, "x", 0, operands[0].shape()[0]);
  Array y = result_holding(evaluation, operands[0]);
  indexer.keep_apart_from(y);
  Array rows = apart_from(call, operands[2], y);
  if (rows.ndim() == 0) rows = stretch_to(rows, with_extent(y.shape(), 0, operands[1].size()));
  indexer.scatter(kind, y, rows);
  return y;
}

Saves Scatter::saves(OperandSet needs) const {
  if (kind == Combine::sum) return needs.has(2) ? indexing.saving(1) : Saves();
  return indexing.saving(1, {.operands = {0, 2}, .result = true});
}

void Scatter::vjp(Pass& pass) const {
  if (kind != Combine::sum) return share_among_extremes(pass, indexing, 2, 1, 0);
  if (pass.needs(2))
    pass.add(2, take(pass.gradient(), indexing.operand(pass.operand(1)), 0, indexing.options, {}));
  pass.add(0, pass.take_gradient());
}

ArrayType ScatterAlong::infer(const char* call, Operands operands) const {
  const Array& input = operands[0];
  const Array& index = operands[1];
  const Array& src = operands[2];
  require_widens(call, "src", src, "input", input);
  if (src.ndim() != input.ndim() ||
      with_extent(src.shape(), axis, extent_of(input, axis)) != input.shape()) {
    fail<ShapeError>(call, "src of shape ", src.shape(), " must match input of shape ",
                     input.shape(), " on every axis but ", axis);
  }
  if (!broadcasts_to(index.shape(), src.shape())) {
    fail<ShapeError>(call, "index of shape ", index.shape(), " does not broadcast to src of shape ",
                     src.shape());
  }
  require_integers(call, "index", index);
  return {input.dtype(), input.shape()};
}

Array ScatterAlong::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& input = operands[0];
  const Array& src = operands[2];
  Indexer indexer(call, "index", operands[1], indexing, "input", axis, input.shape()[axis]);
  Array y = evaluation.result(order_of(input));
  indexer.protect_from(y, {&src, same_elements(input, y) ? nullptr : &input});
  const Array updates = apart_from(call, src, y);
  kernels::copy(call, y, apart_from_or_same(call, input, y));
  indexer.scatter(Combine::sum, y, stretch_to(indexer.indices(), src.shape()), updates);
  return y;
}

void ScatterAlong::vjp(Pass& pass) const {
  if (pass.needs(2)) {
    pass.add(2, take_along_axis(pass.gradient(), broadcast_to(pass.operand(1), pass.shape(2)), axis,
                                indexing.options, {}));
  }
  pass.add(0, pass.take_gradient());
}

ArrayType Bincount::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const Array* weights = operands.optional(1);
  require_rank(call, "x", x, 1);
  require_integers(call, "x", x);
  if (Extent(fewest_bins).is_negative())
    fail<ValueError>(call, "minlength = ", fewest_bins, " is negative");
  if (weights != nullptr && weights->dtype() == bool_)
    fail<TypeError>(call, "weights must be numbers, but has dtype bool");
  if (weights != nullptr && weights->shape() != x.shape())
    fail<ShapeError>(call, "weights has shape ", weights->shape(), ", but x has shape ", x.shape());
  if (bins && (Extent(*bins) - fewest_bins).is_negative())
    fail<ShapeError>(call, "out has ", *bins, " bins, fewer than minlength = ", fewest_bins);
  return {weights != nullptr ? weights->dtype() : int64, {bins.value_or(unknown_extent)}};
}

Array Bincount::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  const Array* weights = operands.optional(1);
  IndexSummary summary;
  if (!bins) summary = indexing.plan ? indexing.plan->summary : kernels::summarize(call, x);
  if (summary.highest == highest<int64_t>) {
    fail<ValueError>(call.name(),
                     "x holds a value of 2^63 - 1 or more, and that many bins cannot be allocated");
  }
  const int64_t length = bins.value_or(std::max(fewest_bins, summary.highest + 1));
  Indexer indexer(call, "x", x, indexing, nullptr, 0, length);
  indexer.refuse_negatives();
  if (!bins) indexer.verify(summary);

  Array y = evaluation.result(Shape{length});
  indexer.protect_from(y, {weights});
  const Array updates = weights != nullptr
                            ? apart_from(call, *weights, y)
                            : stretch_to(number_operand(call, "a count", 1, int64), x.shape());
  const DType accumulator = accumulator_for(y.dtype());
  const Array sums = accumulator == y.dtype() ? y : call.allocate({length}, accumulator);
  kernels::fill(call, sums, {});
  indexer.scatter(Combine::sum, sums, updates);
  kernels::copy(call, y, sums);
  return y;
}

// Any negative value that the forward pass accepted was padding.
void Bincount::vjp(Pass& pass) {
  pass.add(1, take(pass.gradient(), {pass.operand(0)}, 0, {Indices::skip_negative}, {}));
}

}  // namespace xp::detail::primitives

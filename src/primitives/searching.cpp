#include "primitives/searching.hpp"

#include "kernels/shared/line_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/reductions.hpp"

namespace xp::detail::primitives {

ArrayType FindExtreme::infer(const char* call, Operands operands) const {
  require_ordered(call, "x", operands[0]);
  require_choices(call, operands[0].shape(), {axis});
  return {int64, with_extent(operands[0].shape(), axis, 1)};
}

// Each block finds its first element that equals the extreme, and the earliest block wins.
Array FindExtreme::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  if (x.size() == 0) return evaluation.result();
  const int64_t block = kernels::reduction_block(call, x, axis);
  const int64_t blocks = ceil_div(x.shape()[axis], block);
  const Array firsts = call.allocate(with_extent(x.shape(), axis, blocks), int64);
  const Array extreme = apply(call, Reduce{function, {axis}, x.dtype()}, {&x});
  kernels::find_first(call, firsts, x, spread_along(extreme, axis, blocks), axis, block);
  return blocks > 1 ? min(firsts, {axis, true}) : firsts;
}

ArrayType Argsort::infer(const char* call, Operands operands) {
  require_ordered(call, "x", operands[0]);
  return {int64, operands[0].shape()};
}

Array Argsort::evaluate(Evaluation& evaluation, Operands operands) const {
  const Array& x = operands[0];
  Array order = evaluation.result(order_of(x));
  kernels::argsort(evaluation.call(), moveaxis(order, axis, -1), moveaxis(x, axis, -1), descending);
  return order;
}

ArrayType SearchSorted::infer(const char* call, Operands operands) {
  require_rank(call, "x1", operands[0], 1);
  require_ordered(call, "an operand", operands[1]);
  return {int64, operands[1].shape()};
}

Array SearchSorted::evaluate(Evaluation& evaluation, Operands operands) const {
  Array places = evaluation.result(order_of(operands[1]));
  kernels::search_sorted(evaluation.call(), places, operands[0], operands[1], after_equals);
  return places;
}

ArrayType TruePositions::infer(const char* call, Operands operands) {
  require_rank(call, "the mask", operands[0], 1);
  return {int64, {unknown_extent}};
}

Array TruePositions::evaluate(Evaluation& evaluation, Operands operands) {
  return kernels::true_positions(evaluation.call(), contiguous(cast_to(operands[0], bool_)));
}

ArrayType RepeatPositions::infer(const char* call, Operands operands) {
  require_rank(call, "repeats", operands[0], 1);
  require_integers(call, "repeats", operands[0]);
  return {int64, {unknown_extent}};
}

Array RepeatPositions::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array& counts = operands[0];
  const IndexSummary range = kernels::summarize(call, counts);
  if (range.lowest < 0)
    fail<ValueError>(call.name(), "repeats holds the negative count ", range.lowest);
  // This refuses counts whose sum could overflow.
  size_of(call.name(), {counts.size(), std::max<int64_t>(range.highest, 0)});
  const Array ends = cumulative_sum(counts, {.dtype = int64});
  const Array positions = iota(call, counts.size() > 0 ? ends(-1).item<int64_t>() : 0);
  return searchsorted(ends, positions, {.side = "right"});
}

}  // namespace xp::detail::primitives

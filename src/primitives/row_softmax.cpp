#include "primitives/row_softmax.hpp"

#include <limits>

#include "kernels/shared/index_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/indices.hpp"

namespace xp::detail::primitives {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Array as_batched(const Array& array) { return array.ndim() == 2 ? array : expand_dims(array, 0); }

// Takes values on entries to values on rows and back. Every result has an axis for the batch.
class RowsAndEntries {
 public:
  explicit RowsAndEntries(std::shared_ptr<const PlanState> rows) : plan_(std::move(rows)) {}
  RowsAndEntries(const Array& offsets, Extent entries) {
    const Call call(gradient_call, {{"row_offsets", &offsets}});
    plan_ =
        plan_of_rows(apply(call, RowsOfEntries{entries.code()}, {&offsets}), row_count(offsets));
  }

  Array by_row(Segment kind, const Array& entries) const {
    return matrix_transpose(segment(kind, matrix_transpose(as_batched(entries)),
                                    plan_operand(plan_.get()), plan_->extent, {}, {}));
  }
  Array sums(const Array& entries) const { return by_row(Segment::sum, entries); }
  Array spread(const Array& rows) const { return take(rows, plan_operand(plan_.get()), 1, {}, {}); }

  // Returns exp(logits - levels). An entry of weight 0 may lie far above its row's level. The power
  // must stay finite, because that 0, or a switch's slope of 0, will multiply it.
  Array powers(const Array& logits, const Array& levels) const {
    return exp(minimum(logits - spread(levels), logits.dtype() == float32 ? 40 : 350));
  }

 private:
  std::shared_ptr<const PlanState> plan_;
};

// `problem` has operands in the shapes that the caller gave.
void run_kernel(const Call& call, kernels::SoftmaxProblem problem) {
  const Array result = problem.result;
  std::optional<Array> held[4];
  const auto hold = [&](int slot, const Array*& operand, const auto& prepare) {
    if (operand != nullptr) operand = &held[slot].emplace(prepare(*operand));
  };
  problem.offsets = apart_from(call, problem.offsets, result);
  problem.logits = as_batched(apart_from_or_same(call, problem.logits, result));
  problem.result = as_batched(result);
  const Shape of_rows = with_extent(problem.result.shape(), 1, row_count(problem.offsets));
  hold(0, problem.dy,
       [&](const Array& dy) { return as_batched(apart_from_or_same(call, dy, result)); });
  hold(1, problem.row_order, [&](const Array& order) { return apart_from(call, order, result); });
  hold(2, problem.weights, [&](const Array& w) {
    return stretch_to(apart_from(call, w, result), problem.result.shape());
  });
  hold(3, problem.denominator,
       [&](const Array& d) { return stretch_to(apart_from(call, d, result), of_rows); });
  kernels::softmax(call, problem);
}

// Returns the logarithms of the divisors, if they are wanted.
std::optional<Array> softmax_into(const Call& call, const RowSoftmax& softmax, const Array& y,
                                  Operands operands, bool wants_totals) {
  std::optional<Array> log_totals;
  if (wants_totals) {
    const ArrayType type = RowLogTotals::infer(call.name(), operands);
    log_totals = filled_with(call, type.shape, type.dtype, infinity);
  }
  run_kernel(call, {.offsets = operands[0],
                    .logits = operands[1],
                    .result = y,
                    .row_order = operands.optional(4),
                    .masked_rows_to_zero = softmax.masked_rows_to_zero,
                    .weights = operands.optional(2),
                    .denominator = operands.optional(3),
                    .log_totals = or_null(log_totals)});
  return log_totals;
}

// Each row is shifted by the level of its largest term, on which the result does not depend.
Array composed_softmax(const RowsAndEntries& rows, const Array& x, const Array* weights,
                       const Array* extra, bool masked_rows_to_zero) {
  Array levels = rows.by_row(
      Segment::max, weights != nullptr ? where(*weights == 0, -infinity, x.detach()) : x.detach());
  if (extra != nullptr) levels = maximum(levels, log(abs(extra->detach())));
  levels = where(levels == -infinity, 0, levels);

  Array terms = rows.powers(x, levels);
  if (weights != nullptr) terms = terms * *weights;
  Array totals = rows.sums(terms);
  if (extra != nullptr)
    totals = totals + *extra * exp(minimum(-levels, x.dtype() == float32 ? 88 : 709));
  totals = rows.spread(totals);
  return reshape(masked_rows_to_zero ? ratio_or_zero(terms, totals) : terms / totals, x.shape());
}

bool needs_totals(OperandSet needs) { return needs.has(2) || needs.has(3); }

}  // namespace

ArrayType RowSoftmax::infer(const char* call, Operands operands) {
  require_floats(call, "logits", operands[1]);
  return {operands[1].dtype(), operands[1].shape()};
}

Array RowSoftmax::evaluate(Evaluation& evaluation, Operands operands) const {
  Array y = evaluation.result(order_of(operands[1]));
  const std::optional<Array> log_totals =
      softmax_into(evaluation.call(), *this, y, operands, needs_totals(evaluation.needs()));
  if (log_totals) evaluation.keep(*log_totals);
  return y;
}

Array RowSoftmax::composed(Operands operands) const {
  const Array& x = operands[1];
  return composed_softmax({operands[0], extent_of(x, -1)}, x, operands.optional(2),
                          operands.optional(3), masked_rows_to_zero);
}

Array softmax_by_rows(const Array& rows, Extent count, const Array& x, const Array* weights,
                      const Array* extra) {
  return composed_softmax(RowsAndEntries(plan_of_rows(rows, count.code())), x, weights, extra,
                          false);
}

Saves RowSoftmax::saves(OperandSet needs) {
  return {.operands = OperandSet{0}.with(1, needs.has(2)),
          .result = true,
          .for_second_order = needs_totals(needs) ? OperandSet{1, 2} : OperandSet{}};
}

void RowSoftmax::vjp(Pass& pass) {
  Array g = pass.take_gradient();
  const Array offsets = pass.operand(0);
  const Array y = pass.result();
  if (pass.needs(2) || pass.needs(3)) {
    const Array log_totals = pass.kept(RowLogTotals{});
    const RowsAndEntries rows(offsets, extent_of(y, -1));
    const Array means = rows.sums(y * g);
    if (pass.needs(2))
      pass.add(2, rows.powers(pass.operand(1), log_totals) * (g - rows.spread(means)));
    if (pass.needs(3)) pass.add(3, -means * exp(-log_totals));
  }
  if (!pass.needs(1)) return;
  const Call call(gradient_call, {{"a gradient", &g}, {"a saved value", &y}});
  const bool donates = !is_recording() && is_donatable(g);
  g = apply(call, RowSoftmaxSlope{}, {&offsets, &y, &g},
            Destination{.out = donates ? &g : nullptr});
  pass.add(1, std::move(g));
}

ArrayType RowLogTotals::infer(const char* call, Operands operands) {
  const ArrayType entries = RowSoftmax::infer(call, operands);
  return {entries.dtype,
          {entries.shape.size() == 2 ? extent_of(entries.shape, 0) : 1, row_count(operands[0])}};
}

Array RowLogTotals::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array unused = call.allocate(operands[1].shape(), operands[1].dtype());
  return *softmax_into(call, {}, unused, operands, true);
}

void RowLogTotals::vjp(Pass& pass) {
  const Array& g = pass.gradient();
  const Array log_totals = pass.result();
  if (pass.needs(3)) pass.add(3, g * exp(-log_totals));
  if (!pass.needs(1) && !pass.needs(2)) return;
  const Array logits = pass.operand(1);
  const RowsAndEntries rows(pass.operand(0), logits.extent(-1));
  const Array of_weights = rows.powers(logits, log_totals) * rows.spread(g);
  const std::optional<Array> weights = pass.optional_operand(2);
  if (pass.needs(1)) pass.add(1, weights ? of_weights * *weights : of_weights);
  pass.add(2, of_weights);
}

ArrayType RowSoftmaxSlope::infer(const char* call, Operands operands) {
  const Array& y = operands[1];
  const Array& dy = operands[2];
  if (dy.dtype() != y.dtype())
    fail<TypeError>(call, "dy has dtype ", dy.dtype(), ", but y has dtype ", y.dtype());
  if (dy.shape() != y.shape())
    fail<ShapeError>(call, "dy has shape ", dy.shape(), ", but y has shape ", y.shape());
  return {y.dtype(), y.shape()};
}

Array RowSoftmaxSlope::evaluate(Evaluation& evaluation, Operands operands) {
  Array dx = evaluation.result(order_of(operands[1]));
  run_kernel(evaluation.call(), {.offsets = operands[0],
                                 .logits = operands[1],
                                 .dy = &operands[2],
                                 .result = dx,
                                 .row_order = operands.optional(3)});
  return dx;
}

Array RowSoftmaxSlope::composed(Operands operands) {
  const Array& y = operands[1];
  const Array& dy = operands[2];
  const RowsAndEntries rows(operands[0], extent_of(y, -1));
  return reshape(y * (dy - rows.spread(rows.sums(y * dy))), y.shape());
}

void RowSoftmaxSlope::vjp(Pass& pass) {
  const Array& g = pass.gradient();
  const Array y = pass.operand(1);
  const RowsAndEntries rows(pass.operand(0), extent_of(y, -1));
  const Array mean = rows.spread(rows.sums(y * g));
  if (pass.needs(1)) {
    const Array dy = pass.operand(2);
    pass.add(1, g * (dy - rows.spread(rows.sums(y * dy))) - dy * mean);
  }
  if (pass.needs(2)) pass.add(2, y * (g - mean));
}

Array RowsOfEntries::evaluate(Evaluation& evaluation, Operands operands) const {
  return kernels::rows_of_entries(evaluation.call(), operands[0], entries);
}

}  // namespace xp::detail::primitives

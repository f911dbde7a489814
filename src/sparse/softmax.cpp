#include "sparse/softmax.hpp"

#include <limits>

#include "kernels/shared/index_tools.hpp"
#include "ops/composition.hpp"
#include "sparse/rows.hpp"

namespace xp::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Array as_batched(const Array& array) {
  return array.ndim() == 2 ? array
                           : restride(array, {1, array.shape()[0]}, {0, array.strides()[0]});
}

// Sums over each row's entries, and the reverse, on (batch, ...) arrays.
class RowSums {
 public:
  RowSums(const Array& offsets, int64_t entries)
      : plan_(make_plan(kernels::rows_of_entries(Call(backward_name, {{"row_offsets", &offsets}}),
                                                 offsets, entries),
                        row_count(offsets), {})) {}

  Array of(const Array& entries) const {
    return matrix_transpose(segment(Segment::sum, matrix_transpose(as_batched(entries)),
                                    plan_operand(plan_.get()), plan_->extent, {}, {}));
  }
  Array spread(const Array& rows) const { return take(rows, plan_operand(plan_.get()), 1, {}, {}); }

 private:
  std::shared_ptr<const PlanState> plan_;
};

void check_entries(const Call& call, const Rows& rows, const char* argument, const Array& input,
                   const SoftmaxOptions& options) {
  require_floats(call, argument, input);
  if (input.ndim() != 1 && input.ndim() != 2) {
    fail<ShapeError>(call.name(), argument,
                     " must have shape (nnz,) or (batch, nnz), but has shape ", input.shape());
  }
  if (rows.entries && *rows.entries != input.extent(-1)) {
    fail<ShapeError>(call.name(), argument, " has shape ", input.shape(), ", but the graph has ",
                     *rows.entries, " entries");
  }
  check_rows(call, rows.offsets, input.extent(-1), or_null(options.row_order),
             options.check && (!rows.is_checked || options.row_order));
}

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

// The scale, in a shape that broadcasts to that of `x`.
Array scale_for(const Call& call, const Array& x, const ArrayOrScalar& given) {
  const Array scale =
      softmax_term(call, "scale", given, x.dtype(), {{}, slice_axes(x.shape(), 0, x.ndim() - 1)});
  return scale.ndim() == 1 ? scale(ellipsis, newaxis) : scale;
}

Array scaled_logits(const Call& call, const Array& x, const ArrayOrScalar& given) {
  const Array scale = scale_for(call, x, given);
  if (given.array() == nullptr && given.scalar().as<double>() > 0) return x * scale;
  // A masked logit stays masked, and does not give the scale a gradient of 0 times infinity.
  const Array masked = x == -infinity;
  return where(masked, -infinity, where(masked, 0, x) * scale);
}

// Inputs: the scaled logits, the weights and the denominator.
Rule softmax_rule(Step& step, const kernels::SoftmaxProblem& problem) {
  return [offsets = step.save(problem.offsets), y = step.save(problem.result),
          logits = step.needs(1) ? step.save(problem.logits) : Array(),
          log_totals = problem.log_totals != nullptr ? *problem.log_totals : Array()](Pass& pass) {
    Array g = pass.take_gradient();
    if (pass.needs(1) || pass.needs(2)) {
      const RowSums rows(offsets, y.extent(-1));
      const Array means = rows.of(y * g);
      // An entry of weight 0 may lie far above its row's total. Its gradient must stay finite,
      // because the switch's slope of 0 will multiply it.
      const double highest_power = y.dtype() == float32 ? 40 : 350;
      if (pass.needs(1))
        pass.add(1, exp(minimum(logits - rows.spread(log_totals), highest_power)) *
                        (g - rows.spread(means)));
      if (pass.needs(2)) pass.add(2, -means * exp(-log_totals));
    }
    if (!pass.needs(0)) return;
    const Destination reused{.out = is_expendable(g) ? &g : nullptr};
    pass.add(0, sparse_softmax_backward({offsets}, y, g, {.check = false}, reused));
  };
}

}  // namespace

Array softmax_term(const Call& call, const char* argument, const ArrayOrScalar& given, DType dtype,
                   std::initializer_list<Shape> shapes) {
  if (const Array* array = given.array()) {
    const Call reaches(call.name(), {{argument, array}});
    if (reaches.space() != call.space() && array->size() > 0)
      fail<TypeError>(call.name(), argument, " is in ", array->space(),
                      " memory, unlike the other operands");
    require_ordered(call, argument, *array);
    if (std::ranges::count(shapes, array->shape()) == 0) {
      std::string allowed;
      for (const Shape& shape : shapes)
        allowed = join({allowed, allowed.empty() ? "" : " or ", shape});
      fail<ShapeError>(call.name(), argument, " has shape ", array->shape(),
                       ", but must have shape ", allowed);
    }
  }
  return as_array(call, argument, given, dtype);
}

Array sparse_softmax(const Rows& rows, const Array& logits, const SoftmaxOptions& options,
                     Destination destination) {
  const Array* row_order = or_null(options.row_order);
  const Call call("xp::sparse_softmax",
                  {{"logits", &logits}, {"row_offsets", &rows.offsets}, {"row_order", row_order}},
                  destination);
  check_entries(call, rows, "logits", logits, options);
  const DType dtype = logits.dtype();
  const int64_t count = row_count(rows.offsets);
  const Array x = options.scale ? scaled_logits(call, logits, *options.scale) : logits;
  std::optional<Array> weights;
  std::optional<Array> denominator;
  if (options.weights)
    weights = softmax_term(call, "weights", *options.weights, dtype, {{x.extent(-1)}, x.shape()});
  if (options.denominator)
    denominator = softmax_term(call, "denominator", *options.denominator, dtype,
                               {{}, {count}, with_extent(x.shape(), x.ndim() - 1, count)});

  Step step(call.name(), {&x, or_null(weights), or_null(denominator)}, destination);
  std::optional<Array> log_totals;
  // A row without a divisor keeps this value, which gives it no gradient.
  if (step && (step.needs(1) || step.needs(2)))
    log_totals = filled_with(call, {as_batched(x).shape()[0], count}, dtype, infinity);
  const kernels::SoftmaxProblem problem{
      .offsets = rows.offsets,
      .logits = x,
      .result = call.result(step.destination(), x.shape(), dtype, order_of(logits)),
      .row_order = row_order,
      .masked_rows_to_zero = options.masked_rows_to_zero,
      .weights = or_null(weights),
      .denominator = or_null(denominator),
      .log_totals = or_null(log_totals)};
  run_kernel(call, problem);
  return step ? step.result(problem.result, softmax_rule(step, problem)) : problem.result;
}

Array sparse_softmax_backward(const Rows& rows, const Array& y, const Array& dy,
                              const SoftmaxOptions& options, Destination destination) {
  const Array* row_order = or_null(options.row_order);
  const Call call(
      "xp::sparse_softmax_backward",
      {{"y", &y}, {"dy", &dy}, {"row_offsets", &rows.offsets}, {"row_order", row_order}},
      destination);
  check_entries(call, rows, "y", y, options);
  if (dy.dtype() != y.dtype())
    fail<TypeError>(call.name(), "dy has dtype ", dy.dtype(), ", but y has dtype ", y.dtype());
  if (dy.shape() != y.shape())
    fail<ShapeError>(call.name(), "dy has shape ", dy.shape(), ", but y has shape ", y.shape());
  const Array scaled = options.scale ? dy * scale_for(call, dy, *options.scale) : dy;

  Step step(call.name(), {&y, &scaled}, destination);
  Array dx = call.result(step.destination(), y.shape(), y.dtype(), order_of(y));
  run_kernel(
      call,
      {.offsets = rows.offsets, .logits = y, .dy = &scaled, .result = dx, .row_order = row_order});
  if (!step) return dx;
  return step.result(dx, [offsets = step.save(rows.offsets), shares = step.save(y),
                          slopes = step.needs(0) ? step.save(scaled) : Array()](Pass& pass) {
    const RowSums sums(offsets, shares.extent(-1));
    const Array& g = pass.gradient();
    const Array mean = sums.spread(sums.of(shares * g));
    if (pass.needs(0))
      pass.add(0, g * (slopes - sums.spread(sums.of(shares * slopes))) - slopes * mean);
    if (pass.needs(1)) pass.add(1, shares * (g - mean));
  });
}

}  // namespace xp::detail

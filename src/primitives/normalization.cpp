#include "primitives/normalization.hpp"

#include "primitives/composition.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/reductions.hpp"

namespace xp::detail::primitives {
namespace {

constexpr ReduceOptions along_rows{-1, true};

// The host's loops need dense rows of one dtype, where a device's kernel reads any.
std::optional<Array> for_kernel(const Call& call, const Array* operand, DType dtype) {
  if (operand == nullptr) return std::nullopt;
  return call.uses_device_kernels() ? *operand : contiguous(cast_to(*operand, dtype));
}

Order kernel_order(const Call& call, const Array& x) {
  return call.uses_device_kernels() ? order_of(x) : Order::row_major;
}

// These are the parts that both composed forms share. The result is `rows` over `divisor`.
struct NormalizedParts {
  NormalizedParts(const Normalize& normalize, const Array& x)
      : rows(normalize.centres ? x - mean(x, along_rows) : x),
        size(normalize.centres ? sqrt(mean(square(rows), along_rows) + normalize.eps)
                               : linalg::vector_norm(x, {.axis = -1, .keepdims = true})),
        divisor(normalize.centres ? size : where(size < normalize.eps, normalize.eps, size)) {}

  Array rows;
  Array size;
  Array divisor;
};

}  // namespace

ArrayType Normalize::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  if (!(eps >= 0)) fail<ValueError>(call, "eps = ", Scalar(eps), " is not 0 or more");
  DType dtype = x.dtype();
  for (const int k : {1, 2}) {
    require_one_each(call, k == 1 ? "weight" : "bias", operands.optional(k), extent_of(x, -1));
    if (operands.optional(k) != nullptr) dtype = promote(dtype, operands[k].dtype());
  }
  return {dtype, x.shape()};
}

Array Normalize::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  Array y = evaluation.result(kernel_order(call, operands[0]));
  const auto prepared = [&](int k) { return for_kernel(call, operands.optional(k), y.dtype()); };
  kernels::normalize_rows(call, y, {centres, eps, *prepared(0), prepared(1), prepared(2)}, nullptr);
  return y;
}

Array Normalize::composed(Operands operands) const {
  const NormalizedParts parts(*this, cast_to(operands[0], infer(name, operands).dtype));
  Array y = parts.rows / parts.divisor;
  if (const Array* weight = operands.optional(1)) y = y * *weight;
  if (const Array* bias = operands.optional(2)) y = y + *bias;
  return y;
}

Saves Normalize::saves(OperandSet needs) {
  return {.operands = OperandSet().with(0, needs.has(0) || needs.has(1)).with(1, needs.has(0))};
}

// What the host's kernel cannot read in place is saved as a copy, and so may be overwritten.
OperandSet Normalize::copies(Operands operands) const {
  if (Call(name, {{"x", &operands[0]}}).uses_device_kernels()) return {};
  const DType dtype = infer(name, operands).dtype;
  const auto is_staged = [&](int k) {
    return operands.optional(k) != nullptr &&
           (operands[k].dtype() != dtype || !is_dense(operands[k]));
  };
  return OperandSet().with(0, is_staged(0)).with(1, is_staged(1));
}

void Normalize::vjp(Pass& pass) const {
  Array g = pass.take_gradient();
  pass.add(2, g);
  if (!pass.needs(0) && !pass.needs(1)) return;
  const Array x = cast_to(pass.operand(0), g.dtype());
  const Call call(gradient_call, {{"a gradient", &g}, {"a saved value", &x}});
  if (pass.needs(1)) pass.add(1, g * apply(call, *this, {&x}));
  if (!pass.needs(0)) return;
  const std::optional<Array> weight = pass.optional_operand(1);
  const bool donates = !is_recording() && is_donatable(g) && is_dense(g, kernel_order(call, x));
  g = apply(call, NormalizeSlope{*this}, {&g, &x, or_null(weight)},
            donates ? in_place_of(g) : Placing());
  pass.add(0, std::move(g));
}

ArrayType NormalizeSlope::infer(const char* /*call*/, Operands operands) {
  return {operands[0].dtype(), operands[0].shape()};
}

Array NormalizeSlope::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Order order = kernel_order(call, operands[1]);
  Array y = evaluation.result(order);
  // The kernel needs a gradient that is laid out as its result, which may be the same memory.
  const bool is_laid_out = is_dense(operands[0], order);
  if (!is_laid_out) kernels::copy(call, y, operands[0]);
  const auto prepared = [&](int k) { return for_kernel(call, operands.optional(k), y.dtype()); };
  kernels::normalize_rows(call, y, {forward.centres, forward.eps, *prepared(1), prepared(2)},
                          is_laid_out ? &operands[0] : &y);
  return y;
}

// The gradient loses its part along the constant, if rows are centred, and its part along the
// result.
Array NormalizeSlope::composed(Operands operands) const {
  const Array g = operands.optional(2) != nullptr ? operands[0] * operands[2] : operands[0];
  const NormalizedParts parts(forward, operands[1]);
  const Array y = parts.rows / parts.divisor;
  if (forward.centres)
    return (g - mean(g, along_rows) - y * mean(g * y, along_rows)) / parts.divisor;
  const Array along = sum(g * y, {.axis = -1, .keepdims = true});
  return (g - y * where(parts.size < forward.eps, 0, along)) / parts.divisor;
}

ArrayType Softmax::infer(const char* call, Operands operands) {
  require_floats(call, "x", operands[0]);
  return {operands[0].dtype(), operands[0].shape()};
}

Array Softmax::evaluate(Evaluation& /*evaluation*/, Operands operands) const {
  return composed(operands);
}

// The result does not depend on the shift, so no gradient needs to flow through it.
Array Softmax::composed(Operands operands) const {
  const Array& x = operands[0];
  const Array levels = x.detach();
  const Call call("xp::softmax", {{"x", &x}});
  Array powers = mapped(Function::exp_of_difference, x,
                        apply(call, Reduce{Function::maximum, {axis}, x.dtype()}, {&levels}));
  const Array totals = sum(powers, {.axis = axis, .keepdims = true});
  return mapped_donating(Function::divide, std::move(powers), totals);
}

void Softmax::vjp(Pass& pass) const {
  const Array shares = pass.result();
  const Array& g = pass.gradient();
  pass.add(0, shares * (g - sum(shares * g, {.axis = axis, .keepdims = true})));
}

}  // namespace xp::detail::primitives

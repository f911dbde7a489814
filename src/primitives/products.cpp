#include "primitives/products.hpp"

#include <algorithm>

#include "core/loop.hpp"
#include "kernels/host/residual_layer.hpp"
#include "kernels/shared/matrices.hpp"
#include "primitives/composition.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/partials.hpp"

namespace xp::detail::primitives {
namespace {

Shape batch_axes(const Array& matrices) {
  return slice_axes(matrices.shape(), 0, matrices.ndim() - 2);
}

// Returns the matrices in `dtype`, with strides that BLAS can read. Repeats along the batch stay
// shared.
Array prepared(const Call& call, const Array& matrices, DType dtype) {
  if (matrices.dtype() == dtype && (!is_inexact(dtype) || kernels::blas_layout(matrices)))
    return matrices;
  const Shape distinct =
      joined(batch_axes(without_repeats(matrices)), {matrices.extent(-2), matrices.extent(-1)});
  const Array copy = call.allocate(distinct, dtype);
  kernels::copy(call, copy, restride(matrices, distinct, matrices.strides()));
  return stretch_to(copy, matrices.shape());
}

// One factor for the whole batch makes one tall product of many.
void stack_rows(kernels::Product& product) {
  const int last = product.c.ndim() - 1;
  if (last < 2 || size_of("", batch_axes(without_repeats(product.b))) != 1) return;
  Loop rows = loop_over({&product.a}, 0, last);
  rows.merge();
  if (rows.rank > 1) return;
  const Array a = restride(product.a, {rows.size(), product.a.shape()[last]},
                           {rows.inner().stride[0], product.a.strides()[last]});
  if (!kernels::blas_layout(a)) return;
  product.a = a;
  product.b = restride(product.b, slice_axes(product.b.shape(), last - 1, last + 1),
                       slice_axes(product.b.strides(), last - 1, last + 1));
  product.c =
      restride(product.c, {rows.size(), product.c.shape()[last]}, {product.c.shape()[last], 1});
}

// A small result of long sums, as a weight's gradient is, has its parallelism only in those sums.
bool multiply_in_parts(const Call& call, const kernels::Product& product) {
  const Array& a = product.a;
  const Array& b = product.b;
  if (a.ndim() != 2) return false;
  const int64_t inner = a.shape()[1];
  const int64_t length = std::max<int64_t>(ceil_div(inner, 1024), 128);
  if (product.c.size() > 4096 || inner < 32 * length) return false;
  const int64_t parts = inner / length;
  const int64_t rest = inner - parts * length;
  const kernels::Product split =
      kernels::split_sums(call, product, parts, length, parts + (rest > 0 ? 1 : 0));
  const Array& sums = split.c;
  kernels::product(call, {narrow(sums, 0, 0, parts), split.a, split.b});
  if (rest > 0) {
    kernels::product(call, {first_slice(narrow(sums, 0, parts, 1)),
                            narrow(a, 1, inner - rest, rest), narrow(b, 0, inner - rest, rest)});
  }
  kernels::copy(call, product.c, sum(sums, {.axis = 0, .dtype = a.dtype()}));
  kernels::finish_product(call, product);
  return true;
}

void multiply_into(const Call& call, kernels::Product product) {
  if (product.c.size() == 0) return;
  // A device's kernels for floats split long sums themselves, and write both of the results.
  const bool is_fused = call.uses_device_kernels() && is_float(product.c.dtype());
  if (product.activated != nullptr && product.activation && !is_fused) {
    multiply_into(call, {product.c, product.a, product.b, product.bias});
    return kernels::map(call, *product.activation, *product.activated, product.c, product.c);
  }
  if (product.a.extent(-1) == 0 && !is_fused) {
    kernels::fill(call, product.c, {});
    return kernels::finish_product(call, product);
  }
  const Shape batch = batch_axes(product.c);
  for (Array* factor : {&product.a, &product.b}) {
    *factor = stretch_to(prepared(call, *factor, product.c.dtype()),
                         joined(batch, {factor->extent(-2), factor->extent(-1)}));
  }
  stack_rows(product);
  if (is_fused || !multiply_in_parts(call, product)) kernels::product(call, product);
}

// Returns matmul(left, right), laid out as the factor that it is the gradient of.
Array product_like(const Array& left, const Array& right, bool transposed) {
  return transposed ? matrix_transpose(matmul(matrix_transpose(right), matrix_transpose(left)))
                    : matmul(left, right);
}

bool is_transposed(const Array& matrices) {
  if (is_capturing()) return false;
  const auto layout = kernels::blas_layout(matrices);
  return layout && layout->transposed;
}

Array as_rows(const Array& matrices) {
  return reshape(matrices, {size_of("", slice_axes(matrices.shape(), 0, matrices.ndim() - 1)),
                            extent_of(matrices, -1)});
}

// Gives the factors and the bias their gradients, where `g` is that of a b + bias.
void add_product_gradients(Pass& pass, Array g) {
  if (pass.needs(0))
    pass.add(0, product_like(g, matrix_transpose(pass.operand(1)), is_transposed(pass.layout(0))));
  if (pass.needs(1)) {
    const Array a = pass.operand(0);
    const bool shares_b = pass.shape(1).size() == 2;
    pass.add(1, product_like(matrix_transpose(shares_b ? as_rows(a) : a), shares_b ? as_rows(g) : g,
                             is_transposed(pass.layout(1))));
  }
  pass.add(2, std::move(g));
}

// Splits each of the layer's rows into the parts that each had a copy of the input added.
Array by_copy(const Array& rows, Extent inputs) {
  return reshape(rows, {extent_of(rows, 0), divided_up(extent_of(rows, 1), inputs), inputs});
}

bool fits_host_layer(const Call& call, const Array& weight, Operands operands) {
  const auto agrees = [&](const Array* operand) {
    return operand == nullptr || operand->dtype() == weight.dtype();
  };
  return !call.uses_device_kernels() && std::ranges::all_of(operands, agrees) &&
         kernels::host::fits_residual_layer(weight);
}

}  // namespace

void require_multipliable(const char* call, const Shape& a, const Shape& b) {
  const Extent columns = extent_of(a, -1);
  const Extent rows = extent_of(b, std::max(b.size() - 2, 0));
  if (columns == rows) return;
  fail<ShapeError>(call, "the shapes ", a, " and ", b, " cannot be multiplied: ", columns,
                   " columns meet ", rows, " rows");
}

Array with_residual(const Array& y, const Array& x) {
  return reshape(by_copy(y, extent_of(x, 1)) + expand_dims(x, 1), y.shape());
}

ArrayType MatrixProduct::infer(const char* call, Operands operands) {
  const Array& a = operands[0];
  const Array& b = operands[1];
  require_matrices(call, "x1", a);
  require_matrices(call, "x2", b);
  require_multipliable(call, a.shape(), b.shape());
  DType dtype = promote(a.dtype(), b.dtype());
  if (const Array* bias = operands.optional(2)) dtype = promote(dtype, bias->dtype());
  if (is_bool(dtype)) fail<TypeError>(call, "the operands must be numbers, not bool");
  return {dtype, joined(broadcast_pair(call, batch_axes(a), batch_axes(b)),
                        {extent_of(a, -2), extent_of(b, -1)})};
}

Array MatrixProduct::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array* bias = operands.optional(2);
  const Array c = evaluation.result();
  const Array offsets = bias != nullptr ? contiguous(cast_to(*bias, c.dtype())) : Array();
  const bool keeps_input =
      !evaluation.needs().empty() && activation && !slope_follows_from_result(*activation);
  Array y = keeps_input ? call.allocate(c.shape(), c.dtype()) : c;
  multiply_into(call, {c, operands[0], operands[1], bias != nullptr ? &offsets : nullptr,
                       activation, keeps_input ? &y : nullptr});
  if (keeps_input) evaluation.keep(c);
  return y;
}

Array MatrixProduct::composed(Operands operands) const {
  Array y = matmul(operands[0], operands[1]);
  if (const Array* bias = operands.optional(2)) y = y + *bias;
  if (!activation) return y;
  const Call call("xp::linear", {{"x", &y}});
  return apply(call, Map{*activation, y.dtype()}, {&y});
}

Saves MatrixProduct::saves(OperandSet needs) const {
  return {saves_of_product(needs).operands, activation && slope_follows_from_result(*activation)};
}

void MatrixProduct::vjp(Pass& pass) const {
  Array g = pass.take_gradient();
  if (activation) {
    g = mapped_donating(
        slope_of(*activation), std::move(g),
        slope_follows_from_result(*activation) ? pass.result() : pass.kept(MatrixProduct{}));
  }
  add_product_gradients(pass, std::move(g));
}

ArrayType ResidualLayer::infer(const char* call, Operands operands) {
  require_rank(call, "x", operands[0], 2);
  require_rank(call, "weight", operands[1], 2);
  return MatrixProduct::infer(call, operands);
}

Array ResidualLayer::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  const Array& weight = operands[1];
  if (!fits_host_layer(call, weight, operands)) {
    const Array activations = apply(call, MatrixProduct{Function::tanh}, operands);
    evaluation.keep(activations);
    return with_residual(activations, x);
  }
  Array y = evaluation.result();
  const Array activations = evaluation.needs().empty() ? y : call.allocate(y.shape(), y.dtype());
  const Array* bias = operands.optional(2);
  const Array offsets = bias != nullptr ? contiguous(*bias) : Array();
  kernels::host::residual_layer(call, y, activations, contiguous(x), contiguous(weight),
                                bias != nullptr ? &offsets : nullptr);
  evaluation.keep(activations);
  return y;
}

Array ResidualLayer::composed(Operands operands) {
  return with_residual(MatrixProduct{Function::tanh}.composed(operands), operands[0]);
}

Saves ResidualLayer::saves(OperandSet needs) { return saves_of_product(needs); }

void ResidualLayer::vjp(Pass& pass) {
  const Array activations = pass.kept(MatrixProduct{Function::tanh});
  if (!pass.needs(1) && !pass.needs(2)) {
    const Array weight = pass.operand(1);
    const Call call(gradient_call, {{"a gradient", &pass.gradient()}, {"a saved value", &weight}});
    return pass.add(0, apply(call, ResidualSlope{}, {&pass.gradient(), &activations, &weight}));
  }
  if (pass.needs(0)) pass.add(0, sum(by_copy(pass.gradient(), pass.shape(0)[1]), {.axis = 1}));
  add_product_gradients(
      pass, mapped_donating(Function::tanh_backward, pass.take_gradient(), activations));
}

ArrayType ResidualSlope::infer(const char* /*call*/, Operands operands) {
  const Array& g = operands[0];
  return {g.dtype(), {extent_of(g, 0), extent_of(operands[2], 0)}};
}

Array ResidualSlope::evaluate(Evaluation& evaluation, Operands operands) {
  const Array& weight = operands[2];
  if (!fits_host_layer(evaluation.call(), weight, operands)) return composed(operands);
  Array dx = evaluation.result();
  kernels::host::residual_layer_backward(evaluation.call(), dx, contiguous(operands[0]),
                                         contiguous(operands[1]),
                                         contiguous(matrix_transpose(weight)));
  return dx;
}

Array ResidualSlope::composed(Operands operands) {
  const Array& g = operands[0];
  const Array& weight = operands[2];
  const Array dx =
      matmul(mapped(Function::tanh_backward, g, operands[1]), matrix_transpose(weight));
  dx += g.shape() == dx.shape() ? g : sum(by_copy(g, weight.shape()[0]), {.axis = 1});
  return dx;
}

}  // namespace xp::detail::primitives

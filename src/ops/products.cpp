#include "ops/products.hpp"

#include <algorithm>

#include "core/loop.hpp"
#include "kernels/shared/matrices.hpp"
#include "ops/elementwise_gradients.hpp"

namespace xp {
namespace detail {
namespace {

Shape batch_axes(const Array& matrices) {
  return slice_axes(matrices.shape(), 0, matrices.ndim() - 2);
}

// In `dtype`, with strides that BLAS can read. Repeats along the batch stay shared.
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
  kernels::copy(call, product.c, reduce(call, Function::add, sums, 0, a.dtype(), false));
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

// matmul(left, right), laid out as the factor that it is the gradient of.
Array product_like(const Array& left, const Array& right, bool transposed) {
  return transposed ? matrix_transpose(matmul(matrix_transpose(right), matrix_transpose(left)))
                    : matmul(left, right);
}

bool is_transposed(const Array& matrices) {
  const auto layout = kernels::blas_layout(matrices);
  return layout && layout->transposed;
}

Array as_rows(const Array& matrices) {
  return reshape(matrices, {size_of("", slice_axes(matrices.shape(), 0, matrices.ndim() - 1)),
                            matrices.extent(-1)});
}

// The other activations' gradients need their input.
bool slope_follows_from_result(Function activation) {
  return activation == Function::tanh || activation == Function::relu;
}

Function backward_of(Function activation) {
  switch (activation) {
      // clang-format off
    case Function::tanh: return Function::tanh_backward;
    case Function::relu: return Function::relu_backward;
    case Function::sigmoid: return Function::sigmoid_backward;
    case Function::silu: return Function::silu_backward;
    case Function::gelu: return Function::gelu_backward;
    default: return Function::gelu_tanh_backward;
      // clang-format on
  }
}

// Inputs: a, b and the bias. Each factor is saved for the other's gradient alone.
Rule product_rule(Step& step, const kernels::Product& product) {
  return [a = step.needs(1) ? step.save(product.a) : Array(),
          b = step.needs(0) ? step.save(product.b) : Array(),
          c = product.activation ? step.save(product.c) : Array(), activation = product.activation,
          turns_a = is_transposed(product.a), turns_b = is_transposed(product.b),
          shares_b = product.b.ndim() == 2](Pass& pass) {
    Array g = pass.take_gradient();
    if (activation) g = reusing(backward_of(*activation), std::move(g), c);
    if (pass.needs(0)) pass.add(0, product_like(g, matrix_transpose(b), turns_a));
    if (pass.needs(1))
      pass.add(1, product_like(matrix_transpose(shares_b ? as_rows(a) : a),
                               shares_b ? as_rows(g) : g, turns_b));
    pass.add(2, std::move(g));
  };
}

// The operand with the axis last.
Array along_last(const Call& call, const char* argument, const Array& x, int64_t axis, int rank) {
  require_axes(call, argument, x);
  const int from_end = resolve_axis(call.name(), "axis", axis, rank) - rank;
  return moveaxis(x, resolve_axis(call.name(), "axis", from_end, x.ndim()), -1);
}

}  // namespace

Array matrix_product(const Call& call, const Array& x1, const Array& x2, const Array* bias,
                     std::optional<Function> activation) {
  require_axes(call, "x1", x1);
  require_axes(call, "x2", x2);
  const Array a = x1.ndim() == 1 ? restride(x1, {1, x1.size()}, {0, x1.strides()[0]}) : x1;
  const Array b = x2.ndim() == 1 ? restride(x2, {x2.size(), 1}, {x2.strides()[0], 0}) : x2;
  if (a.extent(-1) != b.extent(-2)) {
    fail<ShapeError>(call.name(), "the shapes ", x1.shape(), " and ", x2.shape(),
                     " cannot be multiplied: ", a.extent(-1), " columns meet ", b.extent(-2),
                     " rows");
  }
  DType dtype = promote(a.dtype(), b.dtype());
  if (bias != nullptr) dtype = promote(dtype, bias->dtype());
  if (is_bool(dtype)) fail<TypeError>(call.name(), "the operands must be numbers, not bool");
  Shape shape = broadcast_pair(call.name(), batch_axes(a), batch_axes(b));
  Step step(call.name(), {&a, &b, bias});
  const Array c = call.allocate(joined(shape, {a.extent(-2), b.extent(-1)}), dtype);
  const Array offsets = bias != nullptr ? contiguous(cast_to(*bias, dtype)) : Array();
  const bool keeps_input = step && activation && !slope_follows_from_result(*activation);
  Array y = keeps_input ? call.allocate(c.shape(), dtype) : c;
  const kernels::Product product{
      c, a, b, bias != nullptr ? &offsets : nullptr, activation, keeps_input ? &y : nullptr};
  multiply_into(call, product);
  if (step) y = step.result(y, product_rule(step, product));
  if (x1.ndim() > 1) shape.push_back(a.extent(-2));
  if (x2.ndim() > 1) shape.push_back(b.extent(-1));
  return restride(y, shape, dense_strides(shape));
}

}  // namespace detail

using namespace detail;

Array matmul(const Array& x1, const Array& x2) {
  const Call call("xp::matmul", {{"x1", &x1}, {"x2", &x2}});
  return matrix_product(call, x1, x2);
}

Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options) {
  const Call call("xp::tensordot", {{"x1", &x1}, {"x2", &x2}});
  Shape of_x1 = options.axes.first;
  Shape of_x2 = options.axes.second;
  const int64_t count = options.axes.count.value_or(of_x1.size());
  if (count < 0 || count > std::min(x1.ndim(), x2.ndim()) || of_x1.size() != of_x2.size()) {
    fail<ShapeError>(call.name(), "axes must name equally many axes of x1, of shape ", x1.shape(),
                     ", and of x2, of shape ", x2.shape());
  }
  Shape leading;
  Shape trailing;
  for (int k = 0; k < count; ++k) {
    leading.push_back(k);
    trailing.push_back(k - count);
  }
  const Array a = moveaxis(x1, options.axes.count ? trailing : of_x1, trailing);
  const Array b = moveaxis(x2, options.axes.count ? leading : of_x2, leading);
  const int kept = a.ndim() - leading.size();
  const Shape summed = slice_axes(a.shape(), kept, a.ndim());
  if (summed != slice_axes(b.shape(), 0, leading.size())) {
    fail<ShapeError>(call.name(), "the contracted extents ", summed, " and ",
                     slice_axes(b.shape(), 0, leading.size()), " differ");
  }
  const Shape rows = slice_axes(a.shape(), 0, kept);
  const Shape columns = slice_axes(b.shape(), leading.size(), b.ndim());
  const Shape shape = joined(rows, columns);
  const int64_t inner = size_of(call.name(), summed);
  return reshape(matmul(reshape(a, {size_of(call.name(), rows), inner}),
                        reshape(b, {inner, size_of(call.name(), columns)})),
                 shape);
}

Array vecdot(const Array& x1, const Array& x2, const AxisOption<-1>& options) {
  const Call call("xp::vecdot", {{"x1", &x1}, {"x2", &x2}});
  const int rank = std::max(x1.ndim(), x2.ndim());
  const Array a = along_last(call, "x1", x1, options.axis, rank);
  const Array b = along_last(call, "x2", x2, options.axis, rank);
  if (a.extent(-1) != b.extent(-1))
    fail<ShapeError>(call.name(), "the vectors have lengths ", a.extent(-1), " and ", b.extent(-1));
  const Array products = (is_complex(a.dtype()) ? conj(a) : a) * b;
  return sum(products, {.axis = -1, .dtype = products.dtype()});
}

Array linalg::cross(const Array& x1, const Array& x2, const AxisOption<-1>& options) {
  const Call call("xp::linalg::cross", {{"x1", &x1}, {"x2", &x2}});
  const int rank = std::max(x1.ndim(), x2.ndim());
  const Array a = along_last(call, "x1", x1, options.axis, rank);
  const Array b = along_last(call, "x2", x2, options.axis, rank);
  if (a.extent(-1) != 3 || b.extent(-1) != 3)
    fail<ShapeError>(call.name(), "the vectors have lengths ", a.extent(-1), " and ", b.extent(-1),
                     ", not 3");
  const auto component = [&](int i, int j) {
    return a(ellipsis, i) * b(ellipsis, j) - a(ellipsis, j) * b(ellipsis, i);
  };
  return stack({component(1, 2), component(2, 0), component(0, 1)}, {options.axis});
}

Array linalg::outer(const Array& x1, const Array& x2) {
  const Call call("xp::linalg::outer", {{"x1", &x1}, {"x2", &x2}});
  require_rank(call, "x1", x1, 1);
  require_rank(call, "x2", x2, 1);
  return x1(ellipsis, newaxis) * x2;
}

}  // namespace xp

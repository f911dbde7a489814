#include "xp/network.hpp"

#include "kernels/host/residual_layer.hpp"
#include "ops/products.hpp"

namespace xp {
namespace detail {
namespace {

Array activate(Function function, const Array& x) {
  const Call call(traits(function).name, {{"x", &x}});
  require_floats(call, "x", x);
  return elementwise(function, x);
}

std::optional<Function> function_of(Activation activation) {
  constexpr Function functions[] = {Function::relu, Function::sigmoid, Function::tanh,
                                    Function::silu, Function::gelu,    Function::gelu_tanh};
  if (activation == Activation::none) return std::nullopt;
  return functions[static_cast<int>(activation) - 1];
}

void require_one_each(const Call& call, const char* argument, const Array* vector, int64_t length) {
  if (vector == nullptr) return;
  require_floats(call, argument, *vector);
  if (vector->shape() != Shape{length})
    fail<ShapeError>(call.name(), argument, " has shape ", vector->shape(),
                     ", but must have shape ", Shape{length});
}

void require_normalizable(const Call& call, const Array& x, double eps) {
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  if (!(eps >= 0)) fail<ValueError>(call.name(), "eps = ", Scalar(eps), " is not 0 or more");
}

// The host's loops need dense rows of one dtype, where a device's kernel reads any.
Array for_normalizing(const Call& call, const Array& operand, DType dtype) {
  return call.uses_device_kernels() ? operand : contiguous(cast_to(operand, dtype));
}

Array normalized(const Call& call, const kernels::Normalization& rows, DType dtype) {
  const Order order = call.uses_device_kernels() ? order_of(rows.x) : Order::row_major;
  Array y = call.allocate(rows.x.shape(), dtype, order);
  kernels::normalize_rows(call, y, rows, nullptr);
  Step step(call.name(), {&rows.x, or_null(rows.weight), or_null(rows.bias)});
  if (!step) return y;
  kernels::Normalization saved{rows.centres, rows.eps, step.save(rows.x)};
  if (rows.weight && step.needs(0)) saved.weight = step.save(*rows.weight);
  return step.result(y, [saved, order](Pass& pass) {
    Array g = pass.take_gradient();
    const Call backward(backward_name, {{"a gradient", &g}, {"a saved value", &saved.x}});
    if (!is_dense(g, order)) {
      Array dense = backward.allocate(g.shape(), g.dtype(), order);
      kernels::copy(backward, dense, g);
      g = std::move(dense);
    }
    if (pass.needs(1)) pass.add(1, g * normalized(backward, {true, saved.eps, saved.x}, g.dtype()));
    pass.add(2, g);
    if (!pass.needs(0)) return;
    Array slopes = is_expendable(g) ? g : backward.allocate(g.shape(), g.dtype(), order);
    kernels::normalize_rows(backward, slopes, saved, &g);
    pass.add(0, std::move(slopes));
  });
}

// The form that inference takes: frozen weights, and tanh. `x` is a matrix.
Array fused_residual_layer(const Call& call, const Array& x, const Array& weight,
                           const Array* bias) {
  Step step(call.name(), {&x});
  Array y = call.allocate({x.shape()[0], weight.shape()[1]}, x.dtype());
  const Array activations = step ? call.allocate(y.shape(), y.dtype()) : y;
  const std::optional<Array> offsets =
      bias != nullptr ? std::optional(contiguous(*bias)) : std::nullopt;
  kernels::host::residual_layer(call, y, activations, contiguous(x), contiguous(weight),
                                or_null(offsets));
  if (!step) return y;
  return step.result(y, [saved = step.save(activations), w = step.save(weight)](Pass& pass) {
    const Call backward(backward_name, {{"a gradient", &pass.gradient()}});
    Array dx = backward.allocate({saved.shape()[0], w.shape()[0]}, w.dtype());
    kernels::host::residual_layer_backward(backward, dx, contiguous(pass.gradient()), saved,
                                           contiguous(matrix_transpose(w)));
    pass.add(0, std::move(dx));
  });
}

Array residual_layer(const Call& call, const Array& x, const Array& weight, const Array* bias,
                     Activation activation) {
  const int64_t inputs = weight.shape()[0];
  const int64_t outputs = weight.shape()[1];
  if (x.extent(-1) != inputs || inputs == 0 || outputs == 0 || outputs % inputs != 0) {
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), " and weight ", weight.shape(),
                     ", but a residual needs a whole number of outputs for each input");
  }
  const Array rows = reshape(x, {-1, inputs});
  const Shape shape = with_extent(x.shape(), x.ndim() - 1, outputs);
  const auto is_frozen = [&](const Array* part) {
    return part == nullptr || (!is_tracked(part) && part->dtype() == x.dtype());
  };
  if (activation == Activation::tanh && !call.uses_device_kernels() && is_frozen(&weight) &&
      is_frozen(bias) && kernels::host::fits_residual_layer(weight))
    return reshape(fused_residual_layer(call, rows, weight, bias), shape);
  const Array y = matrix_product(call, rows, weight, bias, function_of(activation));
  return reshape(reshape(y, {-1, outputs / inputs, inputs}) + rows(slice(), newaxis), shape);
}

Array linear_layer(const Array& x, const Array& weight, const Array* bias,
                   const LinearOptions& options) {
  const Call call("xp::linear", {{"x", &x}, {"weight", &weight}, {"bias", bias}});
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  require_floats(call, "weight", weight);
  require_rank(call, "weight", weight, 2);
  require_one_each(call, "bias", bias, weight.shape()[1]);
  return options.residual ? residual_layer(call, x, weight, bias, options.activation)
                          : matrix_product(call, x, weight, bias, function_of(options.activation));
}

}  // namespace
}  // namespace detail

using namespace detail;

Array silu(const Array& x) { return activate(Function::silu, x); }

Array gelu(const Array& x, const GeluOptions& options) {
  const Call call("xp::gelu", {{"x", &x}});
  return activate(options.approximate ? Function::gelu_tanh : Function::gelu, x);
}

Array softmax(const Array& x, const AxisOption<-1>& options) {
  const Call call("xp::softmax", {{"x", &x}});
  require_floats(call, "x", x);
  const int axis = resolve_axis(call.name(), "axis", options.axis, x.ndim());
  if (x.size() == 0) return dense_copy(x, x.dtype());
  const Array lines = moveaxis(x, axis, -1);
  if (is_dense(lines)) {  // they are the rows of a CRS matrix
    const int64_t length = x.shape()[axis];
    const Array y = sparse_softmax({iota(call, x.size() / length + 1) * length},
                                   reshape(lines, {-1}), {.check = false}, {});
    return moveaxis(reshape(y, lines.shape()), -1, axis);
  }
  const SumOptions along{.axis = axis, .keepdims = true};
  Step step(call.name(), {&x});
  const ArrayOrScalar largest = max(x, {axis, true});
  Array y = elementwise(Function::exp_of_difference, x, &largest);
  y /= sum(y, along);
  if (!step) return y;
  return step.result(y, [along, shares = step.save(y)](Pass& pass) {
    pass.add(0, shares * (pass.gradient() - sum(shares * pass.gradient(), along)));
  });
}

Array layer_norm(const Array& x, const LayerNormOptions& options) {
  const Array* weight = or_null(options.weight);
  const Array* bias = or_null(options.bias);
  const Call call("xp::layer_norm", {{"x", &x}, {"weight", weight}, {"bias", bias}});
  require_normalizable(call, x, options.eps);
  require_one_each(call, "weight", weight, x.extent(-1));
  require_one_each(call, "bias", bias, x.extent(-1));
  const DType dtype = result_type(x, options.weight.value_or(x), options.bias.value_or(x));
  kernels::Normalization rows{true, options.eps, for_normalizing(call, x, dtype)};
  if (weight != nullptr) rows.weight = for_normalizing(call, *weight, dtype);
  if (bias != nullptr) rows.bias = for_normalizing(call, *bias, dtype);
  return normalized(call, rows, dtype);
}

Array normalize(const Array& x, const NormalizeOptions& options) {
  const Call call("xp::normalize", {{"x", &x}});
  require_normalizable(call, x, options.eps);
  return normalized(call, {false, options.eps, for_normalizing(call, x, x.dtype())}, x.dtype());
}

Array linear(const Array& x, const Array& weight, const Array& bias, const LinearOptions& options) {
  return linear_layer(x, weight, &bias, options);
}

Array linear(const Array& x, const Array& weight, const LinearOptions& options) {
  return linear_layer(x, weight, nullptr, options);
}

}  // namespace xp

#include "xp/network.hpp"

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

Array linear_layer(const Array& x, const Array& weight, const Array* bias, Activation activation) {
  const Call call("xp::linear", {{"x", &x}, {"weight", &weight}, {"bias", bias}});
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  require_floats(call, "weight", weight);
  require_rank(call, "weight", weight, 2);
  require_one_each(call, "bias", bias, weight.shape()[1]);
  return matrix_product(call, x, weight, bias, function_of(activation));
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
  if (!is_dense(lines)) {
    const ArrayOrScalar largest = max(x, {axis, true});
    const Array powers = elementwise(Function::exp_of_difference, x, &largest);
    return powers / sum(powers, {.axis = axis, .keepdims = true});
  }
  // Dense lines are the rows of a CRS matrix.
  const Array y = call.allocate(lines.shape(), x.dtype());
  const int64_t length = x.shape()[axis];
  kernels::softmax(call, {.offsets = iota(call, x.size() / length + 1) * length,
                          .logits = reshape(lines, {1, -1}),
                          .result = reshape(y, {1, -1})});
  return moveaxis(y, -1, axis);
}

Array layer_norm(const Array& x, const LayerNormOptions& options) {
  const Array* weight = or_null(options.weight);
  const Array* bias = or_null(options.bias);
  const Call call("xp::layer_norm", {{"x", &x}, {"weight", weight}, {"bias", bias}});
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  require_one_each(call, "weight", weight, x.extent(-1));
  require_one_each(call, "bias", bias, x.extent(-1));
  if (!(options.eps >= 0))
    fail<ValueError>(call.name(), "eps = ", Scalar(options.eps), " is not 0 or more");
  const DType dtype = result_type(x, options.weight.value_or(x), options.bias.value_or(x));
  const Array input = cast_to(x, dtype);

  if (call.uses_device_kernels() || x.size() == 0) {
    const Array centred = input - mean(input, {-1, true});
    const Array y = centred / sqrt(mean(square(centred), {-1, true}) + options.eps);
    const Array scaled = weight != nullptr ? y * *weight : y;
    return bias != nullptr ? scaled + *bias : scaled;
  }
  const auto dense = [&](const Array* vector) {
    return vector != nullptr ? std::optional(contiguous(cast_to(*vector, dtype))) : std::nullopt;
  };
  Array y = call.allocate(x.shape(), dtype);
  kernels::host::normalize_rows(call, y, contiguous(input), or_null(dense(weight)),
                                or_null(dense(bias)), options.eps);
  return y;
}

Array linear(const Array& x, const Array& weight, const Array& bias, const LinearOptions& options) {
  return linear_layer(x, weight, &bias, options.activation);
}

Array linear(const Array& x, const Array& weight, const LinearOptions& options) {
  return linear_layer(x, weight, nullptr, options.activation);
}

}  // namespace xp

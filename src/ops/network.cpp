#include "xp/network.hpp"
#include "ops/promoting.hpp"
#include "primitives/normalization.hpp"
#include "primitives/products.hpp"
#include "xp/special.hpp"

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

Array dense_layer(const Call& call, const Array& x, const Array& weight, const Array* bias,
                  Activation activation) {
  const primitives::MatrixProduct product{function_of(activation)};
  if (x.ndim() > 1) return apply(call, product, {&x, &weight, bias});
  primitives::require_multipliable(call.name(), x.shape(), weight.shape());
  const Array row = expand_dims(x, 0);
  return squeeze(apply(call, product, {&row, &weight, bias}), 0);
}

Array residual_layer(const Call& call, const Array& x, const Array& weight, const Array* bias,
                     Activation activation) {
  const int64_t inputs = weight.shape()[0];
  const int64_t outputs = weight.shape()[1];
  if (extent_of(x, -1) != inputs || inputs == 0 || outputs == 0 || outputs % inputs != 0) {
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), " and weight ", weight.shape(),
                     ", but a residual needs a whole number of outputs for each input");
  }
  const Array rows = reshape(x, {-1, inputs});
  const Array y =
      activation == Activation::tanh
          ? apply(call, primitives::ResidualLayer{}, {&rows, &weight, bias})
          : primitives::with_residual(dense_layer(call, rows, weight, bias, activation), rows);
  return reshape(y, with_extent(x.shape(), x.ndim() - 1, outputs));
}

Array linear_layer(const Array& x, const Array& weight, const Array* bias,
                   const LinearOptions& options) {
  const Call call("xp::linear", {{"x", &x}, {"weight", &weight}, {"bias", bias}});
  require_floats(call, "x", x);
  require_axes(call, "x", x);
  require_floats(call, "weight", weight);
  require_rank(call, "weight", weight, 2);
  require_one_each(call, "bias", bias, extent_of(weight, 1));
  return options.residual ? residual_layer(call, x, weight, bias, options.activation)
                          : dense_layer(call, x, weight, bias, options.activation);
}

}  // namespace
}  // namespace detail

using namespace detail;

Array silu(const Array& x) { return activate(Function::silu, x); }

Array softplus(const Array& x) { return activate(Function::softplus, x); }
Array erf(const Array& x) { return activate(Function::erf, x); }
Array erfc(const Array& x) { return activate(Function::erfc, x); }

Array gelu(const Array& x, const GeluOptions& options) {
  const Call call("xp::gelu", {{"x", &x}});
  return activate(options.approximate ? Function::gelu_tanh : Function::gelu, x);
}

Array softmax(const Array& x, const AxisOption<-1>& options) {
  const Call call("xp::softmax", {{"x", &x}});
  require_floats(call, "x", x);
  const int axis = resolve_axis(call.name(), "axis", options.axis, x.ndim());
  if (is_empty(x.shape())) return dense_copy(x, x.dtype());
  const Array lines = moveaxis(x, axis, -1);
  // Dense lines are the rows of a CRS matrix, whose softmax takes one pass.
  if (!is_capturing() && is_dense(lines)) {
    const int64_t length = x.shape()[axis];
    const Array y = sparse_softmax({iota(call, x.size() / length + 1) * length},
                                   reshape(lines, {-1}), {.check = false}, {});
    return moveaxis(reshape(y, lines.shape()), -1, axis);
  }
  return apply(call, primitives::Softmax{axis}, {&x});
}

Array layer_norm(const Array& x, const LayerNormOptions& options) {
  const Array* weight = or_null(options.weight);
  const Array* bias = or_null(options.bias);
  const Call call("xp::layer_norm", {{"x", &x}, {"weight", weight}, {"bias", bias}});
  return apply(call, primitives::Normalize{true, options.eps}, {&x, weight, bias});
}

Array normalize(const Array& x, const NormalizeOptions& options) {
  const Call call("xp::normalize", {{"x", &x}});
  return apply(call, primitives::Normalize{false, options.eps}, {&x});
}

Array linear(const Array& x, const Array& weight, const Array& bias, const LinearOptions& options) {
  return linear_layer(x, weight, &bias, options);
}

Array linear(const Array& x, const Array& weight, const LinearOptions& options) {
  return linear_layer(x, weight, nullptr, options);
}

}  // namespace xp

#pragma once

// The layers of neural networks. They take Views or Arrays of float32 or float64, and return a new
// Array of the promoted dtype. Any other dtype is a TypeError.

#include <cstdint>
#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

/// Names the function that linear applies. `gelu_tanh` is gelu with `.approximate`.
enum class Activation : std::uint8_t { none, relu, sigmoid, tanh, silu, gelu, gelu_tanh };

/// The options of gelu.
struct GeluOptions {
  /// Uses the form with tanh, as DeePMD-kit does, in place of the error function.
  bool approximate = false;
};

/// The options of layer_norm.
struct LayerNormOptions {
  /// `weight` and `bias` each have the extent of the last axis. Unset, they act as 1 and 0.
  std::optional<Array> weight = std::nullopt;
  std::optional<Array> bias = std::nullopt;
  /// This is added to the variance.
  double eps = 1e-5;
};

/// The options of normalize.
struct NormalizeOptions {
  /// This is the least length that a vector is divided by.
  double eps = 1e-12;
};

/// The options of linear.
struct LinearOptions {
  Activation activation = Activation::none;
  /// Adds x after the activation, or [x, x, ...] if the result is a whole number of times as wide.
  bool residual = false;
};

/// Returns exp(x) / sum(exp(x)) along `.axis`. A line of nothing but -inf gives NaN, as does one
/// that holds NaN or +inf. Throws an AxisError if the axis does not exist.
Array softmax(const Array& x, const AxisOption<-1>& options = {});

/// Returns x * sigmoid(x) for each element.
Array silu(const Array& x);

/// Returns log(1 + exp(x)) for each element, without overflow.
Array softplus(const Array& x);

/// Returns x * (1 + erf(x / sqrt(2))) / 2 for each element, or its approximation by tanh.
Array gelu(const Array& x, const GeluOptions& options = {});

/// Returns (x - mean) / sqrt(variance + eps) * weight + bias, over the last axis. Throws a
/// ShapeError for rank 0 or a weight or bias of another shape, and a ValueError if `.eps` is
/// negative or NaN.
Array layer_norm(const Array& x, const LayerNormOptions& options = {});

/// Returns x / max(vector_norm(x), eps), over the last axis. Throws a ShapeError for rank 0, and a
/// ValueError if `.eps` is negative or NaN.
Array normalize(const Array& x, const NormalizeOptions& options = {});

/// Returns activation(matmul(x, weight) + bias), in one pass over the result. `x` is (..., inputs),
/// `bias` is (outputs), and `weight` is (inputs, outputs): pass PyTorch's through matrix_transpose.
/// Throws a ShapeError for other shapes, or if `.residual` is set and the outputs are not a
/// multiple of the inputs.
Array linear(const Array& x, const Array& weight, const Array& bias,
             const LinearOptions& options = {});

/// Returns activation(matmul(x, weight)): the layer without a bias.
Array linear(const Array& x, const Array& weight, const LinearOptions& options = {});

}  // namespace xp

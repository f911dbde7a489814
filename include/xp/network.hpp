#pragma once

// The layers of neural networks, on float32 and float64.

#include <cstdint>
#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

enum class Activation : std::uint8_t { none, relu, sigmoid, tanh, silu, gelu, gelu_tanh };

struct GeluOptions {
  /// Uses the form with tanh, as DeePMD-kit does, in place of the error function.
  bool approximate = false;
};

struct LayerNormOptions {
  /// Each has the extent of the last axis.
  std::optional<Array> weight = std::nullopt;
  std::optional<Array> bias = std::nullopt;
  double eps = 1e-5;
};

struct NormalizeOptions {
  double eps = 1e-12;
};

struct LinearOptions {
  Activation activation = Activation::none;
  /// Adds x after the activation, or [x, x, ...] if the result is a whole number of times as wide.
  bool residual = false;
};

/// A line of nothing but -inf gives NaN.
Array softmax(const Array& x, const AxisOption<-1>& options = {});
/// x * sigmoid(x)
Array silu(const Array& x);
Array gelu(const Array& x, const GeluOptions& options = {});
/// (x - mean) / sqrt(variance + eps) * weight + bias, over the last axis.
Array layer_norm(const Array& x, const LayerNormOptions& options = {});
/// x / max(vector_norm(x), eps), over the last axis.
Array normalize(const Array& x, const NormalizeOptions& options = {});

/// activation(matmul(x, weight) + bias), in one pass over the result. `weight` is (inputs,
/// outputs): pass PyTorch's through matrix_transpose.
Array linear(const Array& x, const Array& weight, const Array& bias,
             const LinearOptions& options = {});
Array linear(const Array& x, const Array& weight, const LinearOptions& options = {});

}  // namespace xp

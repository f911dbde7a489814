#pragma once

// This header has the last step of a device's matrix product, which all its kernels for floats
// share.

#include "kernels/shared/launch.hpp"

#include "core/element_functions.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {

/// Adds a product's bias and applies its activation, in the kernel that has the element at hand.
/// Function::positive stands for no activation.
template <class T>
struct Epilogue {
  explicit Epilogue(const Product& product)
      : c(data_of<T>(product.c)),
        activated(data_of<T>(product.activated != nullptr ? *product.activated : product.c)),
        bias(product.bias != nullptr ? data_of<T>(*product.bias) : nullptr),
        activation(product.activation.value_or(Function::positive)) {}

  KOKKOS_FORCEINLINE_FUNCTION bool activates() const { return activation != Function::positive; }

  KOKKOS_FORCEINLINE_FUNCTION void store(int64_t offset, int64_t column, T sum) const {
    c[offset] = bias != nullptr ? sum + bias[column] : sum;
  }

  /// Applies the activation to an element, which this same thread must have stored.
  KOKKOS_FUNCTION void activate(int64_t offset) const {
    activated[offset] = activation_of(c[offset]);
  }

  /// Stores and activates an element, and writes each array once.
  KOKKOS_FORCEINLINE_FUNCTION void finish(int64_t offset, int64_t column, T sum) const {
    if (bias != nullptr) sum += bias[column];
    if (!activates() || activated != c) c[offset] = sum;
    if (activates()) activated[offset] = activation_of(sum);
  }

  T* c;
  T* activated;
  const T* bias;
  Function activation;

 private:
  KOKKOS_FORCEINLINE_FUNCTION T activation_of(T x) const {
    return first_match<Function::tanh, Function::relu, Function::silu, Function::sigmoid,
                       Function::gelu, Function::gelu_tanh>(x);
  }

  // Picks the activation at run time. The last one listed is taken if no other matches.
  template <Function F, Function... Rest>
  KOKKOS_FORCEINLINE_FUNCTION T first_match(T x) const {
    if constexpr (sizeof...(Rest) > 0) {
      if (activation != F) return first_match<Rest...>(x);
    }
    return element::apply<F>(x, x, x);
  }
};

}  // namespace xp::detail::kernels::device

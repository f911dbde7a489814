#pragma once

#include "kernels/shared/launch.hpp"

namespace xp::detail::kernels {

/// Rows of three, with any strides.
template <class T>
struct Triples {
  Triples() = default;
  /// The last two axes are the rows and their components.
  explicit Triples(const Array& array)
      : data(data_of<T>(array)),
        step(array.strides()[array.ndim() - 2]),
        stride(array.strides()[array.ndim() - 1]) {}

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int64_t row, int axis) const {
    return data[row * step + axis * stride];
  }

  T* data = nullptr;
  int64_t step = 0;
  int64_t stride = 0;
};

}  // namespace xp::detail::kernels

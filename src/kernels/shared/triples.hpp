#pragma once

// This header gives kernels access to arrays of three-component vectors, such as positions and
// forces.

#include "kernels/shared/launch.hpp"

namespace xp::detail::kernels {

/// Refers to rows of three elements, with any strides. It does not own them.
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

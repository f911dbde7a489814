#pragma once

// This header declares the kernels that fill an array with evenly spaced numbers.

#include <optional>

#include "core/element.hpp"
#include "core/executor.hpp"

namespace xp::detail::kernels {

/// Sets y[i] = start + i * step modulo 2^64. `y` has rank 1 and an integer dtype that holds them
/// all.
void integer_sequence(const Executor& exec, const Array& y, uint64_t start, uint64_t step);

struct RealSequence {
  double start = 0;
  /// If `halved` is set, this is half the step, so that ends further apart than the largest double
  /// do not overflow.
  double step = 0;
  bool halved = false;
  /// If this is given, it replaces the last element.
  std::optional<double> last = std::nullopt;
  /// If this is given, each element becomes this base raised to the element's power.
  std::optional<double> base = std::nullopt;
};

/// Sets y[i] = start + i * step, computed in double. `y` has rank 1, and is float or double.
void real_sequence(const Executor& exec, const Array& y, const RealSequence& sequence);

}  // namespace xp::detail::kernels

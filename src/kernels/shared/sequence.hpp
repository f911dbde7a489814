#pragma once

#include <optional>

#include "core/element.hpp"
#include "core/executor.hpp"

namespace xp::detail::kernels {

/// y[i] = start + i * step modulo 2^64, for a rank-1 `y` of an integer dtype that holds them all.
void integer_sequence(const Executor& exec, const Array& y, uint64_t start, uint64_t step);

struct RealSequence {
  double start = 0;
  /// Halved if `halved`, so that ends further apart than the largest double do not overflow.
  double step = 0;
  bool halved = false;
  /// Replaces the last element.
  std::optional<double> last = std::nullopt;
  /// Makes each element the exponent of this.
  std::optional<double> base = std::nullopt;
};

/// y[i] = start + i * step, computed in double, for a rank-1 `y` of float or double.
void real_sequence(const Executor& exec, const Array& y, const RealSequence& sequence);

}  // namespace xp::detail::kernels

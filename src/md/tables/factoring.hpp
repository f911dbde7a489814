#pragma once

// Many smooth functions of one distance are nearly combinations of a few. A table then holds only
// those few.

#include <optional>

#include "xp/array.hpp"

namespace xp::detail::md {

/// Stands for matmul(weights, basis), where `basis` is a constant matrix. Without a basis it is
/// `weights` itself.
struct Factored {
  Array weights;
  std::optional<Array> basis = std::nullopt;

  Array value() const;
};

/// Factors (..., width) float64 rows with a basis of at most `most` rows, or returns them as they
/// are. `allowed`, which broadcasts to them, bounds the error of each element.
Factored factored(const Array& rows, const Array& allowed, int64_t most);

}  // namespace xp::detail::md

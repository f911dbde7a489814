#pragma once

#include "primitives/composition.hpp"

namespace xp::detail {

/// Returns the dtype of a sum or product of `x`.
DType summed_dtype(const Call& call, const Array& x, std::optional<DType> named);

}  // namespace xp::detail

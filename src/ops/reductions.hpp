#pragma once

#include "primitives/composition.hpp"

namespace xp::detail {

/// Refuses to look for the largest or smallest of no elements.
void require_choices(const Call& call, const Array& x, const Axes& axes);
/// Returns the dtype of a sum or product of `x`.
DType summed_dtype(const Call& call, const Array& x, std::optional<DType> named);

}  // namespace xp::detail

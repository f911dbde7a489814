#pragma once

// A reshape shares its operand's memory only if the strides allow, and a later write shows whether
// it did. A placeholder has no strides, so a capture works out those that it would have if every
// input and every result were row-major. They are formulas, as extents are.

#include <optional>

#include "core/primitive.hpp"

namespace xp::detail::program {

Strides symbolic_dense_strides(const Shape& shape);

/// Returns the strides of a view with this shape, or nothing if it would be a copy.
std::optional<Strides> strides_of_view(const Primitive& view, const Shape& shape,
                                       const Shape& source_shape, const Strides& source);

}  // namespace xp::detail::program

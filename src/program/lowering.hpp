#pragma once

#include <optional>

#include "core/primitive.hpp"

namespace xp::detail::program {

/// Applies a primitive in the form of other primitives, unless a graph holds it as it is. A graph
/// holds no fused primitive, no plan and no promise about indices. That keeps the file's format
/// small and safe, and lets the passes see all of the work. The operands are placeholders.
std::optional<Array> lowered(const char* name, const Primitive& primitive, Operands operands);

}  // namespace xp::detail::program

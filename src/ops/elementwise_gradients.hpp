#pragma once

#include "ops/composition.hpp"

namespace xp::detail {

/// Records y = function(operands). Input k of the step is operand k.
Array record_elementwise(Step& step, const Call& call, Function function,
                         const ArrayOrScalar* const (&operands)[3], const Array& y);

/// function(gradient, other), in the gradient's own memory if nothing else refers to it.
Array reusing(Function function, Array gradient, const Array& other);

}  // namespace xp::detail

#pragma once

// Every primitive runs through `apply`, which evaluates it and, if an operand is tracked, records
// it. Under capture, it joins a program's graph instead.

#include <algorithm>

#include "autograd/pass.hpp"
#include "core/capture.hpp"

namespace xp::detail {

/// This is `apply` for a primitive whose type is erased, and the path of every call that is
/// captured or that has an operand with a history.
Array apply_erased(Caller caller, const Primitive& primitive, Operands operands, Placing placing);

/// Applies a primitive, and returns its result. While no operand has a history, nothing is erased
/// or allocated on the way to the kernel.
template <class Definition>
Array apply(Caller caller, const Definition& primitive, Operands operands, Placing placing = {}) {
  if (std::ranges::any_of(operands, has_history) || is_capturing())
    return apply_erased(caller, PrimitiveOf<Definition>(primitive), operands, placing);
  const ArrayType type = primitive.infer(caller.name, operands);
  Evaluation evaluation(caller, type, placing);
  return primitive.evaluate(evaluation, operands);
}

/// Places a result over `x`, which must be operand 0 and have passed Call::require_writable.
inline Placing in_place_of(const Array& x) {
  Placing placing(Destination{.out = &x});
  placing.is_in_place = true;
  return placing;
}

/// Stands in for `apply` where a larger kernel has already computed the result `y`, in new memory.
Array adopt_result(const char* name, const Primitive& primitive, Operands operands, const Array& y);

}  // namespace xp::detail

#pragma once

// The logistic function. Unlike the functions of xp/arithmetic.hpp, it returns a View for a View
// and takes an instance and `xp::out`.

#include "xp/detail/call_forms.hpp"

namespace xp {
namespace detail {

template <class X>
auto sigmoid_op(const X& x) {
  static_assert(holds<X>(is_float), "xp::sigmoid: `x` must hold float or double");
  return adapt<ResultLike<X>, X>([&](Destination to) { return detail::sigmoid(borrow(x), to); });
}

}  // namespace detail

/// Returns 1 / (1 + exp(-x)), in the shape and dtype of `x`; `out` may be `x` itself. It never
/// overflows, and both tails keep their relative accuracy. Throws a TypeError unless `x` holds
/// float or double.
XP_DETAIL_FORMS(sigmoid, (detail::Operand X), (const X& x), (), X, detail::sigmoid_op(x))

}  // namespace xp

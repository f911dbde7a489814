#pragma once

// The logistic function. Unlike the functions of xp/arithmetic.hpp, it returns a View for a View
// and takes an instance and `xp::out`.

#include "xp/out.hpp"
#include "xp/scope.hpp"

namespace xp {
namespace detail {

template <class X>
auto sigmoid_op(const X& x) {
  static_assert(holds<X>(is_float), "xp::sigmoid: `x` must hold float or double");
  return [&](Destination to) { return detail::sigmoid(borrow(x), to); };
}

}  // namespace detail

/// Returns 1 / (1 + exp(-x)), in the shape and dtype of `x`; `out` may be `x` itself. It never
/// overflows, and both tails keep their relative accuracy. Throws a TypeError unless `x` holds
/// float or double.
template <detail::Operand X>
auto sigmoid(const X& x) {
  return detail::produce<detail::ResultLike<X>>(detail::sigmoid_op(x));
}

template <detail::Operand X, class Y>
Y sigmoid(const X& x, const Out<Y>& y) {
  return detail::produce_into<X>(y, detail::sigmoid_op(x));
}

template <detail::ExecutionSpace Exec, detail::Operand X>
auto sigmoid(const Exec& exec, const X& x) {
  const auto frame = detail::run_on<X>(exec);
  return xp::sigmoid(x);
}

template <detail::ExecutionSpace Exec, detail::Operand X, class Y>
Y sigmoid(const Exec& exec, const X& x, const Out<Y>& y) {
  const auto frame = detail::run_on<X>(exec);
  return xp::sigmoid(x, y);
}

}  // namespace xp

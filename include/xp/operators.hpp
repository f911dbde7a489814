#pragma once

// Python's operators, for Arrays. One operand must be an Array; the other may be a View or a
// number. Each operator returns and throws what its function in xp/arithmetic.hpp does.
//
// A compound assignment writes the left operand's elements and returns that operand. The result
// must have its shape and dtype, or the call throws a ShapeError or a TypeError; an operand that
// cannot be written is a ValueError. It does not compile on a temporary, since `x(mask) += 1` would
// update a copy.

#include <concepts>

#include "xp/arithmetic.hpp"

namespace xp {
namespace detail {

template <class T>
concept OperatorOperand = std::same_as<T, Array> || AnyView<T> || Element<T> ||
                          std::same_as<T, Scalar> || std::same_as<T, Int> || std::same_as<T, Size>;

template <class A, class B>
concept WithAnArray =
    (std::same_as<A, Array> || std::same_as<B, Array>) && OperatorOperand<A> && OperatorOperand<B>;

}  // namespace detail

#define XP_DETAIL_OPERATOR(symbol, function)      \
  template <class A, class B>                     \
    requires detail::WithAnArray<A, B>            \
  Array operator symbol(const A& a, const B& b) { \
    return xp::function(a, b);                    \
  }

#define XP_DETAIL_ARITHMETIC(symbol, function)                                            \
  XP_DETAIL_OPERATOR(symbol, function)                                                    \
  template <std::same_as<Array> A, detail::OperatorOperand B>                             \
  Array operator symbol##=(const A& a, const B& b) {                                      \
    detail::update("xp::operator" #symbol "=", detail::StandardFunction::function, a, b); \
    return a;                                                                             \
  }                                                                                       \
  template <std::same_as<Array> A, detail::OperatorOperand B>                             \
  void operator symbol##=(const A&& a, const B& b) = delete;

/// Each of these lines defines an operator and its compound assignment, by the function that it
/// names. As in Python, `/` gives floats for integers, and `%` has the sign of the divisor.
XP_DETAIL_ARITHMETIC(+, add)
XP_DETAIL_ARITHMETIC(-, subtract)
XP_DETAIL_ARITHMETIC(*, multiply)
XP_DETAIL_ARITHMETIC(/, divide)
XP_DETAIL_ARITHMETIC(%, remainder)
XP_DETAIL_ARITHMETIC(&, bitwise_and)
XP_DETAIL_ARITHMETIC(|, bitwise_or)
XP_DETAIL_ARITHMETIC(^, bitwise_xor)
XP_DETAIL_ARITHMETIC(<<, bitwise_left_shift)
XP_DETAIL_ARITHMETIC(>>, bitwise_right_shift)

/// The comparisons return an Array of bool, with an element for each pair.
XP_DETAIL_OPERATOR(==, equal)
XP_DETAIL_OPERATOR(!=, not_equal)
XP_DETAIL_OPERATOR(<, less)
XP_DETAIL_OPERATOR(<=, less_equal)
XP_DETAIL_OPERATOR(>, greater)
XP_DETAIL_OPERATOR(>=, greater_equal)

#undef XP_DETAIL_ARITHMETIC
#undef XP_DETAIL_OPERATOR

/// Returns negative(x).
template <std::same_as<Array> A>
Array operator-(const A& x) {
  return xp::negative(x);
}

/// Returns positive(x), which is a copy.
template <std::same_as<Array> A>
Array operator+(const A& x) {
  return xp::positive(x);
}

/// Returns bitwise_invert(x).
template <std::same_as<Array> A>
Array operator~(const A& x) {
  return xp::bitwise_invert(x);
}

/// Returns logical_not(x), as an Array of bool.
template <std::same_as<Array> A>
Array operator!(const A& x) {
  return xp::logical_not(x);
}

}  // namespace xp

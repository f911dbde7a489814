#pragma once

// Python's operators. One operand must be an Array; the other may be a View or a number. A compound
// assignment writes the left operand's elements, whose shape and dtype the result must have. It
// does not compile on a temporary, since `x(mask) += 1` would update a copy.

#include <concepts>

#include "xp/arithmetic.hpp"

namespace xp {
namespace detail {

template <class T>
concept OperatorOperand = std::same_as<T, Array> || AnyView<T> || Element<T> ||
                          std::same_as<T, Scalar> || std::same_as<T, Int>;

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
XP_DETAIL_OPERATOR(==, equal)
XP_DETAIL_OPERATOR(!=, not_equal)
XP_DETAIL_OPERATOR(<, less)
XP_DETAIL_OPERATOR(<=, less_equal)
XP_DETAIL_OPERATOR(>, greater)
XP_DETAIL_OPERATOR(>=, greater_equal)

#undef XP_DETAIL_ARITHMETIC
#undef XP_DETAIL_OPERATOR

template <std::same_as<Array> A>
Array operator-(const A& x) {
  return xp::negative(x);
}
template <std::same_as<Array> A>
Array operator+(const A& x) {
  return xp::positive(x);
}
template <std::same_as<Array> A>
Array operator~(const A& x) {
  return xp::bitwise_invert(x);
}
template <std::same_as<Array> A>
Array operator!(const A& x) {
  return xp::logical_not(x);
}

}  // namespace xp

#pragma once

// xp::out, which makes a call write into the caller's memory in place of a new result.

#include "xp/detail/operand.hpp"

namespace xp {

/// Marks the View, Array or sparse matrix that a call writes its result into, and returns.
template <class Y>
struct Out {
  Y target;
};

/// Marks `y` as the destination of a call. It may have any layout, and may overlap the inputs. The
/// call throws a ShapeError or a TypeError unless `y` has the result's shape and dtype, and a
/// ValueError if `y` is read-only or its elements overlap each other.
template <class Y>
Out<Y> out(const Y& y) {
  static_assert(detail::is_writable<Y>(), "xp::out: the View must not be const");
  return {y};
}

namespace detail {

/// Runs `operation(Destination)` into `y`. `Expected` is what the call would return without it.
template <class Expected, class Y, class Operation>
Y produce_into(const Out<Y>& y, const Operation& operation) {
  static_assert(Operand<Y>, "xp: `out` must be a View or an Array");
  static_assert(same_rank<Expected, Y>(), "xp: `out` must have the rank of the result");
  static_assert(same_dtype<Expected, Y>(), "xp: `out` must have the dtype of the result");
  static_assert(same_space<Expected, Y>(), "xp: `out` must be in the memory space of the operands");
  const Array target = borrow(y.target);
  operation(Destination{.out = &target});
  return y.target;
}

}  // namespace detail
}  // namespace xp

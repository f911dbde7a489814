#pragma once

// The gathers, take and take_along_axis, which read an array at integer indices. The result has the
// dtype of `x`, and is a View unless an operand is an Array. `.indices` says what a negative index
// means. Checking the indices fences; Indices::unchecked avoids that, as does an IndexPlan in take.

#include <cstdint>
#include <optional>

#include "xp/index_plan.hpp"
#include "xp/out.hpp"

namespace xp {
namespace detail {

template <class X, class I>
auto take_op(const X& x, const I& indices, std::optional<std::int64_t> axis,
             const IndexOptions& options) {
  static_assert(has_axes<X>(), "xp::take: `x` must have rank 1 or more");
  static_assert(has_rank<I>(1), "xp::take: `indices` must have rank 1");
  static_assert(holds<I>(is_integer), "xp::take: `indices` must hold integers");
  static_assert(same_space<X, I>(), "xp::take: `indices` must be in the memory space of `x`");
  return [&, axis](Destination to) {
    return detail::take(borrow(x), borrow_index(indices), axis, options, to);
  };
}

template <class X, class I>
auto take_along_axis_op(const X& x, const I& indices, std::int64_t axis,
                        const IndexOptions& options) {
  static_assert(has_axes<X>(), "xp::take_along_axis: `x` must have rank 1 or more");
  static_assert(same_rank<X, I>(), "xp::take_along_axis: `indices` must have the rank of `x`");
  static_assert(holds<I>(is_integer), "xp::take_along_axis: `indices` must hold integers");
  static_assert(same_space<X, I>(),
                "xp::take_along_axis: `indices` must be in the memory space of `x`");
  return [&, axis](Destination to) {
    return detail::take_along_axis(borrow(x), borrow(indices), axis, options, to);
  };
}

}  // namespace detail

/// Returns the slices of `x` along `axis` that the rank-1 `indices`, or an IndexPlan, name. Throws
/// an IndexError for an index out of range, an AxisError for an axis that `x` lacks, a TypeError
/// unless the indices are integers, and a ShapeError if they have another rank or the plan is for
/// another extent.
template <detail::Operand X, detail::IndexSource I>
auto take(const X& x, const I& indices, Int axis, const IndexOptions& options = {}) {
  return detail::produce<detail::ResultLike<X, I>>(detail::take_op(x, indices, axis, options));
}

template <detail::Operand X, detail::IndexSource I, class Y>
Y take(const X& x, const I& indices, Int axis, const Out<Y>& y, const IndexOptions& options = {}) {
  return detail::produce_into<X>(y, detail::take_op(x, indices, axis, options));
}

/// Returns the elements of a rank-1 `x` that `indices` name, so it needs no axis. Any other rank is
/// a ShapeError.
template <detail::Operand X, detail::IndexSource I>
auto take(const X& x, const I& indices) {
  static_assert(detail::has_rank<X>(1), "xp::take: `x` must have rank 1, unless an axis is given");
  return detail::produce<detail::ResultLike<X, I>>(detail::take_op(x, indices, std::nullopt, {}));
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::IndexSource I>
auto take(const Exec& exec, const X& x, const I& indices, Int axis,
          const IndexOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take(x, indices, axis, options);
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::IndexSource I, class Y>
Y take(const Exec& exec, const X& x, const I& indices, Int axis, const Out<Y>& y,
       const IndexOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take(x, indices, axis, y, options);
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::IndexSource I>
auto take(const Exec& exec, const X& x, const I& indices) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take(x, indices);
}

template <detail::Operand X, detail::IndexSource I, class Y>
Y take(const X& x, const I& indices, const Out<Y>& y) {
  return detail::produce_into<X>(y, detail::take_op(x, indices, std::nullopt, {}));
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::IndexSource I, class Y>
Y take(const Exec& exec, const X& x, const I& indices, const Out<Y>& y) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take(x, indices, y);
}

/// Returns one element of `x` for each of `indices`, along `axis`. `indices` has the rank of `x`,
/// and the other axes broadcast both ways; otherwise it throws a ShapeError. A bad index, index
/// dtype or axis throws as in take.
template <detail::Operand X, detail::Operand I>
auto take_along_axis(const X& x, const I& indices, Int axis = -1,
                     const IndexOptions& options = {}) {
  return detail::produce<detail::ResultLike<X, I>>(
      detail::take_along_axis_op(x, indices, axis, options));
}

template <detail::Operand X, detail::Operand I, class Y>
Y take_along_axis(const X& x, const I& indices, Int axis, const Out<Y>& y,
                  const IndexOptions& options = {}) {
  return detail::produce_into<X>(y, detail::take_along_axis_op(x, indices, axis, options));
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::Operand I>
auto take_along_axis(const Exec& exec, const X& x, const I& indices, Int axis = -1,
                     const IndexOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take_along_axis(x, indices, axis, options);
}

template <detail::ExecutionSpace Exec, detail::Operand X, detail::Operand I, class Y>
Y take_along_axis(const Exec& exec, const X& x, const I& indices, Int axis, const Out<Y>& y,
                  const IndexOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  return xp::take_along_axis(x, indices, axis, y, options);
}

}  // namespace xp

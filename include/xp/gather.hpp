#pragma once

// The gathers, take and take_along_axis, which read an array at integer indices. The result has the
// dtype of `x`, and is a View unless an operand is an Array. `.indices` says what a negative index
// means. Checking the indices fences; Indices::unchecked avoids that, as does an IndexPlan in take.

#include <cstdint>
#include <optional>

#include "xp/detail/call_forms.hpp"
#include "xp/index_plan.hpp"

namespace xp {
namespace detail {

inline constexpr IndexOptions default_index_options;

template <class X, class I>
auto take_op(const X& x, const I& indices, std::optional<std::int64_t> axis,
             const IndexOptions& options) {
  static_assert(has_axes<X>(), "xp::take: `x` must have rank 1 or more");
  static_assert(has_rank<I>(1), "xp::take: `indices` must have rank 1");
  static_assert(holds<I>(is_integer), "xp::take: `indices` must hold integers");
  static_assert(same_space<X, I>(), "xp::take: `indices` must be in the memory space of `x`");
  return adapt<ResultLike<X, I>, X>([&, axis](Destination to) {
    return detail::take(borrow(x), borrow_index(indices), axis, options, to);
  });
}

template <class X, class I>
auto take_op(const X& x, const I& indices) {
  static_assert(has_rank<X>(1), "xp::take: `x` must have rank 1, unless an axis is given");
  return take_op(x, indices, std::nullopt, default_index_options);
}

template <class X, class I>
auto take_along_axis_op(const X& x, const I& indices, std::int64_t axis,
                        const IndexOptions& options) {
  static_assert(has_axes<X>(), "xp::take_along_axis: `x` must have rank 1 or more");
  static_assert(same_rank<X, I>(), "xp::take_along_axis: `indices` must have the rank of `x`");
  static_assert(holds<I>(is_integer), "xp::take_along_axis: `indices` must hold integers");
  static_assert(same_space<X, I>(),
                "xp::take_along_axis: `indices` must be in the memory space of `x`");
  return adapt<ResultLike<X, I>, X>([&, axis](Destination to) {
    return detail::take_along_axis(borrow(x), borrow(indices), axis, options, to);
  });
}

}  // namespace detail

/// Returns the slices of `x` along `axis` that the rank-1 `indices`, or an IndexPlan, name. Throws
/// an IndexError for an index out of range, an AxisError for an axis that `x` lacks, a TypeError
/// unless the indices are integers, and a ShapeError if they have another rank or the plan is for
/// another extent.
XP_DETAIL_FORMS(take, (detail::Operand X, detail::IndexSource I),
                (const X& x, const I& indices, Int axis), (, const IndexOptions& options = {}), X,
                detail::take_op(x, indices, axis, options))

/// Returns the elements of a rank-1 `x` that `indices` name, so it needs no axis. Any other rank is
/// a ShapeError.
XP_DETAIL_FORMS(take, (detail::Operand X, detail::IndexSource I), (const X& x, const I& indices),
                (), X, detail::take_op(x, indices))

/// Returns one element of `x` for each of `indices`, along `axis`. `indices` has the rank of `x`,
/// and the other axes broadcast both ways; otherwise it throws a ShapeError. A bad index, index
/// dtype or axis throws as in take.
XP_DETAIL_FORMS(take_along_axis, (detail::Operand X, detail::Operand I),
                (const X& x, const I& indices, Int axis), (, const IndexOptions& options = {}), X,
                detail::take_along_axis_op(x, indices, axis, options))

/// Without an axis, it takes the last one.
XP_DETAIL_FORMS(take_along_axis, (detail::Operand X, detail::Operand I),
                (const X& x, const I& indices), (), X,
                detail::take_along_axis_op(x, indices, -1, detail::default_index_options))

}  // namespace xp

#pragma once

// The scatters, which write or accumulate values at indices or under a mask. `.indices` says what a
// negative index means. Checking the indices fences; Indices::unchecked avoids that, as does an
// IndexPlan in add_at, maximum_at and minimum_at.
//
// The values must have the destination's dtype or one that widens to it, or else the call throws a
// TypeError; a number that does not fit is an OverflowError. A destination that is read-only, or
// whose elements overlap each other, is a ValueError.

#include <cstdint>

#include "xp/detail/call_forms.hpp"
#include "xp/index_plan.hpp"

namespace xp {
namespace detail {

template <Combine Kind>
struct CombineAt {
  template <Operand X, IndexSource I, ValueSource V>
  InPlace<X, I, V> operator()(const X& x, const I& indices, const V& values,
                              const IndexOptions& options = {}) const {
    static_assert(has_axes<X>(),
                  "xp::add_at, maximum_at, minimum_at: `x` must have rank 1 or more");
    static_assert(is_writable<X>(), "xp::add_at, maximum_at, minimum_at: `x` must not be const");
    static_assert(Kind == Combine::sum || holds<X>(is_ordered),
                  "xp::maximum_at, minimum_at: `x` must not be complex");
    static_assert(has_rank<I>(1), "xp::add_at, maximum_at, minimum_at: `indices` must have rank 1");
    static_assert(holds<I>(is_integer),
                  "xp::add_at, maximum_at, minimum_at: `indices` must hold integers");
    static_assert(
        same_space<X, I>(),
        "xp::add_at, maximum_at, minimum_at: `indices` must be in the memory space of `x`");
    static_assert(
        same_rank<X, V>() || has_rank<V>(0),
        "xp::add_at, maximum_at, minimum_at: `values` must be a scalar or have the rank of `x`");
    static_assert(widens<V, X>(),
                  "xp::add_at, maximum_at, minimum_at: `values` must have the dtype of `x`, or one "
                  "that widens to it");
    static_assert(
        same_space<X, V>(),
        "xp::add_at, maximum_at, minimum_at: `values` must be in the memory space of `x`");
    combine_at(Kind, borrow(x), borrow_index(indices), borrow_values(values), options);
    return x;
  }

  XP_DETAIL_ON_INSTANCE_AS(const, operator(), (Operand X, IndexSource I, ValueSource V),
                           (const X& x, const I& indices, const V& values,
                            const IndexOptions& options = {}),
                           X, (*this)(x, indices, values, options))
};

template <class X, class I, class S>
auto scatter_sum_op(const X& input, std::int64_t dim, const I& index, const S& src,
                    const IndexOptions& options) {
  static_assert(has_axes<X>(), "xp::scatter_sum: `input` must have rank 1 or more");
  static_assert(rank_at_most<I, X>(),
                "xp::scatter_sum: `index` must not have more axes than `input`");
  static_assert(holds<I>(is_integer), "xp::scatter_sum: `index` must hold integers");
  static_assert(same_space<X, I>(),
                "xp::scatter_sum: `index` must be in the memory space of `input`");
  static_assert(same_rank<X, S>(), "xp::scatter_sum: `src` must have the rank of `input`");
  static_assert(widens<S, X>(),
                "xp::scatter_sum: `src` must have the dtype of `input`, or one that widens to it");
  static_assert(same_space<X, S>(),
                "xp::scatter_sum: `src` must be in the memory space of `input`");
  return adapt<ResultLike<X, I, S>, X>([&, dim](Destination to) {
    return detail::scatter_sum(borrow(input), dim, borrow(index), borrow(src), options, to);
  });
}

}  // namespace detail

/// `add_at([exec,] x, indices, values[, options])` does x[indices[k]] += values[k] for every k, in
/// place along axis 0, and returns `x`. Repeated indices all count. `indices` has rank 1 or is an
/// IndexPlan; `values` is a scalar, or has the shape of `x` with one row for each index. Throws an
/// IndexError for an index out of range, and a ShapeError for other shapes.
inline constexpr detail::CombineAt<detail::Combine::sum> add_at{};

/// maximum_at takes, returns and throws what add_at does, but keeps the larger value. NaN
/// propagates, and +0 is above -0. A complex `x` is a TypeError.
inline constexpr detail::CombineAt<detail::Combine::maximum> maximum_at{};

/// minimum_at takes, returns and throws what add_at does, but keeps the smaller value. NaN
/// propagates, and -0 is below +0. A complex `x` is a TypeError.
inline constexpr detail::CombineAt<detail::Combine::minimum> minimum_at{};

/// Returns a copy of `input` with each element of `src` added where `index` sends it along `dim`.
/// It is a View unless an operand is an Array. Throws an IndexError for an index out of range, and
/// a ShapeError unless `dim` exists, `src` has the extents of `input` on the other axes, and
/// `index` broadcasts to `src`.
XP_DETAIL_FORMS(scatter_sum, (detail::Operand X, detail::Operand I, detail::Operand S),
                (const X& input, Int dim, const I& index, const S& src),
                (, const IndexOptions& options = {}), X,
                detail::scatter_sum_op(input, dim, index, src, options))

/// Does x[mask] = values in place, and returns `x`. The bool `mask` covers the leading axes of `x`.
/// `values` is a scalar, one row, or one row per true entry in row-major order; the last form
/// fences to count them. Throws a ShapeError for other shapes, and a TypeError for a mask that is
/// not bool.
template <detail::Operand X, detail::Operand M, detail::ValueSource V>
detail::InPlace<X, M, V> setitem_at(const X& x, const M& mask, const V& values) {
  static_assert(detail::is_writable<X>(), "xp::setitem_at: `x` must not be const");
  static_assert(detail::holds<M>(detail::is_bool), "xp::setitem_at: `mask` must hold bool");
  static_assert(detail::rank_at_most<M, X>(),
                "xp::setitem_at: `mask` must not have more axes than `x`");
  static_assert(detail::same_space<X, M>(),
                "xp::setitem_at: `mask` must be in the memory space of `x`");
  static_assert(detail::widens<V, X>(),
                "xp::setitem_at: `values` must have the dtype of `x`, or one that widens to it");
  static_assert(detail::same_space<X, V>(),
                "xp::setitem_at: `values` must be in the memory space of `x`");
  detail::setitem_at(detail::borrow(x), detail::borrow(mask), detail::borrow_values(values));
  return x;
}

XP_DETAIL_ON_INSTANCE(setitem_at, (detail::Operand X, detail::Operand M, detail::ValueSource V),
                      (const X& x, const M& mask, const V& values), X,
                      xp::setitem_at(x, mask, values))

}  // namespace xp

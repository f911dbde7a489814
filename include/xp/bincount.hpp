#pragma once

// bincount, which counts how often each integer occurs or sums a weight for each.

#include <cstdint>
#include <type_traits>

#include "xp/detail/call_forms.hpp"
#include "xp/index_plan.hpp"

namespace xp {
namespace detail {

struct NoWeights {};
inline constexpr NoWeights no_weights;

template <class New, class Like, class X, class W>
auto bincount_op(const X& x, const W& weights, const BincountOptions& options) {
  static_assert(has_rank<X>(1), "xp::bincount: `x` must have rank 1");
  static_assert(holds<X>(is_integer), "xp::bincount: `x` must hold integers");
  static_assert(has_rank<W>(1), "xp::bincount: `weights` must have rank 1");
  static_assert(holds<W>(is_numeric), "xp::bincount: `weights` must not be bool");
  static_assert(same_space<X, W>(), "xp::bincount: `weights` must be in the memory space of `x`");
  return adapt<New, Like>([&](Destination to) {
    if constexpr (Operand<W>) {
      const Array erased = borrow(weights);
      return detail::bincount(borrow_index(x), &erased, options, to);
    } else {
      return detail::bincount(borrow_index(x), nullptr, options, to);
    }
  });
}

/// A plan's memory space is known only at run time, so its counts lie in the default space.
template <class X>
using Counts =
    Result<std::int64_t, 1, std::conditional_t<Operand<X>, X, FreshView<int, 1, DefaultSpace>>>;

template <class X, class W>
struct WeightedBinsType {
  using type = Array;
};
template <class X, AnyView W>
struct WeightedBinsType<X, W> {
  using type = Result<typename W::non_const_value_type, 1, std::conditional_t<Operand<X>, X, W>>;
};

template <class X>
auto count_op(const X& x, const BincountOptions& options) {
  return bincount_op<Counts<X>, std::conditional_t<Operand<X>, Counts<X>, Array>>(x, no_weights,
                                                                                  options);
}

}  // namespace detail

/// Returns how often each value occurs in `x`, as int64, in max(x) + 1 bins or `.minlength` if that
/// is more. `x` holds integers and has rank 1, or is an IndexPlan. An Array gives an Array; a View
/// or a plan gives a View. Throws a ValueError for a negative `.minlength` and, in the default
/// index mode, for a negative value. Fences to find the number of bins, unless `x` is a plan.
/// The length of an `out` fixes that number instead. Then a value that has no bin is an IndexError,
/// and an `out` shorter than `.minlength` is a ShapeError.
XP_DETAIL_FORMS(bincount, (detail::IndexSource X), (const X& x),
                (, const BincountOptions& options = {}), X, detail::count_op(x, options))

/// On an instance, a plan's counts lie in that instance's memory space.
template <detail::ExecutionSpace Exec>
auto bincount(const Exec& exec, const IndexPlan& x, const BincountOptions& options = {}) {
  const auto frame = detail::run_on(exec);
  return detail::bincount_op<detail::Counts<detail::FreshView<int, 1, Exec>>, Array>(
             x, detail::no_weights, options)
      .run();
}

/// Returns the sum of the `weights` of each value, in their dtype and in the same bins as the
/// counts. Floats accumulate in double. Throws a ShapeError unless `weights` has the shape of `x`,
/// and a TypeError if it holds bool.
XP_DETAIL_FORMS(bincount, (detail::IndexSource X, detail::Operand W),
                (const X& x, const W& weights), (, const BincountOptions& options = {}), W,
                detail::bincount_op<typename detail::WeightedBinsType<X, W>::type, W>(x, weights,
                                                                                      options))

}  // namespace xp

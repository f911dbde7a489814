#pragma once

// bincount, which counts how often each integer occurs or sums a weight for each.

#include <cstdint>
#include <type_traits>

#include "xp/index_plan.hpp"
#include "xp/out.hpp"

namespace xp {
namespace detail {

struct NoWeights {};

template <class X, class W>
auto bincount_op(const X& x, const W& weights, const BincountOptions& options) {
  static_assert(has_rank<X>(1), "xp::bincount: `x` must have rank 1");
  static_assert(holds<X>(is_integer), "xp::bincount: `x` must hold integers");
  static_assert(has_rank<W>(1), "xp::bincount: `weights` must have rank 1");
  static_assert(holds<W>(is_numeric), "xp::bincount: `weights` must not be bool");
  static_assert(same_space<X, W>(), "xp::bincount: `weights` must be in the memory space of `x`");
  return [&](Destination to) {
    if constexpr (Operand<W>) {
      const Array erased = borrow(weights);
      return detail::bincount(borrow_index(x), &erased, options, to);
    } else {
      return detail::bincount(borrow_index(x), nullptr, options, to);
    }
  };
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

}  // namespace detail

/// Returns how often each value occurs in `x`, as int64, in max(x) + 1 bins or `.minlength` if that
/// is more. `x` holds integers and has rank 1, or is an IndexPlan. An Array gives an Array; a View
/// or a plan gives a View. Throws a ValueError for a negative `.minlength` and, in the default
/// index mode, for a negative value. Fences to find the number of bins, unless `x` is a plan.
template <detail::IndexSource X>
auto bincount(const X& x, const BincountOptions& options = {}) {
  return detail::produce<detail::Counts<X>>(detail::bincount_op(x, detail::NoWeights{}, options));
}

/// Counts into `y`, whose length fixes the number of bins. Throws an IndexError for a value that
/// has no bin, and a ShapeError if `y` is shorter than `.minlength`.
template <detail::IndexSource X, class Y>
Y bincount(const X& x, const Out<Y>& y, const BincountOptions& options = {}) {
  using Expected = std::conditional_t<detail::Operand<X>, detail::Counts<X>, Array>;
  return detail::produce_into<Expected>(y, detail::bincount_op(x, detail::NoWeights{}, options));
}

/// Returns the sum of the `weights` of each value, in their dtype and in the same bins as the
/// counts. Floats accumulate in double. Throws a ShapeError unless `weights` has the shape of `x`,
/// and a TypeError if it holds bool.
template <detail::IndexSource X, detail::Operand W>
auto bincount(const X& x, const W& weights, const BincountOptions& options = {}) {
  return detail::produce<typename detail::WeightedBinsType<X, W>::type>(
      detail::bincount_op(x, weights, options));
}

template <detail::IndexSource X, detail::Operand W, class Y>
Y bincount(const X& x, const W& weights, const Out<Y>& y, const BincountOptions& options = {}) {
  return detail::produce_into<W>(y, detail::bincount_op(x, weights, options));
}

template <detail::ExecutionSpace Exec, detail::IndexSource X>
auto bincount(const Exec& exec, const X& x, const BincountOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  using Main = std::conditional_t<detail::Operand<X>, X, detail::FreshView<int, 1, Exec>>;
  return detail::produce<detail::Counts<Main>>(
      detail::bincount_op(x, detail::NoWeights{}, options));
}

template <detail::ExecutionSpace Exec, detail::IndexSource X, class Y>
Y bincount(const Exec& exec, const X& x, const Out<Y>& y, const BincountOptions& options = {}) {
  const auto frame = detail::run_on<X>(exec);
  return xp::bincount(x, y, options);
}

template <detail::ExecutionSpace Exec, detail::IndexSource X, detail::Operand W>
auto bincount(const Exec& exec, const X& x, const W& weights, const BincountOptions& options = {}) {
  const auto frame = detail::run_on<W>(exec);
  return xp::bincount(x, weights, options);
}

template <detail::ExecutionSpace Exec, detail::IndexSource X, detail::Operand W, class Y>
Y bincount(const Exec& exec, const X& x, const W& weights, const Out<Y>& y,
           const BincountOptions& options = {}) {
  const auto frame = detail::run_on<W>(exec);
  return xp::bincount(x, weights, y, options);
}

}  // namespace xp

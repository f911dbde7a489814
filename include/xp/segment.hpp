#pragma once

#include <cstdint>
#include <type_traits>

#include "xp/index_plan.hpp"
#include "xp/out.hpp"

namespace xp {
namespace detail {

template <Segment Kind>
struct SegmentFunction {
  using Options = std::conditional_t<Kind == Segment::softmax, SegmentSoftmaxOptions, IndexOptions>;

  template <Operand X, IndexSource I>
  auto operator()(const X& data, const I& ids, Int num_segments,
                  const Options& options = {}) const {
    return produce<ResultLike<X, I>>(op(data, ids, num_segments, options));
  }

  template <Operand X, IndexSource I, class Y>
  Y operator()(const X& data, const I& ids, Int num_segments, const Out<Y>& y,
               const Options& options = {}) const {
    return produce_into<X>(y, op(data, ids, num_segments, options));
  }

  template <Operand X>
  auto operator()(const X& data, const IndexPlan& plan, const Options& options = {}) const {
    return (*this)(data, plan, plan.extent(), options);
  }

  template <Operand X, class Y>
  Y operator()(const X& data, const IndexPlan& plan, const Out<Y>& y,
               const Options& options = {}) const {
    return (*this)(data, plan, plan.extent(), y, options);
  }

  template <ExecutionSpace Exec, Operand X, IndexSource I>
  auto operator()(const Exec& exec, const X& data, const I& ids, Int num_segments,
                  const Options& options = {}) const {
    const auto frame = run_on<X>(exec);
    return (*this)(data, ids, num_segments, options);
  }

  template <ExecutionSpace Exec, Operand X, IndexSource I, class Y>
  Y operator()(const Exec& exec, const X& data, const I& ids, Int num_segments, const Out<Y>& y,
               const Options& options = {}) const {
    const auto frame = run_on<X>(exec);
    return (*this)(data, ids, num_segments, y, options);
  }

  template <ExecutionSpace Exec, Operand X>
  auto operator()(const Exec& exec, const X& data, const IndexPlan& plan,
                  const Options& options = {}) const {
    return (*this)(exec, data, plan, plan.extent(), options);
  }

  template <ExecutionSpace Exec, Operand X, class Y>
  Y operator()(const Exec& exec, const X& data, const IndexPlan& plan, const Out<Y>& y,
               const Options& options = {}) const {
    return (*this)(exec, data, plan, plan.extent(), y, options);
  }

  template <class X, class I>
  static auto op(const X& data, const I& ids, std::int64_t num_segments, const Options& options) {
    static_assert(has_axes<X>(), "xp::segment_*: `data` must have rank 1 or more");
    static_assert(Kind != Segment::max || holds<X>(is_ordered),
                  "xp::segment_max: `data` must not be complex");
    static_assert(Kind == Segment::sum || Kind == Segment::max || holds<X>(is_float),
                  "xp::segment_mean, segment_softmax: `data` must hold float or double");
    static_assert(has_rank<I>(1), "xp::segment_*: `ids` must have rank 1");
    static_assert(holds<I>(is_integer), "xp::segment_*: `ids` must hold integers");
    static_assert(same_space<X, I>(), "xp::segment_*: `ids` must be in the memory space of `data`");
    return [&, num_segments](Destination to) {
      if constexpr (Kind == Segment::softmax) {
        return segment_softmax_with(borrow(data), borrow_index(ids), num_segments, options, to);
      } else {
        return segment(Kind, borrow(data), borrow_index(ids), num_segments, options, to);
      }
    };
  }
};

}  // namespace detail

/// `segment_sum([exec,] data, ids, num_segments[, out][, options])`: row s of the result is the sum
/// of the rows of `data` whose id is s, or 0 if there are none. The ids need not be sorted. An
/// IndexPlan may stand for both `ids` and `num_segments`.
inline constexpr detail::SegmentFunction<detail::Segment::sum> segment_sum{};

/// As segment_sum, with the maximum. An empty segment gives -inf, or an integer dtype's lowest
/// value.
inline constexpr detail::SegmentFunction<detail::Segment::max> segment_max{};

/// As segment_sum, with the mean. An empty segment gives 0.
inline constexpr detail::SegmentFunction<detail::Segment::mean> segment_mean{};

/// The softmax over each segment's rows, column by column, in the shape of `data`. Padding gives 0.
/// Its options are SegmentSoftmaxOptions.
inline constexpr detail::SegmentFunction<detail::Segment::softmax> segment_softmax{};

}  // namespace xp

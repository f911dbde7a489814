#pragma once

// The segment functions, which combine the rows of `data` that share an id. The result has the
// dtype of `data`, and is a View unless `data` or `ids` is an Array. Checking the ids fences; an
// IndexPlan or Indices::unchecked avoids that.
//
// Each throws an IndexError for an id out of range, a ValueError for a negative `num_segments`, a
// TypeError unless the ids are integers, and a ShapeError unless there is one id for each row.

#include <cstdint>
#include <type_traits>

#include "xp/detail/call_forms.hpp"
#include "xp/index_plan.hpp"

namespace xp {
namespace detail {

template <Segment Kind>
struct SegmentFunction {
  using Options = std::conditional_t<Kind == Segment::softmax, SegmentSoftmaxOptions, IndexOptions>;

  XP_DETAIL_FORMS_AS(const, operator(), (Operand X, IndexSource I),
                     (const X& data, const I& ids, Int num_segments),
                     (, const Options& options = {}), X, op(data, ids, num_segments, options))

  XP_DETAIL_FORMS_AS(const, operator(), (Operand X), (const X& data, const IndexPlan& plan),
                     (, const Options& options = {}), X,
                     op(data, plan, plan_extent(PlanAccess::state(plan)), options))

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
    return adapt<ResultLike<X, I>, X>([&, num_segments](Destination to) {
      if constexpr (Kind == Segment::softmax) {
        return segment_softmax_with(borrow(data), borrow_index(ids), num_segments, options, to);
      } else {
        return segment(Kind, borrow(data), borrow_index(ids), num_segments, options, to);
      }
    });
  }
};

}  // namespace detail

/// `segment_sum([exec,] data, ids, num_segments[, out][, options])` returns `num_segments` rows:
/// row s is the sum of the rows of `data` whose id is s, or 0 if there are none. The ids need not
/// be sorted. An IndexPlan may stand for `ids`, or for both `ids` and `num_segments`.
inline constexpr detail::SegmentFunction<detail::Segment::sum> segment_sum{};

/// segment_max takes the arguments of segment_sum, and returns each segment's maximum. An empty
/// segment gives -inf, or an integer dtype's lowest value. Complex `data` is a TypeError.
inline constexpr detail::SegmentFunction<detail::Segment::max> segment_max{};

/// segment_mean takes the arguments of segment_sum, and returns each segment's mean, summed in
/// double. An empty segment gives 0. Throws a TypeError unless `data` holds float or double.
inline constexpr detail::SegmentFunction<detail::Segment::mean> segment_mean{};

/// segment_softmax takes the arguments of segment_sum, but its options are SegmentSoftmaxOptions.
/// It returns the softmax over each segment's rows, column by column, in the shape of `data`.
/// Padding gives 0. Throws a TypeError unless `data` holds float or double, and a ShapeError for a
/// scale, weights or denominator of the wrong shape.
inline constexpr detail::SegmentFunction<detail::Segment::softmax> segment_softmax{};

}  // namespace xp

#pragma once

// IndexPlan, which lets many gathers, scatters and segment functions share one check of their
// indices.

#include <cstdint>
#include <memory>

#include "xp/scope.hpp"

namespace xp {
namespace detail {
struct PlanAccess;
}

/// Holds rank-1 indices into an axis of a known extent, checked once for many calls. A plan stands
/// for its indices in take, bincount, add_at and its kin, and the segment functions, and those
/// calls never fence. It holds its own copy of the indices, so later changes to them do not reach
/// it. Copies of a plan share that state.
class IndexPlan {
 public:
  /// Makes a plan of no indices, into an axis of extent 0.
  IndexPlan() = default;

  /// Checks the rank-1 integer `indices` against `extent` in the mode `options.indices`, which
  /// fences. With `options.deterministic`, every sum through the plan is deterministic. Throws an
  /// IndexError for an index out of range, and a ValueError for a negative `extent`. It checks in
  /// the `unchecked` mode too, where a negative index is a ValueError.
  template <detail::Operand I>
  IndexPlan(const I& indices, Int extent, const IndexOptions& options = {})
      : state_(build(indices, extent, options)) {}

  template <detail::ExecutionSpace Exec, detail::Operand I>
  IndexPlan(const Exec& exec, const I& indices, Int extent, const IndexOptions& options = {}) {
    const auto frame = detail::run_on<I>(exec);
    state_ = build(indices, extent, options);
  }

  /// Returns the number of indices.
  std::int64_t size() const { return detail::plan_operand(state_.get()).array.size(); }
  /// Returns the extent of the axis that the indices point into.
  std::int64_t extent() const {
    return detail::fixed_size("xp::IndexPlan::extent", detail::plan_extent(state_.get()));
  }

 private:
  friend struct detail::PlanAccess;

  template <class I>
  static std::shared_ptr<const detail::PlanState> build(const I& indices, Int extent,
                                                        const IndexOptions& options) {
    static_assert(detail::has_rank<I>(1), "xp::IndexPlan: `indices` must have rank 1");
    static_assert(detail::holds<I>(detail::is_integer),
                  "xp::IndexPlan: `indices` must hold integers");
    return detail::make_plan(detail::borrow(indices), extent, options);
  }

  std::shared_ptr<const detail::PlanState> state_;
};

namespace detail {

struct PlanAccess {
  static const PlanState* state(const IndexPlan& plan) { return plan.state_.get(); }
  static IndexPlan make(const std::shared_ptr<const PlanState>& state) {
    IndexPlan plan;
    plan.state_ = state;
    return plan;
  }
};

inline IndexOperand borrow_index(const IndexPlan& plan) {
  return plan_operand(PlanAccess::state(plan));
}

template <Operand I>
IndexOperand borrow_index(const I& indices) {
  return {borrow(indices)};
}

}  // namespace detail
}  // namespace xp

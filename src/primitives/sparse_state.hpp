#pragma once

#include <mutex>

#include "primitives/operands.hpp"
#include "xp/sparse_plan.hpp"

namespace xp::detail {

/// What a SparsePlan knows.
struct SparseState {
  struct Transpose {
    std::shared_ptr<const SparseState> graph;
    Array order;
  };

  static const SparseState& of(const SparsePlan& plan) { return *plan.state_; }
  static SparsePlan as_plan(std::shared_ptr<const SparseState> state) {
    return SparsePlan(std::move(state));
  }

  const Transpose& transpose() const;

  Array offsets;
  Array columns;
  int64_t num_columns = 0;
  /// Set if `num_columns` is only a guess: the fewest rows that an operand may have.
  std::optional<int64_t> columns_used;

  mutable std::once_flag transposed;
  mutable Transpose cached;
};

}  // namespace xp::detail

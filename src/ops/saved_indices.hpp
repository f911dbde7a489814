#pragma once

#include "ops/composition.hpp"
#include "ops/indices.hpp"

namespace xp::detail {

/// A call's indices, for its gradient: that of a gather is a scatter, and the reverse.
class SavedIndices {
 public:
  SavedIndices(Step& step, const IndexOperand& indices, const IndexOptions& options);

  Array gather(const Array& table, int axis = 0) const;
  void add_to(const Array& table, const Array& values, int axis = 0) const;
  /// Of the rows of `values`, into `extent` rows.
  Array sums(const Array& values, int64_t extent) const;

 private:
  Array indices_;
  std::shared_ptr<const PlanState> plan_;
  IndexOptions options_;
};

/// The rule of `y`, the maximum or minimum of the rows of `values` that each slot gets. Input 0 is
/// `values`, and input 1 is `initial`, which competes too unless it is null.
Rule extreme_rule(Step& step, const SavedIndices& indices, const Array& values,
                  const Array* initial, const Array& y);

}  // namespace xp::detail

#pragma once

#include <memory>
#include <optional>

#include "ops/operands.hpp"

namespace xp::detail {

/// What an IndexPlan knows.
struct PlanState : std::enable_shared_from_this<PlanState> {
  /// In [0, extent), or -1 for padding.
  Array resolved;
  int64_t extent = 0;
  Indices mode = Indices::wrap;
  bool deterministic = false;
  /// Of the indices as they were given.
  IndexSummary summary;
  /// Kept where deterministic sums on a device need it.
  std::optional<kernels::SortedIndex> sorted;
  /// Kept for ascending indices, as CRS offsets.
  std::optional<Array> offsets;
};

/// The indices of one call, with the words for their errors.
class Indexer {
 public:
  /// They point into `axis` of the argument `target`, or with a null `target` into a bare extent.
  Indexer(const Call& call, const char* argument, const IndexOperand& indices,
          const IndexOptions& options, const char* target, int axis, int64_t extent);

  const Array& indices() const { return indices_; }
  const PlanState* plan() const { return plan_; }
  IndexRule rule() const { return rule_; }
  bool ascending() const { return ascending_; }

  /// For bins, which do not count from the end.
  void refuse_negatives();
  /// Copies the indices if writing `written` could change them.
  void keep_apart_from(const Array& written);
  /// Checks them now, unless that is done or waived, so that no later kernel needs to.
  void verify();
  /// The same, from a summary that the caller has.
  void verify(const IndexSummary& summary);

  /// `spread` is indices() in the shape of `dense`. All throw an IndexError at a bad index.
  void gather(const Array& dense, const Array& table, const Array& spread);
  void scatter(Combine kind, const Array& table, const Array& spread, const Array& dense);

  /// The same for rank-1 indices, along the axis.
  void gather(const Array& dense, const Array& table) {
    gather(dense, table, along_axis(indices_, dense.shape(), axis_));
  }
  void scatter(Combine kind, const Array& table, const Array& dense) {
    scatter(kind, table, along_axis(indices_, dense.shape(), axis_), dense);
  }

 private:
  kernels::IndexedAccess access(const Array& table, const Array& spread, const Array& dense) const;
  [[noreturn]] void throw_bad_index() const;

  const Call& call_;
  const char* argument_;
  const char* target_;
  Array indices_;
  const PlanState* plan_;
  int axis_;
  IndexRule rule_;
  bool verified_;
  bool ascending_;
  bool deterministic_;
};

}  // namespace xp::detail

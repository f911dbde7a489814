#pragma once

// What the primitives that take indices share: their options, plans, checks and errors.

#include <memory>
#include <optional>

#include "core/primitive.hpp"
#include "primitives/operands.hpp"

namespace xp::detail {

/// What an IndexPlan knows.
struct PlanState : std::enable_shared_from_this<PlanState> {
  /// Each index is in [0, extent), or is -1 for padding.
  Array resolved;
  int64_t extent = 0;
  Indices mode = Indices::wrap;
  bool deterministic = false;
  /// This describes the indices as they were given.
  IndexSummary summary;
  /// This is kept where deterministic sums on a device need it.
  std::optional<kernels::SortedIndex> sorted;
  /// Ascending indices are also kept as CRS offsets.
  std::optional<Array> offsets;
};

/// Returns the plan of valid indices that are known never to fall, without a look at them.
std::shared_ptr<const PlanState> plan_of_rows(const Array& rows, int64_t extent);

/// How a primitive reads its operand of indices. The gradient of a gather is a scatter and the
/// reverse, so a rule passes this on unchanged.
struct Indexing {
  Indexing(const IndexOptions& given = {}) : options(given) {}
  Indexing(const IndexOperand& indices, const IndexOptions& given);

  /// Adds the attributes that give the same results without the plan.
  Attributes appended_to(Attributes attributes) const;
  /// Adds the indices, which are the operand at this position, to what a rule saves.
  Saves saving(int position, Saves saves = {}) const {
    OperandSet& set = plan ? saves.permanent : saves.operands;
    set = set.with(position);
    return saves;
  }
  IndexOperand operand(const Array& indices) const { return {indices, plan.get()}; }

  IndexOptions options;
  /// The plan that the indices belong to, if any, spares a check and may choose a faster kernel.
  std::shared_ptr<const PlanState> plan;
};

/// The indices of one call, with the words for their errors.
class Indexer {
 public:
  /// They point into `axis` of the argument `target`, or with a null `target` into a bare extent.
  Indexer(const Call& call, const char* argument, const Array& indices, const Indexing& indexing,
          const char* target, int axis, int64_t extent);

  const Array& indices() const { return indices_; }
  const PlanState* plan() const { return plan_; }
  IndexRule rule() const { return rule_; }
  bool ascending() const { return ascending_; }

  /// Bins do not count from the end, so a negative one is an error.
  void refuse_negatives();
  /// Copies the indices if writing `written` could change them.
  void keep_apart_from(const Array& written);
  /// Does that too, but first checks them if `written` overlaps them or one of `inputs`, which
  /// may be null. A bad index then leaves every input as it was.
  void protect_from(const Array& written, std::initializer_list<const Array*> inputs);
  /// Checks them now, unless that is done or waived, so that no later kernel needs to.
  void verify();
  /// Checks them from a summary that the caller has.
  void verify(const IndexSummary& summary);

  /// `spread` is indices() in the shape of `dense`. All throw an IndexError at a bad index.
  void gather(const Array& dense, const Array& table, const Array& spread);
  void scatter(Combine kind, const Array& table, const Array& spread, const Array& dense);

  /// These lay indices of rank 1 along the axis.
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

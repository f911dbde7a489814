#include "primitives/indices.hpp"

#include <algorithm>
#include <memory>

#include "kernels/shared/index_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/subscripts.hpp"

namespace xp::detail {
namespace {

Negative negative_in(Indices mode) {
  if (mode == Indices::wrap) return Negative::wraps;
  return mode == Indices::skip_negative ? Negative::skipped : Negative::refused;
}

const PlanState& or_empty(const PlanState* plan) {
  static const auto* const empty = [] {
    auto state = std::make_shared<PlanState>();
    state->resolved = ArrayAccess::make({nullptr, int32, Space::shared, false, {0}, {1}});
    return new std::shared_ptr<const PlanState>(std::move(state));
  }();
  return plan != nullptr ? *plan : **empty;
}

// A program checks each set of indices once in any case, so this only keeps the mode.
std::shared_ptr<const PlanState> captured_plan(const Call& call, const Array& indices,
                                               int64_t extent, const IndexOptions& options) {
  require_integers(call, "indices", indices);
  auto plan = std::make_shared<PlanState>();
  plan->resolved = options.indices == Indices::wrap
                       ? apply(call, primitives::ResolveIndices{extent, 0}, {&indices})
                       : dense_copy(indices, indices.dtype());
  plan->extent = extent;
  plan->mode = options.indices;
  plan->deterministic = options.deterministic;
  return plan;
}

}  // namespace

std::shared_ptr<const PlanState> plan_of_rows(const Array& rows, int64_t extent) {
  auto plan = std::make_shared<PlanState>();
  plan->resolved = rows;
  plan->extent = extent;
  if (!is_placeholder(rows) && rows.size() > 0) plan->summary = {0, plan->extent - 1, true};
  return plan;
}

Indexing::Indexing(const IndexOperand& indices, const IndexOptions& given)
    : options(given), plan(indices.plan != nullptr ? indices.plan->shared_from_this() : nullptr) {}

Attributes Indexing::appended_to(Attributes attributes) const {
  constexpr const char* modes[] = {"wrap", "skip_negative", "unchecked"};
  // A plan has resolved every negative index but its padding.
  attributes.emplace_back("indices",
                          modes[static_cast<int>(plan ? Indices::skip_negative : options.indices)]);
  attributes.emplace_back("deterministic", options.deterministic || (plan && plan->deterministic));
  return attributes;
}

Indexer::Indexer(const Call& call, const char* argument, const Array& indices,
                 const Indexing& indexing, const char* target, int axis, int64_t extent)
    : call_(call),
      argument_(argument),
      target_(target),
      indices_(indices),
      plan_(indexing.plan.get()),
      axis_(axis),
      rule_{extent, plan_ != nullptr ? Negative::skipped : negative_in(indexing.options.indices)},
      verified_(plan_ != nullptr || indexing.options.indices == Indices::unchecked),
      ascending_(plan_ != nullptr && plan_->summary.ascends()),
      deterministic_(indexing.options.deterministic || (plan_ != nullptr && plan_->deterministic)) {
  require_integers(call, argument, indices_);
  if (plan_ == nullptr) return;
  if (target != nullptr && plan_->extent != extent) {
    fail<ShapeError>(call.name(), "the plan is for an extent of ", plan_->extent, ", but axis ",
                     axis, " of ", target, " has extent ", extent);
  }
  if (plan_->offsets) note_use(call, *plan_->offsets);
  if (plan_->sorted) {
    note_use(call, plan_->sorted->targets);
    note_use(call, plan_->sorted->positions);
  }
}

void Indexer::refuse_negatives() {
  if (rule_.negative == Negative::wraps) rule_.negative = Negative::refused;
  if (plan_ == nullptr) return;
  if (plan_->mode == Indices::wrap && plan_->summary.lowest < 0) {
    fail<ValueError>(call_.name(), argument_, " is a plan that holds the negative value ",
                     plan_->summary.lowest);
  }
  if (plan_->summary.highest >= rule_.extent) throw_bad_index();
}

void Indexer::keep_apart_from(const Array& written) {
  if (may_overlap(indices_, written)) indices_ = copy_of(call_, indices_, indices_.dtype());
}

void Indexer::protect_from(const Array& written, std::initializer_list<const Array*> inputs) {
  const auto overlaps = [&](const Array* input) {
    return input != nullptr && may_overlap(*input, written);
  };
  if (!overlaps(&indices_) && std::ranges::none_of(inputs, overlaps)) return;
  verify();
  keep_apart_from(written);
}

void Indexer::verify() {
  if (!verified_) verify(kernels::summarize(call_, indices_));
}

void Indexer::verify(const IndexSummary& summary) {
  if (!summary.obeys(rule_)) throw_bad_index();
  verified_ = true;
  ascending_ = indices_.ndim() == 1 && summary.ascends();
}

kernels::IndexedAccess Indexer::access(const Array& table, const Array& spread,
                                       const Array& dense) const {
  return {table,
          spread,
          dense,
          axis_,
          rule_,
          verified_,
          ascending_ && spread.strides()[axis_] != 0,
          deterministic_,
          plan_ != nullptr && plan_->sorted ? &*plan_->sorted : nullptr};
}

void Indexer::gather(const Array& dense, const Array& table, const Array& spread) {
  if (dense.size() == 0) return verify();  // an index is wrong even if it selects nothing
  if (!kernels::gather(call_, access(table, spread, dense))) throw_bad_index();
  verified_ = true;
}

void Indexer::scatter(Combine kind, const Array& table, const Array& spread, const Array& dense) {
  if (dense.size() == 0) return verify();
  if (!kernels::scatter(call_, kind, access(table, spread, dense))) throw_bad_index();
  verified_ = true;
}

void Indexer::throw_bad_index() const {
  const Array given = on_host(call_, without_repeats(indices_));
  const auto index_at = [&](int64_t position) {
    return visit_real(given.dtype(),
                      [&]<class T>(T) { return widen_index(data_of<T>(given)[position]); });
  };
  int64_t position = 0;
  while (position + 1 < given.size() && rule_.accepts(index_at(position))) ++position;
  const std::string entry = join(
      {argument_, subscript(given.shape(), position), " = ",
       ScalarAccess::load(given.dtype(), bytes_of(given) + position * itemsize(given.dtype()))});
  if (rule_.negative == Negative::refused && index_at(position) < 0)
    fail<ValueError>(call_.name(), entry, " is negative");
  if (target_ == nullptr)
    fail<IndexError>(call_.name(), entry, " is out of range for an extent of ", rule_.extent);
  fail<IndexError>(call_.name(), entry, " is out of range for axis ", axis_, " of ", target_,
                   ", of extent ", rule_.extent);
}

std::shared_ptr<const PlanState> make_plan(const Array& indices, int64_t extent,
                                           const IndexOptions& options) {
  const Call call("xp::IndexPlan", {{"indices", &indices}});
  require_rank(call, "indices", indices, 1);
  if (Extent(extent).is_negative())
    fail<ValueError>(call.name(), "extent = ", extent, " is negative");
  if (is_placeholder(indices) || is_size_code(extent))
    return captured_plan(call, indices, extent, options);
  const CaptureSwitch paused(nullptr);
  Indexer indexer(call, "indices", indices, options, nullptr, 0, extent);

  // Checked even in the unchecked mode: the summary is needed anyway, and it is paid once.
  auto plan = std::make_shared<PlanState>();
  plan->summary = kernels::summarize(call, indices);
  indexer.verify(plan->summary);
  plan->resolved = kernels::resolve_indices(call, indices, indexer.rule());
  plan->extent = extent;
  plan->mode = options.indices;
  plan->deterministic = options.deterministic;
  if (plan->summary.ascends()) {
    if (extent <= indices.size())
      plan->offsets = kernels::offsets_of_segments(call, plan->resolved, extent);
  } else if (options.deterministic && call.uses_device_kernels()) {
    plan->sorted = kernels::sort_indices(call, plan->resolved, extent);
  }
  return plan;
}

IndexOperand plan_operand(const PlanState* plan) {
  return {or_empty(plan).resolved, &or_empty(plan)};
}

const Array& plan_indices(const PlanState* plan) { return or_empty(plan).resolved; }

int64_t plan_extent(const PlanState* plan) { return or_empty(plan).extent; }

}  // namespace xp::detail

#include "program/frame.hpp"

#include <algorithm>
#include <utility>

#include "core/runtime.hpp"
#include "kernels/shared/index_tools.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/subscripts.hpp"
#include "program/deferred_checks.hpp"
#include "program/operations.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

bool may_overwrite(const Operation& operation, const Array& first, const Shape& shape) {
  const bool can = operation.primitive->traits().update != Update::none ||
                   operation.as<primitives::Map>() != nullptr ||
                   operation.as<primitives::Scatter>() != nullptr;
  return can && first.dtype() == operation.type.dtype && first.shape() == shape &&
         is_donatable(first) && is_dense(first);
}

}  // namespace

Array Constants::get(const Call& call, ValueId value) const {
  if (call.space() == Space::host || is_capturing()) return *graph_[value].constant;
  std::call_once(uploaded_, [&] {
    on_device_.resize(graph_.operations.size());
    for (ValueId each = 0; each < graph_.size(); ++each) {
      const std::optional<Array>& constant = graph_[each].constant;
      if (!constant) continue;
      on_device_[each] = call.allocate(constant->shape(), constant->dtype());
      copy_across(call, on_device_[each], *constant);
    }
    // The next user may be on another instance.
    runtime::fence(call.instance());
  });
  note_use(call, on_device_[value]);
  return read_only(on_device_[value]);
}

std::optional<IndexUse> index_use(const Graph& graph, const Operation& operation) {
  using namespace primitives;
  const auto rule = [](const Indexing& indexing) {
    return indexing.options.indices == Indices::wrap ? Negative::wraps : Negative::skipped;
  };
  const auto first_extent = [&](int axis) {
    return extent_of(graph[operation.operands[0]].type.shape, axis);
  };
  const auto along = [&](const Indexing& indexing, int axis) {
    return IndexUse{1, first_extent(axis), rule(indexing), axis};
  };
  if (const auto* p = operation.as<Gather>()) return along(p->indexing, p->axis);
  if (const auto* p = operation.as<GatherAlong>()) return along(p->indexing, p->axis);
  if (const auto* p = operation.as<ScatterAlong>()) return along(p->indexing, p->axis);
  if (const auto* p = operation.as<Scatter>()) return along(p->indexing, 0);
  if (const auto* p = operation.as<BySegment>())
    return IndexUse{1, p->segments, rule(p->indexing), 0};
  if (const auto* p = operation.as<ResolveIndices>())
    return IndexUse{0, p->extent, Negative::wraps, p->axis};
  if (const auto* p = operation.as<Bincount>(); p != nullptr && p->bins) {
    return IndexUse{0, *p->bins,
                    rule(p->indexing) == Negative::wraps ? Negative::refused : Negative::skipped,
                    0};
  }
  if (operation.as<PutRows>() != nullptr) return IndexUse{2, first_extent(0), Negative::refused, 0};
  return std::nullopt;
}

Frame::Frame(const Call& call, const Graph& graph, const Constants& constants,
             const std::vector<Array>& inputs, Extent::Values sizes)
    : call_(call),
      graph_(graph),
      constants_(constants),
      values_(graph.operations.size()),
      sizes_(std::move(sizes)) {
  std::ranges::copy(inputs, values_.begin());
}

const Array& Frame::operator[](ValueId value) {
  if (!values_[value]) values_[value] = constants_.get(call_, value);
  return *values_[value];
}

Extent Frame::resolved(Extent size) {
  if (!size.is_symbolic()) return size;
  const auto known = std::ranges::find(formulas_, size, &std::pair<Extent, Extent>::first);
  if (known != formulas_.end()) return known->second;
  return formulas_.emplace_back(size, size.with(sizes_)).second;
}

Shape Frame::resolved(Shape shape) {
  for (int axis = 0; axis < shape.size(); ++axis)
    shape = with_extent(shape, axis, resolved(extent_of(shape, axis)));
  return shape;
}

void Frame::evaluate(ValueId value, bool spent) {
  const Operation& operation = graph_[value];
  std::vector<const Array*> operands;
  operands.reserve(operation.operands.size());
  for (const ValueId operand : operation.operands) operands.push_back(&(*this)[operand]);
  if (operation.as<Detach>() != nullptr) return set(value, operands[0]->detach());

  const std::shared_ptr<const PlanState> plan = checked_without_waiting(operation);
  if (plan) {
    if (operation.as<primitives::ResolveIndices>() != nullptr)
      return set(value, cast_to(plan->resolved, int64));
    operands[index_use(graph_, operation)->operand] = &plan->resolved;
  }
  std::shared_ptr<const Primitive> primitive = operation.primitive;
  if (operation.has_symbolic_attributes || plan) {
    const Attributes attributes =
        with_sizes_changed(primitive->attributes(), [&](Extent size) { return resolved(size); });
    primitive = make_primitive(call_.name(), primitive->name(), attributes, operands, plan);
  }
  if (!operation.found_size.empty()) {
    set(value, apply_erased(call_, *primitive, operands, {}));
    sizes_.insert_or_assign(operation.found_size, extent_of(*values_[value], 0));
    return;
  }

  // A formula assumes that a symbolic bound of a slice has the sign that it seems to have.
  const Shape shape = resolved(operation.type.shape);
  const Shape found = primitive->infer(call_.name(), operands).shape;
  if (found != shape) {
    fail<ShapeError>(call_.name(), primitive->name(), "(",
                     describe(operation.primitive->attributes()), ") was captured with the shape ",
                     operation.type.shape, ", which is ", shape,
                     " here, but at these sizes it gives ", found);
  }
  if (const auto unchecked =
          defers_checks_ ? evaluated_without_waiting(call_, *primitive, operands) : std::nullopt) {
    if (unchecked->faults) fault_flag() |= cast_to(any(*unchecked->faults), int32);
    return set(value, unchecked->result);
  }
  const bool overwrites = spent && may_overwrite(operation, *operands[0], shape);
  set(value, apply_erased(call_, *primitive, operands,
                          overwrites ? in_place_of(*operands[0]) : Placing()));
}

// The k-th true entry is the first at which the running count passes k.
void Frame::select_together(const std::vector<ValueId>& values) {
  if (values.size() == 1 || !call_.uses_device_kernels()) {
    for (const ValueId value : values) evaluate(value, false);
    return;
  }
  std::vector<Array> counts;
  std::vector<Array> totals;
  for (const ValueId value : values) {
    const Array mask = cast_to((*this)[graph_[value].operands[0]], bool_);
    counts.push_back(cumulative_sum(mask, {.dtype = int64, .include_initial = true}));
    totals.push_back(counts.back()(slice(-1, {})));
  }
  const Array sizes = on_host(call_, concat(totals));
  for (std::size_t k = 0; k < values.size(); ++k) {
    const int64_t size = data_of<int64_t>(sizes)[k];
    set(values[k], searchsorted(counts[k](slice(1, {})), iota(call_, size), {.side = "right"}));
    sizes_.insert_or_assign(graph_[values[k]].found_size, size);
  }
}

std::vector<Array> Frame::compute(const std::vector<ValueId>& wanted) {
  const std::vector<bool> needed = needed_for(graph_, wanted);
  std::vector<int> uses(needed.size());
  for (const ValueId value : wanted) ++uses[value];
  for (ValueId value = 0; value < graph_.size(); ++value) {
    for (const ValueId operand : graph_[value].operands) uses[operand] += needed[value] ? 1 : 0;
  }
  for (ValueId value = graph_.inputs; value < graph_.size(); ++value) {
    if (!needed[value] || !graph_[value].primitive) continue;
    evaluate(value, false);
    for (const ValueId operand : graph_[value].operands) {
      if (--uses[operand] == 0 && operand >= graph_.inputs) release(operand);
    }
  }
  std::vector<Array> results;
  results.reserve(wanted.size());
  for (const ValueId value : wanted) results.push_back((*this)[value]);
  return results;
}

void Frame::defer_index_checks() { defers_checks_ = call_.uses_device_kernels(); }

const Array& Frame::fault_flag() {
  if (!fault_flag_) fault_flag_ = filled_with(call_, {}, int32, 0);
  return *fault_flag_;
}

bool Frame::has_noted_fault() { return fault_flag_ && fault_flag_->item<int32_t>() != 0; }

std::shared_ptr<const PlanState> Frame::checked_without_waiting(const Operation& operation) {
  const std::optional<IndexUse> use = defers_checks_ ? index_use(graph_, operation) : std::nullopt;
  if (!use) return nullptr;
  const ValueId value = operation.operands[use->operand];
  const IndexRule rule{resolved(use->extent).code(), use->negative};
  const Array& indices = (*this)[value];
  // An empty axis has no index that could stand in for a bad one.
  if (rule.extent <= 0 || indices.size() == 0) return nullptr;
  for (const CheckedIndices& known : checked_) {
    if (known.value == value && known.rule.extent == rule.extent &&
        known.rule.negative == rule.negative)
      return known.plan;
  }
  auto plan = std::make_shared<PlanState>();
  const Array distinct = without_repeats(indices);
  const Array safe = kernels::make_indices_safe(call_, reshape(distinct, {-1}), rule, fault_flag());
  plan->resolved = stretch_to(reshape(safe, distinct.shape()), indices.shape());
  plan->extent = rule.extent;
  if (rule.negative == Negative::skipped) plan->mode = Indices::skip_negative;
  plan->summary = {rule.negative == Negative::skipped ? -1 : 0, rule.extent - 1, false};
  return checked_.emplace_back(CheckedIndices{value, rule, std::move(plan)}).plan;
}

}  // namespace xp::detail::program

#include "program/plan.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "primitives/searching.hpp"
#include "program/deferred_checks.hpp"
#include "program/passes/channels.hpp"
#include "program/passes/rewriter.hpp"
#include "program/passes/simplify.hpp"

namespace xp::detail::program {
namespace {

// This bounds the entries of all regions' tables, and so the time and memory to plan a program.
constexpr int64_t table_budget = int64_t{1} << 25;

}  // namespace

Plan::Plan(const Graph& captured) {
  const Machine machine =
      Call(program_call, {}).uses_device_kernels() ? Machine::device : Machine::host;
  const PassScope scope;
  graph_ = with_channels_in_lanes(simplified(captured, Purpose::running));
  try {
    take_steps(partitioned(graph_));
    for (const Step& step : steps_) {
      if (step.region) step.region->code(machine);
    }
  } catch (const IndexError&) {
    // The error belongs to a run, which will meet it again.
    take_steps(call_by_call(graph_, "a constant index is out of range"));
  } catch (const ValueError&) {
    take_steps(call_by_call(graph_, too_many_rows));
  }
  find_last_uses();
}

void Plan::take_steps(Partition partition) {
  verdicts_ = std::move(partition.verdicts);
  steps_.clear();
  int64_t budget = table_budget;
  for (auto& step : partition.steps) {
    if (auto* outline = std::get_if<RegionOutline>(&step)) {
      RowGraph rows = rows_of_region(graph_, verdicts_, *outline, budget);
      steps_.push_back(
          {.region = std::make_unique<StreamedRegion>(std::move(*outline), std::move(rows))});
    } else {
      add_call(std::get<ValueId>(step));
    }
  }
}

void Plan::add_call(ValueId value) {
  if (graph_[value].as<primitives::TruePositions>() == nullptr) return steps_.push_back({value});
  const bool joins = !steps_.empty() && !steps_.back().selections.empty() &&
                     std::ranges::count(steps_.back().selections, graph_[value].operands[0]) == 0;
  (joins ? steps_.back() : steps_.emplace_back()).selections.push_back(value);
}

void Plan::find_last_uses() {
  std::vector<bool> is_used_later(graph_.operations.size());
  for (const ValueId output : graph_.outputs) is_used_later[output] = true;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    // A result that nothing reads from memory goes at once.
    std::vector<ValueId> values = step->region ? step->region->outline().results : step->calls();
    if (step->region) std::ranges::copy(step->region->operands(graph_), std::back_inserter(values));
    for (const ValueId call : step->calls())
      std::ranges::copy(graph_[call].operands, std::back_inserter(values));
    for (const ValueId value : values) {
      if (!is_used_later[value]) step->released.push_back(value);
      is_used_later[value] = true;
    }
  }
}

bool Plan::run_steps(Frame& frame) const {
  for (const Step& step : steps_) {
    if (step.region) {
      if (!step.region->run(frame)) return false;
    } else if (!step.selections.empty()) {
      frame.select_together(step.selections);
    } else {
      const std::vector<ValueId>& operands = graph_[step.value].operands;
      const bool is_spent = !operands.empty() && std::ranges::count(operands, operands[0]) == 1 &&
                            std::ranges::count(step.released, operands[0]) > 0;
      frame.evaluate(step.value, is_spent);
    }
    for (const ValueId value : step.released) frame.release(value);
  }
  return true;
}

std::vector<Array> Plan::run(const Call& call, const std::vector<Array>& inputs,
                             const Extent::Values& sizes) const {
  Frame frame(call, graph_, constants_, inputs, sizes);
  frame.defer_index_checks();
  bool is_valid = false;
  try {
    is_valid = run_steps(frame);
  } catch (const Error&) {
    // A bad index that a device has passed over may have caused this error.
    if (!frame.has_noted_fault()) throw;
  }
  if (!is_valid || frame.has_noted_fault())
    throw_noted_fault({call, graph_, constants_, inputs, sizes});
  std::vector<Array> results;
  results.reserve(graph_.outputs.size());
  for (const ValueId output : graph_.outputs) results.push_back(frame[output]);
  return results;
}

// A run knows only that some check has failed. To name the cause, this computes what each check
// reads, call by call, and nothing else, since the values on the edges might not fit in memory.
void Plan::throw_noted_fault(Frame frame) const {
  for (ValueId value = 0; value < graph_.size(); ++value) {
    const Operation& operation = graph_[value];
    if (!operation.found_size.empty() || may_defer_a_fault(operation)) frame.compute({value});
    const std::optional<IndexUse> use = index_use(graph_, operation);
    if (!use) continue;
    const Array indices = frame.compute({operation.operands[use->operand]}).front();
    const Indices mode =
        use->negative == Negative::skipped ? Indices::skip_negative : Indices::wrap;
    Indexer indexer(frame.call(), "indices", indices, IndexOptions{mode}, nullptr, use->axis,
                    frame.resolved(use->extent).code());
    if (use->negative == Negative::refused) indexer.refuse_negatives();
    indexer.verify();
  }
  fail<IndexError>(program_call, "an index that was computed from floats is out of range");
}

}  // namespace xp::detail::program

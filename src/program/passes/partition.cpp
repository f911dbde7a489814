#include "program/passes/partition.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "program/own_primitives.hpp"
#include "program/passes/staging.hpp"

namespace xp::detail::program {
namespace {

// Planning a row takes about a microsecond and 300 bytes.
constexpr int64_t most_planned_rows = 3'000'000;

class Partitioner : Staging {
 public:
  Partitioner(const Graph& whole, std::vector<Verdict> given)
      : Staging{whole, std::move(given), std::vector<Facts>(whole.operations.size())} {
    for (ValueId value = 0; value < graph.size(); ++value) {
      for (int k = 0; k < std::ssize(graph[value].operands); ++k)
        facts[value].takes_rows.push_back(takes_rows(graph, value, verdicts[value], k));
    }
  }

  // Returns nothing if the regions would have too many rows.
  std::optional<Partition> run() {
    choose_what_streams();
    assign_levels();
    keep_some_values(*this);
    std::map<int, std::vector<ValueId>> by_level;
    for (ValueId value = 0; value < graph.size(); ++value) {
      if (graph[value].primitive && facts[value].is_stored)
        by_level[facts[value].level].push_back(value);
    }
    for (const auto& [level, values] : by_level) {
      add_steps(level, values);
      if (rows_ > most_planned_rows) return std::nullopt;
    }
    return Partition{std::move(verdicts), std::move(steps_)};
  }

 private:
  bool is_view(ValueId value) const {
    return graph[value].primitive && graph[value].primitive->traits().is_view;
  }

  void choose_what_streams() {
    // This counts, up to two, the operations other than views that a value's region would hold.
    std::vector<int> work(facts.size());
    for (ValueId value = 0; value < graph.size(); ++value) {
      work[value] = is_view(value) ? 0 : 1;
      for_operands(value, [&](ValueId operand, bool is_inline) {
        work[value] = std::min(work[value] + (is_inline ? work[operand] : 0), 2);
      });
    }
    for (const ValueId output : graph.outputs) facts[output].is_stored = true;
    for (ValueId value = graph.size() - 1; value >= 0; --value) {
      const Operation& operation = graph[value];
      bool& is_stored = facts[value].is_stored;
      is_stored |= !has_rows(value);
      const bool is_free_view =
          operation.as<primitives::Broadcast>() != nullptr ||
          operation.as<primitives::Permute>() != nullptr ||
          (operation.as<primitives::Reshape>() != nullptr && !is_view(operation.operands[0]));
      if (streams(value) && is_stored && (is_free_view || work[value] < 2))
        verdicts[value] = {.reason = is_view(value) ? "it is a view of an array in memory"
                                                    : "it has nothing to be fused with"};
      for_operands(
          value, [&](ValueId operand, bool is_inline) { facts[operand].is_stored |= !is_inline; });
    }
  }

  void assign_levels() {
    std::map<std::string, ValueId> finders;
    for (ValueId value = 0; value < graph.size(); ++value) {
      const Operation& operation = graph[value];
      int& level = facts[value].level;
      for_operands(value, [&](ValueId operand, bool is_inline) {
        level = std::max(level, facts[operand].level + (streams(operand) && !is_inline ? 1 : 0));
      });
      if (!operation.found_size.empty()) finders.emplace(operation.found_size, value);
      if (!operation.has_symbolic_attributes || finders.empty()) continue;
      with_sizes_changed(operation.primitive->attributes(), [&](Extent size) {
        for (const std::string& name : size.names()) {
          if (finders.contains(name)) level = std::max(level, facts[finders.at(name)].level);
        }
        return size;
      });
    }
  }

  RegionOutline outline_for(int level, std::vector<ValueId> results) const {
    std::set<ValueId> members(results.begin(), results.end());
    for (std::vector<ValueId> open = results; !open.empty();) {
      const ValueId value = open.back();
      open.pop_back();
      for_operands(value, [&](ValueId operand, bool is_inline) {
        const bool is_in_memory = facts[operand].is_stored && facts[operand].level < level;
        if (is_inline && !is_in_memory && members.insert(operand).second) open.push_back(operand);
      });
    }
    RegionOutline outline{
        *verdicts[results[0]].length, {members.begin(), members.end()}, std::move(results)};
    // Element-wise work on one shape needs no rows to be transposed.
    const Shape& shape = graph[outline.results[0]].type.shape;
    outline.is_flat = std::ranges::all_of(outline.members, [&](ValueId value) {
      const auto fits = [&](ValueId operand) {
        return graph[operand].type.shape == shape ||
               size_of(program_call, graph[operand].type.shape) == 1;
      };
      return graph[value].primitive->traits().is_elementwise && graph[value].type.shape == shape &&
             std::ranges::all_of(graph[value].operands, fits);
    });
    if (outline.is_flat) outline.length = size_of(program_call, shape);
    return outline;
  }

  // The calls of a level need only earlier levels and each other, and its regions may need them.
  void add_steps(int level, const std::vector<ValueId>& values) {
    std::vector<std::vector<ValueId>> regions;
    for (const ValueId value : values) {
      if (!streams(value)) {
        steps_.emplace_back(value);
        continue;
      }
      const auto region = std::ranges::find_if(regions, [&](const std::vector<ValueId>& results) {
        return verdicts[results[0]].length == verdicts[value].length;
      });
      (region != regions.end() ? *region : regions.emplace_back()).push_back(value);
    }
    for (std::size_t k = 0; k < regions.size() && rows_ <= most_planned_rows; ++k) {
      RegionOutline outline = outline_for(level, std::move(regions[k]));
      for (const ValueId member : outline.members)
        rows_ += outline.is_flat ? 1 : verdicts[member].rows;
      steps_.emplace_back(std::move(outline));
    }
  }

  decltype(Partition::steps) steps_;
  int64_t rows_ = 0;
};

}  // namespace

Partition partitioned(const Graph& graph) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(graph.operations.size());
  for (ValueId value = 0; value < graph.size(); ++value)
    verdicts.push_back(verdict_on(graph, value));
  for (;;) {
    if (std::optional<Partition> partition = Partitioner(graph, verdicts).run())
      return std::move(*partition);
    const int64_t most = std::ranges::max(verdicts, {}, &Verdict::rows).rows;
    for (Verdict& verdict : verdicts) {
      if (verdict.rows > most / 2) verdict = {.reason = too_many_rows};
    }
  }
}

Partition call_by_call(const Graph& graph, const char* reason) {
  Partition partition{std::vector(graph.operations.size(), Verdict{.reason = reason}), {}};
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (graph[value].primitive) partition.steps.emplace_back(value);
  }
  return partition;
}

}  // namespace xp::detail::program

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
    for (const ValueId value : order_) {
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

  // A device waits for each size that depends on data, but only once for all that it finds at one
  // time. So sizes that need equally many others first are found together, at the latest level of
  // any.
  void assign_levels() {
    std::vector<int> sizes_before(facts.size());
    for (ValueId value = 0; value < graph.size(); ++value) {
      for_sources(value, [&](ValueId source) {
        sizes_before[value] =
            std::max(sizes_before[value], sizes_before[source] + (finds_size(source) ? 1 : 0));
      });
      if (finds_size(value)) finders_.emplace(graph[value].found_size, value);
      order_.push_back(value);
    }
    const auto round_of = [&](ValueId value) {
      return std::pair(sizes_before[value], finds_size(value));
    };
    std::ranges::stable_sort(order_, {}, round_of);
    for (auto first = order_.begin(); first != order_.end();) {
      const auto end =
          std::ranges::upper_bound(first, order_.end(), round_of(*first), {}, round_of);
      int latest = 0;
      for (auto value = first; value != end; ++value)
        latest = std::max(latest, assign_level(*value));
      for (; first != end; ++first) {
        if (finds_size(*first)) facts[*first].level = latest;
      }
    }
  }

  bool finds_size(ValueId value) const { return !graph[value].found_size.empty(); }

  // Visits the operands, and the operations that find the sizes in its attributes.
  void for_sources(ValueId value, FunctionRef<void(ValueId)> visit) const {
    const Operation& operation = graph[value];
    std::ranges::for_each(operation.operands, visit);
    if (!operation.has_symbolic_attributes || finders_.empty()) return;
    with_sizes_changed(operation.primitive->attributes(), [&](Extent size) {
      for (const std::string& name : size.names()) {
        if (finders_.contains(name)) visit(finders_.at(name));
      }
      return size;
    });
  }

  int assign_level(ValueId value) {
    int& level = facts[value].level;
    for_sources(value, [&](ValueId source) { level = std::max(level, facts[source].level); });
    const ValueId start = sum_continued_by(value);
    int position = 0;
    for_operands(value, [&](ValueId operand, bool is_inline) {
      const bool may_share_level = position++ == 0 && operand == start;
      if (streams(operand) && !is_inline && !may_share_level)
        level = std::max(level, facts[operand].level + 1);
    });
    if (start != no_value && facts[start].level == level && !takes_turn_after(start, value))
      ++level;
    return level;
  }

  // Returns the sum that a scatter starts from, if that ends a region along another axis.
  ValueId sum_continued_by(ValueId value) const {
    if (!verdicts[value].is_sink || verdicts[value].whole_operand != 0) return no_value;
    const ValueId start = graph[value].operands[0];
    return verdicts[start].is_sink && verdicts[start].length != verdicts[value].length ? start
                                                                                       : no_value;
  }

  // The gradients of several selections from one array are scattered into it one after another.
  // Their regions can share a level, and so their forward passes, if they run in that order. A
  // region that another already follows cannot be put later, which also rules out cycles.
  bool takes_turn_after(ValueId start, ValueId value) {
    Turn& later = turns_[{facts[value].level, verdicts[value].length->code()}];
    Turn& earlier = turns_[{facts[start].level, verdicts[start].length->code()}];
    if (later.is_followed && later.number <= earlier.number) return false;
    earlier.is_followed = true;
    later.number = std::max(later.number, earlier.number + 1);
    return true;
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
    for (std::vector<ValueId>& results : regions) std::ranges::sort(results);
    std::ranges::stable_sort(regions, {}, [&](const std::vector<ValueId>& results) {
      return turns_[{level, verdicts[results[0]].length->code()}].number;
    });
    for (std::size_t k = 0; k < regions.size() && rows_ <= most_planned_rows; ++k) {
      RegionOutline outline = outline_for(level, std::move(regions[k]));
      for (const ValueId member : outline.members)
        rows_ += outline.is_flat ? 1 : verdicts[member].rows;
      steps_.emplace_back(std::move(outline));
    }
  }

  struct Turn {
    int number = 0;
    bool is_followed = false;
  };

  // This lists the values with those that find sizes side by side, and each after its sources.
  std::vector<ValueId> order_;
  std::map<std::string, ValueId> finders_;
  // A region is known by its level and its length.
  std::map<std::pair<int, int64_t>, Turn> turns_;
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

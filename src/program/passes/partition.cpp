#include "program/passes/partition.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "primitives/products.hpp"
#include "program/own_primitives.hpp"
#include "program/passes/ties.hpp"

namespace xp::detail::program {
namespace {

// In a loop whose every turn needs a sum over the turn before, each region would go back to the
// start. So a value that several regions need is kept once the levels behind it weigh this much.
constexpr int most_recomputed_weight = 9;
// A level of work on edges that has no matrix product, such as a part of a softmax, weighs 1. That
// is where keeping a value would take the most memory, and would save the least time.
constexpr int heavy_level = 3;

// An operation's level counts the regions that must finish, one after another, before it can run.
// The results of one level along one axis make a region.
class Partitioner {
 public:
  explicit Partitioner(const Graph& graph) : graph_(graph), facts_(graph.operations.size()) {
    for (ValueId value = 0; value < graph.size(); ++value) {
      const Verdict& verdict = partition_.verdicts.emplace_back(verdict_on(graph, value));
      for (int k = 0; k < std::ssize(graph[value].operands); ++k)
        facts_[value].takes_rows.push_back(takes_rows(graph, value, verdict, k));
    }
  }

  Partition run() {
    choose_what_streams();
    assign_levels();
    keep_instead_of_recomputing();
    bound_recomputation();
    keep_what_may_tie();
    std::map<int, std::vector<ValueId>> by_level;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (graph_[value].primitive && facts_[value].is_stored)
        by_level[facts_[value].level].push_back(value);
    }
    for (const auto& [level, values] : by_level) add_steps(level, values);
    return std::move(partition_);
  }

 private:
  struct Facts {
    std::vector<bool> takes_rows;
    bool is_stored = false;
    int level = 0;
  };

  bool streams(ValueId value) const { return partition_.verdicts[value].length.has_value(); }
  bool has_rows(ValueId value) const {
    return streams(value) && !partition_.verdicts[value].is_sink;
  }
  bool is_view(ValueId value) const {
    return graph_[value].primitive && graph_[value].primitive->traits().is_view;
  }

  // Calls `visit(operand, is_inline)`, where an inline operand can be computed in the same region.
  template <class Visit>
  void for_operands(ValueId value, const Visit& visit) const {
    const std::vector<ValueId>& operands = graph_[value].operands;
    for (std::size_t k = 0; k < operands.size(); ++k)
      visit(operands[k], streams(value) && facts_[value].takes_rows[k] && has_rows(operands[k]));
  }

  void choose_what_streams() {
    // This counts, up to two, the operations other than views that a value's region would hold.
    std::vector<int> work(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      work[value] = is_view(value) ? 0 : 1;
      for_operands(value, [&](ValueId operand, bool is_inline) {
        work[value] = std::min(work[value] + (is_inline ? work[operand] : 0), 2);
      });
    }
    for (const ValueId output : graph_.outputs) facts_[output].is_stored = true;
    for (ValueId value = graph_.size() - 1; value >= 0; --value) {
      const Operation& operation = graph_[value];
      bool& is_stored = facts_[value].is_stored;
      is_stored |= !has_rows(value);
      const bool is_free_view =
          operation.as<primitives::Broadcast>() != nullptr ||
          operation.as<primitives::Permute>() != nullptr ||
          (operation.as<primitives::Reshape>() != nullptr && !is_view(operation.operands[0]));
      if (streams(value) && is_stored && (is_free_view || work[value] < 2))
        partition_.verdicts[value] = {.reason = is_view(value)
                                                    ? "it is a view of an array in memory"
                                                    : "it has nothing to be fused with"};
      for_operands(
          value, [&](ValueId operand, bool is_inline) { facts_[operand].is_stored |= !is_inline; });
    }
  }

  void assign_levels() {
    std::map<std::string, ValueId> finders;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const Operation& operation = graph_[value];
      int& level = facts_[value].level;
      for_operands(value, [&](ValueId operand, bool is_inline) {
        level = std::max(level, facts_[operand].level + (streams(operand) && !is_inline ? 1 : 0));
      });
      if (!operation.found_size.empty()) finders.emplace(operation.found_size, value);
      if (!operation.has_symbolic_attributes || finders.empty()) continue;
      with_sizes_changed(operation.primitive->attributes(), [&](Extent size) {
        for (const std::string& name : size.names()) {
          if (finders.contains(name)) level = std::max(level, facts_[finders.at(name)].level);
        }
        return size;
      });
    }
  }

  // Returns the first few levels of the regions that would compute each value. `decide` may store a
  // value once it has its own levels, before those reach its operands.
  template <class Decide>
  std::vector<std::set<int>> levels_of_use(const Decide& decide) {
    std::vector<std::set<int>> levels(facts_.size());
    for (ValueId value = graph_.size() - 1; value >= 0; --value) {
      decide(value, levels[value]);
      if (facts_[value].is_stored) levels[value] = {facts_[value].level};
      for_operands(value, [&](ValueId operand, bool is_inline) {
        for (const int level : levels[value]) {
          if (is_inline && levels[operand].size() < 2) levels[operand].insert(level);
        }
      });
    }
    return levels;
  }

  // Work on atoms starts from sums that are in memory anyway. Keeping the result of a product that
  // is no wider than those saves the product, and lets the sums go sooner.
  void keep_instead_of_recomputing() {
    std::vector<int64_t> widest_source(facts_.size());
    const auto width = [&](ValueId value) { return layout_of(graph_[value].type.shape)->width(); };
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (!streams(value)) continue;
      const std::vector<ValueId>& operands = graph_[value].operands;
      for (std::size_t k = 0; k < operands.size(); ++k) {
        if (!facts_[value].takes_rows[k]) continue;
        const bool is_sum = partition_.verdicts[operands[k]].is_sink;
        widest_source[value] = std::max(widest_source[value],
                                        is_sum ? width(operands[k]) : widest_source[operands[k]]);
      }
      if (!has_rows(value)) widest_source[value] = 0;
    }
    levels_of_use([&](ValueId value, const std::set<int>& levels) {
      if (!has_rows(value) || graph_[value].as<primitives::MatrixProduct>() == nullptr) return;
      const bool is_needed_later = !levels.empty() && *levels.rbegin() > facts_[value].level;
      facts_[value].is_stored |= is_needed_later && width(value) <= widest_source[value];
    });
  }

  void bound_recomputation() {
    const std::vector<std::set<int>> levels = levels_of_use([](ValueId, const std::set<int>&) {});
    struct History {
      /// This is for the heaviest chain of inline operands that ends at the value.
      int weight = 0;
      bool follows_gather = false;
      bool multiplies_in_its_level = false;
    };
    std::vector<History> histories(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      History& own = histories[value];
      own.follows_gather = partition_.verdicts[value].whole_operand == 0;
      own.multiplies_in_its_level = graph_[value].as<primitives::MatrixProduct>() != nullptr;
      for_operands(value, [&](ValueId operand, bool is_inline) {
        const bool is_earlier = facts_[operand].level < facts_[value].level;
        if (!is_inline || (is_earlier && facts_[operand].is_stored)) return;
        const History& other = histories[operand];
        const int step = other.follows_gather && !other.multiplies_in_its_level ? 1 : heavy_level;
        own.weight = std::max(own.weight, other.weight + (is_earlier ? step : 0));
        own.follows_gather |= other.follows_gather;
        own.multiplies_in_its_level |= other.multiplies_in_its_level && !is_earlier;
      });
      facts_[value].is_stored |= own.weight >= most_recomputed_weight && levels[value].size() > 1;
    }
  }

  void keep_what_may_tie() {
    const std::vector<bool> may_tie =
        compared_through_memory(graph_, [&](ValueId value) { return facts_[value].is_stored; });
    levels_of_use([&](ValueId value, const std::set<int>& levels) {
      facts_[value].is_stored |= may_tie[value] && levels.size() > 1;
    });
  }

  RegionOutline outline_for(int level, std::vector<ValueId> results) const {
    std::set<ValueId> members(results.begin(), results.end());
    for (std::vector<ValueId> open = results; !open.empty();) {
      const ValueId value = open.back();
      open.pop_back();
      for_operands(value, [&](ValueId operand, bool is_inline) {
        const bool is_in_memory = facts_[operand].is_stored && facts_[operand].level < level;
        if (is_inline && !is_in_memory && members.insert(operand).second) open.push_back(operand);
      });
    }
    RegionOutline outline{*partition_.verdicts[results[0]].length,
                          {members.begin(), members.end()},
                          std::move(results)};
    // Element-wise work on one shape needs no rows to be transposed.
    const Shape& shape = graph_[outline.results[0]].type.shape;
    outline.is_flat = std::ranges::all_of(outline.members, [&](ValueId value) {
      const auto fits = [&](ValueId operand) {
        return graph_[operand].type.shape == shape ||
               size_of(program_call, graph_[operand].type.shape) == 1;
      };
      return graph_[value].primitive->traits().is_elementwise &&
             graph_[value].type.shape == shape && std::ranges::all_of(graph_[value].operands, fits);
    });
    if (outline.is_flat) outline.length = size_of(program_call, shape);
    return outline;
  }

  // The calls of a level need only earlier levels and each other, and its regions may need them.
  void add_steps(int level, const std::vector<ValueId>& values) {
    std::vector<std::vector<ValueId>> regions;
    for (const ValueId value : values) {
      if (!streams(value)) {
        partition_.steps.emplace_back(value);
        continue;
      }
      const auto region = std::ranges::find_if(regions, [&](const std::vector<ValueId>& results) {
        return partition_.verdicts[results[0]].length == partition_.verdicts[value].length;
      });
      (region != regions.end() ? *region : regions.emplace_back()).push_back(value);
    }
    for (std::vector<ValueId>& results : regions)
      partition_.steps.emplace_back(outline_for(level, std::move(results)));
  }

  const Graph& graph_;
  std::vector<Facts> facts_;
  Partition partition_;
};

}  // namespace

Partition partitioned(const Graph& graph) { return Partitioner(graph).run(); }

Partition call_by_call(const Graph& graph, const char* reason) {
  Partition partition{std::vector(graph.operations.size(), Verdict{.reason = reason}), {}};
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (graph[value].primitive) partition.steps.emplace_back(value);
  }
  return partition;
}

}  // namespace xp::detail::program

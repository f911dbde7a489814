// A region can compute a value of an earlier level again, or have it stored and read it. Memory has
// a price here, in arithmetic for each element, and each region gets the cheapest mixture of the
// two.

#include <algorithm>
#include <bitset>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "program/passes/minimum_cut.hpp"
#include "program/passes/staging.hpp"
#include "program/passes/ties.hpp"

namespace xp::detail::program {
namespace {

// Storing an element and reading it again takes about as long as this much arithmetic. It is the
// price along an axis that has arrays as wide in memory anyway, as that of the atoms has.
constexpr int64_t work_of_reading_back = 10;
// Along any other axis, such as that of the edges, the memory matters more than the time. The price
// starts here and rises with a value's width, since a few numbers are little beside the inputs.
constexpr int64_t price_of_new_memory = 64;
// Nothing is stored along such an axis until some region has a strong reason: it would repeat this
// much work for each position, or it depends on a chain of this many levels, as in a loop.
constexpr int64_t work_worth_new_memory = 8192;
constexpr int long_chain = 8;
// If one region computes a value again, the others that need it tend to as well. So its work counts
// once for every so many of them.
constexpr int regions_for_a_repeat = 4;
// All regions together look back over at most this many operations, or over a few each. That bounds
// the time to plan a long loop.
constexpr std::size_t most_candidates = 200'000;
constexpr std::size_t few_candidates = 32;

// These are the levels of the regions that would compute a value. Very distant ones share a bit.
using Levels = std::bitset<256>;

Levels only(int level) { return Levels().set(static_cast<std::size_t>(level) % Levels().size()); }

class Keeper {
 public:
  explicit Keeper(Staging& staging)
      : staging_(staging),
        graph_(staging.graph),
        facts_(staging.facts),
        levels_behind_(facts_.size()),
        is_read_later_(facts_.size()) {}

  // What a region has stored is more work for an earlier one, so the last region chooses first.
  void keep_what_is_dear() {
    find_widest_in_memory();
    measure_chains();
    levels_ = levels_after([](ValueId, const Levels&) { return false; });
    for (const ValueId output : graph_.outputs) is_read_later_[output] = true;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (graph_[value].primitive && facts_[value].is_stored)
        results_[facts_[value].level].push_back(value);
    }
    candidates_each_ = std::max(most_candidates / (results_.size() + 1), few_candidates);
    while (!results_.empty()) {
      const auto last = results_.extract(std::prev(results_.end()));
      choose_for(last.key(), last.mapped());
    }
  }

  void keep_what_may_tie() {
    const std::vector<bool> may_tie =
        compared_through_memory(graph_, [&](ValueId value) { return facts_[value].is_stored; });
    levels_after(
        [&](ValueId value, const Levels& levels) { return may_tie[value] && levels.count() > 1; });
  }

 private:
  struct Axis {
    int64_t widest_in_memory = 0;
    bool may_grow = false;
  };

  // Sums are in memory, and so is what a single call computes with, as attention's products do.
  void find_widest_in_memory() {
    const auto note = [&](ValueId value) {
      const std::optional<RowLayout> rows = layout_of(graph_[value].type.shape);
      if (!rows) return;
      int64_t& widest = axes_[rows->length.code()].widest_in_memory;
      widest = std::max(widest, rows->width());
    };
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const Operation& operation = graph_[value];
      if (staging_.verdicts[value].is_sink) note(value);
      if (staging_.streams(value) || !operation.primitive || operation.primitive->traits().is_view)
        continue;
      for (const ValueId operand : operation.operands) {
        if (staging_.has_rows(operand)) note(operand);
      }
    }
  }

  void measure_chains() {
    for (ValueId value = 0; value < graph_.size(); ++value) {
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        const int step = facts_[operand].level < facts_[value].level ? 1 : 0;
        if (is_inline)
          levels_behind_[value] = std::max(levels_behind_[value], levels_behind_[operand] + step);
      });
    }
  }

  const RowLayout& layout(ValueId value) {
    if (!layouts_[value]) layouts_[value] = layout_of(graph_[value].type.shape);
    return *layouts_[value];
  }
  Axis& axis_of(ValueId value) { return axes_[layout(value).length.code()]; }
  bool takes_new_memory(ValueId value) {
    return layout(value).width() > axis_of(value).widest_in_memory;
  }

  int64_t cost_of_reading(ValueId value) {
    if (is_read_later_[value] || !graph_[value].primitive) return 0;
    const int64_t width = layout(value).width();
    return width * (takes_new_memory(value) ? price_of_new_memory + width : work_of_reading_back);
  }

  // Work that no other region does is done once, wherever that is.
  int64_t cost_of_computing(ValueId value, int level) const {
    const auto others = static_cast<int64_t>((levels_[value] & ~only(level)).count());
    return staging_.verdicts[value].work * ceil_div(others, regions_for_a_repeat);
  }

  // Visits the operands that an operation takes a row at a time.
  void for_rows_of(ValueId value, FunctionRef<void(ValueId)> visit) const {
    const std::vector<ValueId>& operands = graph_[value].operands;
    for (std::size_t k = 0; k < operands.size() && staging_.streams(value); ++k) {
      if (facts_[value].takes_rows[k]) visit(operands[k]);
    }
  }

  // A value has two nodes in the network: on the source's side, the first says that the level needs
  // it, and the second that the level computes it.
  void choose_for(int level, const std::vector<ValueId>& results) {
    MinimumCut network;
    std::map<ValueId, int> nodes;
    std::deque<ValueId> open;
    const auto add_needs = [&](ValueId value, int computes) {
      for_rows_of(value, [&](ValueId operand) {
        const auto [entry, is_new] = nodes.try_emplace(operand);
        if (is_new) {
          entry->second = network.add_node();
          network.add_node();
          open.push_back(operand);
        }
        network.add_arc(computes, entry->second, MinimumCut::uncuttable);
      });
    };
    for (const ValueId result : results) add_needs(result, MinimumCut::source);
    std::vector<ValueId> candidates;
    std::map<const Axis*, int64_t> repeated_work;
    for (; !open.empty(); open.pop_front()) {
      const ValueId value = open.front();
      const int needs = nodes.at(value);
      const bool is_earlier = facts_[value].level < level;
      if (!staging_.has_rows(value) ||
          (is_earlier && (facts_[value].is_stored || candidates.size() == candidates_each_))) {
        network.add_arc(needs, MinimumCut::sink, cost_of_reading(value));
        network.add_arc(needs + 1, MinimumCut::sink, 1);
        continue;
      }
      add_needs(value, needs + 1);
      if (!is_earlier) {
        network.add_arc(needs, needs + 1, MinimumCut::uncuttable);
        continue;
      }
      candidates.push_back(value);
      network.add_arc(needs + 1, MinimumCut::sink, cost_of_computing(value, level));
      Axis& axis = axis_of(value);
      repeated_work[&axis] += cost_of_computing(value, level);
      axis.may_grow |=
          repeated_work[&axis] >= work_worth_new_memory || levels_behind_[value] >= long_chain;
    }
    for (const ValueId value : candidates) {
      const bool may_store = axis_of(value).may_grow || !takes_new_memory(value);
      network.add_arc(nodes.at(value), nodes.at(value) + 1,
                      may_store ? cost_of_reading(value) : MinimumCut::uncuttable);
    }
    const std::vector<bool> is_with_sink = network.solved();
    store_reads_of(results, [&](ValueId value) { return !is_with_sink[nodes.at(value) + 1]; });
  }

  void store_reads_of(std::vector<ValueId> open, FunctionRef<bool(ValueId)> is_computed) {
    std::set<ValueId> seen;
    while (!open.empty()) {
      const ValueId value = open.back();
      open.pop_back();
      for_rows_of(value, [&](ValueId operand) {
        if (!seen.insert(operand).second) return;
        if (is_computed(operand)) return open.push_back(operand);
        is_read_later_[operand] = true;
        if (!std::exchange(facts_[operand].is_stored, true))
          results_[facts_[operand].level].push_back(operand);
      });
    }
  }

  // A value that `keeps` chooses is stored before its levels reach its operands.
  std::vector<Levels> levels_after(FunctionRef<bool(ValueId, const Levels&)> keeps) {
    std::vector<Levels> levels(facts_.size());
    for (ValueId value = graph_.size() - 1; value >= 0; --value) {
      Levels& own = levels[value];
      facts_[value].is_stored |= staging_.has_rows(value) && keeps(value, own);
      if (facts_[value].is_stored) own = only(facts_[value].level);
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        if (is_inline) levels[operand] |= own;
      });
    }
    return levels;
  }

  Staging& staging_;
  const Graph& graph_;
  std::vector<Staging::Facts>& facts_;
  std::vector<std::optional<RowLayout>> layouts_{facts_.size()};
  std::map<int64_t, Axis> axes_;
  // This counts the changes of level along the longest chain of inline operands behind a value.
  std::vector<int> levels_behind_;
  std::vector<Levels> levels_;
  std::size_t candidates_each_ = 0;
  // Such a value is in memory until the level in hand, whatever that does.
  std::vector<bool> is_read_later_;
  // These are the stored values of the levels that have yet to choose.
  std::map<int, std::vector<ValueId>> results_;
};

}  // namespace

void keep_some_values(Staging& staging) {
  Keeper keeper(staging);
  keeper.keep_what_is_dear();
  keeper.keep_what_may_tie();
}

}  // namespace xp::detail::program

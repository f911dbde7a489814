// A region computes again whatever it needs of earlier ones. This file has the exceptions.

#include <algorithm>
#include <map>
#include <set>

#include "primitives/products.hpp"
#include "program/passes/staging.hpp"
#include "program/passes/ties.hpp"

namespace xp::detail::program {
namespace {

// A value is dear if this much arithmetic lies behind each of its elements.
constexpr int64_t dear_work = 64;
// Storing an element and reading it again takes about as long as this much arithmetic.
constexpr int64_t work_of_reading_back = 10;
// In a loop whose every turn needs a sum over the turn before, each region would go back to the
// start. So the value that one turn hands to the next is kept once the turns weigh this much.
constexpr int most_recomputed_weight = 9;
// A level of work on edges that has no matrix product, such as a part of a softmax, weighs 1. That
// is where keeping a value would take the most memory, and would save the least time.
constexpr int heavy_level = 3;
// A layer's own network on the edges is needed by three regions, and one that layers share is
// shallow. Only a deeper one that more regions need is kept, at every second product.
constexpr std::size_t many_levels = 5;
constexpr int deep_network = 4;

using Levels = std::set<int>;

class Keeper {
 public:
  explicit Keeper(Staging& staging)
      : staging_(staging), graph_(staging.graph), facts_(staging.facts) {}

  // Work on atoms starts from sums that are in memory anyway. Keeping the result of a product that
  // is no wider than those saves the product, and lets the sums go sooner.
  void keep_products_of_sums() {
    std::vector<int64_t> widest_source(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const std::vector<ValueId>& operands = graph_[value].operands;
      for (std::size_t k = 0; k < operands.size() && staging_.has_rows(value); ++k) {
        if (!facts_[value].takes_rows[k]) continue;
        const bool is_sum = staging_.verdicts[operands[k]].is_sink;
        widest_source[value] = std::max(widest_source[value],
                                        is_sum ? width(operands[k]) : widest_source[operands[k]]);
      }
    }
    keep_where([&](ValueId value, const Levels& levels) {
      return multiplies(value) && is_needed_later(value, levels) &&
             width(value) <= widest_source[value];
    });
  }

  // Where a single call takes wide rows, as attention's products do, memory grows with the axis
  // anyway. A product that is no wider is then read back several times as fast as it is computed.
  void keep_products_beside_calls() {
    std::map<int64_t, int64_t> widest_handed_over;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      for (const ValueId operand : graph_[value].operands) {
        if (staging_.streams(value) || !staging_.has_rows(operand)) continue;
        int64_t& widest = widest_handed_over[staging_.verdicts[operand].length->code()];
        widest = std::max(widest, width(operand));
      }
    }
    keep_where([&](ValueId value, const Levels& levels) {
      const Verdict& verdict = staging_.verdicts[value];
      return multiplies(value) && is_needed_later(value, levels) &&
             verdict.work >= work_of_reading_back * width(value) &&
             width(value) <= widest_handed_over[verdict.length->code()];
    });
  }

  // An axis that sums are made along is one of atoms, and has room for another value as wide.
  void keep_dear_values_of_atoms() {
    std::map<int64_t, int64_t> widest_sum;
    std::vector<int64_t> work(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const std::optional<RowLayout> layout = layout_of(graph_[value].type.shape);
      if (layout && staging_.verdicts[value].is_sink) {
        int64_t& widest = widest_sum[layout->length.code()];
        widest = std::max(widest, layout->width());
      }
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        if (is_inline && !facts_[operand].is_stored)
          work[value] = std::max(work[value], work[operand]);
      });
      work[value] += staging_.verdicts[value].work;
    }
    keep_where([&](ValueId value, const Levels& levels) {
      return is_needed_later(value, levels) && work[value] >= dear_work * width(value) &&
             width(value) <= widest_sum[staging_.verdicts[value].length->code()];
    });
  }

  void keep_some_turns_of_loops() {
    struct History {
      /// This is for the heaviest chain of inline operands that ends at the value.
      int weight = 0;
      bool follows_gather = false;
      bool multiplies_in_its_level = false;
    };
    const std::map<int, int> turn_before = latest_levels_drawn_on();
    std::vector<History> histories(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      History& own = histories[value];
      own.follows_gather = staging_.verdicts[value].whole_operand == 0;
      own.multiplies_in_its_level = multiplies(value);
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        if (!is_inline) return;
        const History& other = histories[operand];
        int weight = other.weight;
        if (facts_[operand].level < facts_[value].level) {
          weight += other.follows_gather && !other.multiplies_in_its_level ? 1 : heavy_level;
          // A backward pass reaches further back, to many values that follow from one that is kept.
          const bool is_handed_on = facts_[operand].level == turn_before.at(facts_[value].level);
          const bool is_heavy = weight > (is_handed_on ? 1 : 2) * most_recomputed_weight;
          facts_[operand].is_stored |= is_heavy;
          if (facts_[operand].is_stored && !is_heavy) return;
          // Memory grows with the axis from here on anyway, so each later heavy turn is kept too.
          if (is_heavy) weight = most_recomputed_weight - heavy_level + 1;
        } else {
          own.multiplies_in_its_level |= other.multiplies_in_its_level;
        }
        own.weight = std::max(own.weight, weight);
        own.follows_gather |= other.follows_gather;
      });
    }
  }

  void keep_some_layers_of_deep_networks() {
    std::vector<int> depth(facts_.size());
    std::vector<bool> is_multiplied(facts_.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        if (!is_inline || facts_[operand].level < facts_[value].level) return;
        depth[value] = std::max(depth[value], depth[operand]);
        is_multiplied[operand] = is_multiplied[operand] || multiplies(value);
      });
      depth[value] += multiplies(value) ? 1 : 0;
    }
    const std::vector<Levels> levels = keep_where([](ValueId, const Levels&) { return false; });
    for (ValueId value = 0; value < graph_.size(); ++value) {
      facts_[value].is_stored |= is_multiplied[value] && levels[value].size() == many_levels &&
                                 depth[value] >= deep_network && depth[value] % 2 == 0;
    }
  }

  void keep_what_may_tie() {
    const std::vector<bool> may_tie =
        compared_through_memory(graph_, [&](ValueId value) { return facts_[value].is_stored; });
    keep_where(
        [&](ValueId value, const Levels& levels) { return may_tie[value] && levels.size() > 1; });
  }

 private:
  int64_t width(ValueId value) const { return layout_of(graph_[value].type.shape)->width(); }
  bool multiplies(ValueId value) const {
    return graph_[value].as<primitives::MatrixProduct>() != nullptr;
  }
  bool is_needed_later(ValueId value, const Levels& levels) const {
    return !levels.empty() && *levels.rbegin() > facts_[value].level;
  }

  // Returns, for each level, the latest earlier one from which it takes an inline operand.
  std::map<int, int> latest_levels_drawn_on() const {
    std::map<int, int> latest;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const int level = facts_[value].level;
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        if (is_inline && facts_[operand].level < level)
          latest[level] = std::max(latest[level], facts_[operand].level);
      });
    }
    return latest;
  }

  // Returns the first few levels of the regions that would compute each value. One that `keeps`
  // chooses is stored before its levels reach its operands.
  std::vector<Levels> keep_where(FunctionRef<bool(ValueId, const Levels&)> keeps) {
    std::vector<Levels> levels(facts_.size());
    for (ValueId value = graph_.size() - 1; value >= 0; --value) {
      facts_[value].is_stored |= staging_.has_rows(value) && keeps(value, levels[value]);
      if (facts_[value].is_stored) levels[value] = {facts_[value].level};
      staging_.for_operands(value, [&](ValueId operand, bool is_inline) {
        for (const int level : levels[value]) {
          if (is_inline && levels[operand].size() < many_levels) levels[operand].insert(level);
        }
      });
    }
    return levels;
  }

  Staging& staging_;
  const Graph& graph_;
  std::vector<Staging::Facts>& facts_;
};

}  // namespace

void keep_some_values(Staging& staging) {
  Keeper keeper(staging);
  keeper.keep_products_of_sums();
  keeper.keep_products_beside_calls();
  keeper.keep_dear_values_of_atoms();
  keeper.keep_some_turns_of_loops();
  keeper.keep_some_layers_of_deep_networks();
  keeper.keep_what_may_tie();
}

}  // namespace xp::detail::program

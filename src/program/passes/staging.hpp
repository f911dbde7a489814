#pragma once

// What the passes that divide a graph into regions know of each of its values.

#include <vector>

#include "program/streaming/analysis.hpp"

namespace xp::detail::program {

struct Staging {
  struct Facts {
    /// This has an entry for each operand.
    std::vector<bool> takes_rows;
    bool is_stored = false;
    /// This counts the regions that must finish, one after another, before the operation can run.
    /// The stored values of one level along one axis make a region.
    int level = 0;
  };

  bool streams(ValueId value) const { return verdicts[value].length.has_value(); }
  bool has_rows(ValueId value) const { return streams(value) && !verdicts[value].is_sink; }

  /// Calls `visit(operand, is_inline)`, where an inline operand can be computed in the same region.
  template <class Visit>
  void for_operands(ValueId value, const Visit& visit) const {
    const std::vector<ValueId>& operands = graph[value].operands;
    for (std::size_t k = 0; k < operands.size(); ++k)
      visit(operands[k], streams(value) && facts[value].takes_rows[k] && has_rows(operands[k]));
  }

  const Graph& graph;
  std::vector<Verdict> verdicts;
  std::vector<Facts> facts;
};

/// Stores those values that later regions had better read than compute again.
void keep_some_values(Staging& staging);

}  // namespace xp::detail::program

#pragma once

// How a graph runs when no tape is watching: simplified, and as a list of regions and single calls,
// after each of which the values that have had their last use go back to the pool.

#include <iosfwd>
#include <memory>
#include <vector>

#include "program/frame.hpp"
#include "program/passes/partition.hpp"
#include "program/streaming/region.hpp"

namespace xp::detail::program {

class Plan {
 public:
  explicit Plan(const Graph& captured);

  /// The results may share memory with each other, the inputs or the constants.
  std::vector<Array> run(const Call& call, const std::vector<Array>& inputs,
                         const Extent::Values& sizes) const;

  /// This is defined in listing.cpp.
  void print(std::ostream& stream) const;

 private:
  struct Step {
    /// A step is one operation, a region, or selections by masks, whose sizes are found together.
    ValueId value = no_value;
    std::unique_ptr<const StreamedRegion> region = nullptr;
    std::vector<ValueId> selections = {};
    std::vector<ValueId> released = {};

    std::vector<ValueId> calls() const {
      return value != no_value ? std::vector{value} : selections;
    }
  };

  void take_steps(Partition partition);
  void add_call(ValueId value);
  void find_last_uses();
  bool run_steps(Frame& frame) const;
  [[noreturn]] void throw_noted_fault(Frame frame) const;

  Graph graph_;
  Constants constants_{graph_};
  std::vector<Verdict> verdicts_;
  std::vector<Step> steps_;
};

}  // namespace xp::detail::program

#pragma once

#include <cstdint>
#include <vector>

namespace xp::detail::program {

/// Divides the nodes of a network between a source and a sink, so that the arcs from the source's
/// side to the sink's cost as little as they can.
class MinimumCut {
 public:
  static constexpr int source = 0;
  static constexpr int sink = 1;
  /// No cut has an arc of this cost, provided that there is a cut without one.
  static constexpr std::int64_t uncuttable = std::int64_t{1} << 60;

  int add_node();
  void add_arc(int from, int to, std::int64_t cost);

  /// Returns whether each node is on the sink's side. Of equal cuts, it is that nearest the sink.
  std::vector<bool> solved();

 private:
  /// An arc and its reverse have numbers that differ in the last bit.
  struct Arc {
    int to;
    std::int64_t room;
  };

  void find_distances_to_sink();
  void fill_shortest_paths();

  std::vector<Arc> arcs_;
  std::vector<std::vector<int>> arcs_from_{2};
  std::vector<int> distances_;
};

}  // namespace xp::detail::program

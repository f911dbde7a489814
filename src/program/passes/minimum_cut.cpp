// This is Dinic's method: flow fills the shortest paths that have room, until there is none.

#include "program/passes/minimum_cut.hpp"

#include <algorithm>

namespace xp::detail::program {

int MinimumCut::add_node() {
  arcs_from_.emplace_back();
  return static_cast<int>(arcs_from_.size()) - 1;
}

void MinimumCut::add_arc(int from, int to, std::int64_t cost) {
  arcs_from_[from].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({to, cost});
  arcs_from_[to].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({from, 0});
}

// A node that has no path to the sink gets -1.
void MinimumCut::find_distances_to_sink() {
  distances_.assign(arcs_from_.size(), -1);
  distances_[sink] = 0;
  std::vector<int> found{sink};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const int arc : arcs_from_[found[next]]) {
      const int other = arcs_[arc].to;
      if (distances_[other] >= 0 || arcs_[arc ^ 1].room == 0) continue;
      distances_[other] = distances_[found[next]] + 1;
      found.push_back(other);
    }
  }
}

// A path can be as long as the graph, so the search keeps its own stack.
void MinimumCut::fill_shortest_paths() {
  std::vector<std::size_t> tried(arcs_from_.size());
  std::vector<int> path;
  for (;;) {
    const int node = path.empty() ? source : arcs_[path.back()].to;
    if (node == sink) {
      const auto room_in = [&](int arc) { return arcs_[arc].room; };
      const auto narrowest = std::ranges::min_element(path, {}, room_in);
      const std::int64_t flow = room_in(*narrowest);
      for (const int arc : path) {
        arcs_[arc].room -= flow;
        arcs_[arc ^ 1].room += flow;
      }
      path.erase(narrowest, path.end());
    } else if (tried[node] < arcs_from_[node].size()) {
      const int arc = arcs_from_[node][tried[node]];
      if (arcs_[arc].room > 0 && distances_[arcs_[arc].to] == distances_[node] - 1) {
        path.push_back(arc);
      } else {
        ++tried[node];
      }
    } else if (path.empty()) {
      return;
    } else {
      ++tried[arcs_[path.back() ^ 1].to];
      path.pop_back();
    }
  }
}

std::vector<bool> MinimumCut::solved() {
  for (find_distances_to_sink(); distances_[source] >= 0; find_distances_to_sink())
    fill_shortest_paths();
  std::vector<bool> is_with_sink;
  is_with_sink.reserve(distances_.size());
  for (const int distance : distances_) is_with_sink.push_back(distance >= 0);
  return is_with_sink;
}

}  // namespace xp::detail::program

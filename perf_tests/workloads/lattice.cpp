#include "workloads/lattice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace xp_perf {
namespace {

using Cell = std::array<std::size_t, 3>;
using Point = std::array<double, 3>;

constexpr double density = 0.8442;
constexpr double jitter = 0.1;
constexpr double cutoff = 2.8;
constexpr std::array<Point, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};

// Sites more than two cells apart are beyond the cutoff by ten times their relative jitter.
constexpr std::size_t reach = 2;
constexpr Cell stencil{2 * reach + 1, 2 * reach + 1, 2 * reach + 1};

Cell cell_counts(Size size) {
  if (size == Size::small) return stencil;
  return size == Size::normal ? Cell{20, 20, 20} : Cell{40, 40, 50};
}

std::size_t volume(const Cell& counts) { return counts[0] * counts[1] * counts[2]; }

Cell cell_at(std::size_t number, const Cell& counts) {
  return {number / (counts[1] * counts[2]), number / counts[2] % counts[1], number % counts[2]};
}

struct Candidate {
  std::size_t atom;
  Point position;  // Relative to the corner of the central cell.
};

class Lattice {
 public:
  explicit Lattice(const Cell& counts)
      : counts_(counts), spacing_(std::cbrt(4 / density)), in_cell_(basis.size() * volume(counts)) {
    Random random(1);
    for (std::size_t atom = 0; atom < in_cell_.size(); ++atom) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        in_cell_[atom][axis] =
            spacing_ * basis[atom % basis.size()][axis] + jitter * random.normal();
      }
    }
  }

  NeighbourList neighbours() const {
    NeighbourList list;
    list.i.extent = in_cell_.size();
    list.j.extent = in_cell_.size();
    for (std::size_t cell = 0; cell < volume(counts_); ++cell) {
      const std::vector<Candidate> candidates = atoms_around(cell_at(cell, counts_));
      for (std::size_t site = 0; site < basis.size(); ++site) {
        const std::size_t atom = cell * basis.size() + site;
        add_edges(atom, candidates, list);
        for (std::size_t axis = 0; axis < 3; ++axis)
          list.positions.push_back(length(cell_at(cell, counts_)[axis]) + in_cell_[atom][axis]);
      }
    }
    list.box = {length(counts_[0]), length(counts_[1]), length(counts_[2])};
    return list;
  }

 private:
  double length(std::size_t cells) const { return spacing_ * static_cast<double>(cells); }

  /// In order of atom number.
  std::vector<Candidate> atoms_around(const Cell& centre) const {
    std::vector<Candidate> candidates;
    for (std::size_t number = 0; number < volume(stencil); ++number) {
      const Cell step = cell_at(number, stencil);
      std::size_t cell = 0;
      Point corner{};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t count = counts_[axis];
        cell = cell * count + (centre[axis] + count + step[axis] - reach) % count;
        corner[axis] = spacing_ * (static_cast<double>(step[axis]) - static_cast<double>(reach));
      }
      for (std::size_t site = 0; site < basis.size(); ++site) {
        const std::size_t atom = cell * basis.size() + site;
        const Point& local = in_cell_[atom];
        const Point position{corner[0] + local[0], corner[1] + local[1], corner[2] + local[2]};
        candidates.push_back({atom, position});
      }
    }
    std::sort(candidates.begin(), candidates.end(),
              [](const Candidate& left, const Candidate& right) { return left.atom < right.atom; });
    return candidates;
  }

  void add_edges(std::size_t atom, const std::vector<Candidate>& candidates,
                 NeighbourList& list) const {
    for (const Candidate& candidate : candidates) {
      double squared_distance = 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double difference = candidate.position[axis] - in_cell_[atom][axis];
        squared_distance += difference * difference;
      }
      if (candidate.atom == atom || squared_distance >= cutoff * cutoff) continue;
      list.i.values.push_back(static_cast<std::int32_t>(atom));
      list.j.values.push_back(static_cast<std::int32_t>(candidate.atom));
    }
  }

  Cell counts_;
  double spacing_;
  std::vector<Point> in_cell_;  // Each atom's position relative to the corner of its own cell.
};

}  // namespace

const NeighbourList& neighbour_list(Size size) {
  static std::map<Size, NeighbourList> lists;
  if (!lists.contains(size)) lists[size] = Lattice(cell_counts(size)).neighbours();
  return lists[size];
}

}  // namespace xp_perf

#include "md/structures/neighbours.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "lattice.hpp"

namespace xp::detail::md {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// i, j, and the shift in box edges.
using Edge = std::array<long, 5>;

Box cube(double edge) { return {{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}; }

System make_system(const Box& box, std::vector<Vec3> positions) {
  System system;
  system.box = box;
  system.positions = std::move(positions);
  for (std::size_t atom = 1; atom <= system.positions.size(); ++atom) {
    system.ids.push_back(static_cast<std::int64_t>(10 * atom));
  }
  return system;
}

/// Tries every image in reach, on the box as given, with no cells.
std::vector<Edge> brute_force(const System& system, double cutoff) {
  const std::array<Vec3, 3> axes = reciprocal(system.box);
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < system.positions.size(); ++i) {
    for (std::size_t j = 0; j < system.positions.size(); ++j) {
      const Vec3 direct = system.positions[j] - system.positions[i];
      const auto bound = [&](std::size_t d, double side) {
        return std::lround(side * (cutoff * norm(axes[d]) + 1) - dot(direct, axes[d]));
      };
      const std::array<long, 3> low{bound(0, -1), bound(1, -1), bound(2, -1)};
      const std::array<long, 3> high{bound(0, 1), bound(1, 1), bound(2, 1)};
      for (long a = low[0]; a <= high[0]; ++a) {
        for (long b = low[1]; b <= high[1]; ++b) {
          for (long c = low[2]; c <= high[2]; ++c) {
            if (i == j && a == 0 && b == 0 && c == 0) continue;
            const Vec3 image{static_cast<double>(a), static_cast<double>(b),
                             static_cast<double>(c)};
            if (norm(direct + translation(system.box, image)) < cutoff) {
              edges.push_back({static_cast<long>(i), static_cast<long>(j), a, b, c});
            }
          }
        }
      }
    }
  }
  return edges;
}

std::vector<Edge> sorted_edges(const NeighbourList& list, const Box& box) {
  const std::array<Vec3, 3> axes = reciprocal(box);
  std::vector<Edge> edges;
  for (std::size_t e = 0; e < list.i.size(); ++e) {
    const Vec3& shift = list.shifts.at(e);
    const Vec3 image{std::round(dot(shift, axes[0])), std::round(dot(shift, axes[1])),
                     std::round(dot(shift, axes[2]))};
    EXPECT_LT(norm(shift - translation(box, image)), 1e-10);
    edges.push_back({list.i[e], list.j.at(e), std::lround(image.x), std::lround(image.y),
                     std::lround(image.z)});
  }
  std::ranges::sort(edges);
  return edges;
}

void expect_refusal(const System& system, double cutoff, const char* cause) {
  const auto search = [&] { find_neighbours(system, cutoff); };
  EXPECT_THAT(search, ThrowsMessage<std::runtime_error>(HasSubstr(cause))) << cutoff;
}

TEST(Neighbours, MatchBruteForceInRandomBoxes) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 engine(seed);
    const auto uniform = [&](double low, double high) {
      return std::uniform_real_distribution<double>(low, high)(engine);
    };
    const double tilt = 4.0 * (seed % 4);
    Box box{{uniform(2, 9), 0, 0},
            {tilt * uniform(-1, 1), uniform(2, 9), 0},
            {tilt * uniform(-1, 1), tilt * uniform(-1, 1), uniform(2, 9)}};
    if (seed % 3 == 0) {
      for (Vec3* edge : {&box.a, &box.b, &box.c}) {
        *edge = {0.6 * edge->x - 0.8 * edge->z, edge->y, 0.8 * edge->x + 0.6 * edge->z};
      }
    }

    const bool spans_boxes = seed % 5 == 0;
    const double cutoff = spans_boxes ? uniform(5, 15) : uniform(0.5, 4);
    std::vector<Vec3> positions(1 + engine() % (spans_boxes ? 4U : 40U));
    for (Vec3& position : positions) {
      position = translation(box, {uniform(-3, 3), uniform(-3, 3), uniform(-3, 3)});
    }

    const System system = make_system(box, positions);
    const NeighbourList list = find_neighbours(system, cutoff);
    EXPECT_TRUE(std::ranges::is_sorted(list.i));
    ASSERT_EQ(sorted_edges(list, box), brute_force(system, cutoff));
  }
}

TEST(Neighbours, AreFiftyFourOnTheBenchmarkLatticeOfAnySize) {
  for (const int cells : {1, 2, 7}) {
    const System system = make_lattice({.cells_per_edge = cells, .density = 0.8442});
    EXPECT_EQ(find_neighbours(system, 2.5).i.size(), 54 * system.positions.size());
  }
}

TEST(Neighbours, AreTheSameUnderAHugeTiltOfWholeEdges) {
  const System upright = make_system(cube(4), {{0, 0, 0}, {1, 2, 3.5}, {3, 0.5, 1}});
  System tilted = upright;
  tilted.box = {{4, 0, 0}, {4e9, 4, 0}, {-8e6, 4e5, 4}};
  EXPECT_EQ(sorted_edges(find_neighbours(tilted, 4.7), cube(4)), brute_force(upright, 4.7));
}

TEST(Neighbours, AreFoundAmongManySparseAtomsInAHugeBox) {
  std::vector<Vec3> positions;
  for (int dimer = 0; dimer < 50000; ++dimer) {
    positions.push_back({10.0 * dimer - 0.5, 0, 0});
    positions.push_back({10.0 * dimer + 0.5, 0, 0});
  }
  const NeighbourList list = find_neighbours(make_system(cube(1e12), positions), 2.5);
  ASSERT_EQ(list.i.size(), positions.size());
  EXPECT_EQ(list.j.front(), 1);
  EXPECT_EQ(list.shifts.front(), Vec3{});
}

TEST(Neighbours, ExcludeAPairExactlyAtTheCutoff) {
  EXPECT_TRUE(find_neighbours(make_system(cube(16), {{0, 0, 0}, {2, 0, 0}}), 2).i.empty());
}

TEST(Neighbours, AllowNoAtoms) {
  EXPECT_TRUE(std::ranges::is_sorted(find_neighbours(make_system(cube(5), {}), 1).i));
}

TEST(NeighboursError, CoincidentAtoms) {
  expect_refusal(make_system(cube(9), {{1, 1, 1}, {3, 3, 3}, {1, 1, 1}}), 2.5,
                 "atoms 10 and 30 coincide");
  expect_refusal(make_system(cube(9.1), {{0.2, 1, 1}, {9.3, 1, 1}}), 2.5,
                 "atoms 10 and 20 coincide across the periodic boundary");
}

TEST(NeighboursError, AtomTooFarToPlace) {
  expect_refusal(make_system(cube(9), {{0, 0, 0}, {1e300, 0, 0}}), 2.5, "atom 20 is more than");
}

TEST(NeighboursError, CutoffNotFiniteAndPositive) {
  using Limits = std::numeric_limits<double>;
  for (const double cutoff : {0.0, -1.0, Limits::infinity(), Limits::quiet_NaN()}) {
    expect_refusal(make_lattice({.cells_per_edge = 1, .density = 1}), cutoff, "greater than 0");
  }
}

TEST(NeighboursError, TooManyPairs) {
  const System lattice = make_lattice({.cells_per_edge = 30, .density = 1});
  expect_refusal(lattice, 1e3, "the limit is");
  expect_refusal(lattice, 1e300, "the limit is");

  System cluster = lattice;
  cluster.box = cube(1e6);
  expect_refusal(cluster, 100, "the limit is");

  const Box sheet{{1e-6, 0, 0}, {0, 1e-6, 0}, {0, 0, 1e20}};
  expect_refusal(make_system(sheet, std::vector<Vec3>(1)), 2.5, "the limit is");
}

}  // namespace
}  // namespace xp::detail::md

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using xp::NeighbourGraph;
using Point = std::array<double, 3>;
using Cell = std::array<Point, 3>;

/// The centre, the neighbour, and how many of each of the cell's vectors the shift is.
using Edge = std::array<int64_t, 5>;

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Point combination(const Point& weights, const Cell& rows) {
  Point sum{};
  for (int k = 0; k < 9; ++k) sum[k % 3] += weights[k / 3] * rows[k / 3][k % 3];
  return sum;
}

Cell reciprocal_of(const Cell& cell) {
  Cell rows{};
  for (int k = 0; k < 9; ++k) {
    const Point& a = cell[(k / 3 + 1) % 3];
    const Point& b = cell[(k / 3 + 2) % 3];
    rows[k / 3][k % 3] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
  }
  const double volume = dot(rows[0], cell[0]);
  for (int k = 0; k < 9; ++k) rows[k / 3][k % 3] /= volume;
  return rows;
}

Cell cube(double side) { return {{{side, 0, 0}, {0, side, 0}, {0, 0, side}}}; }

template <class Points>
Tensor tensor_of(const Points& points, DType dtype = xp::float64) {
  Tensor tensor(dtype, {std::ssize(points), 3});
  for (int64_t k = 0; k < tensor.size(); ++k) tensor.set_real(k, points[k / 3][k % 3]);
  return tensor;
}

struct System {
  std::vector<Point> x;
  Cell cell{};
  std::array<bool, 3> periodic{true, true, true};

  NeighbourGraph search(double cutoff, xp::NeighbourSearchOptions options = {}) const {
    options.cell = upload(tensor_of(cell));
    options.periodic = periodic;
    return NeighbourGraph::from_positions(upload(tensor_of(x)), cutoff, options);
  }

  /// Tries every image in reach of every pair, on the cell as it is given, with no bins.
  std::vector<Edge> brute_force(double cutoff) const {
    const Cell axes = reciprocal_of(cell);
    std::vector<Edge> edges;
    for (int64_t i = 0; i < std::ssize(x); ++i) {
      for (int64_t j = 0; j < std::ssize(x); ++j) {
        const Point direct{x[j][0] - x[i][0], x[j][1] - x[i][1], x[j][2] - x[i][2]};
        std::array<int64_t, 3> low{};
        std::array<int64_t, 3> high{};
        for (int k = 0; k < 3; ++k) {
          if (!periodic[k]) continue;
          const double reach = cutoff * std::sqrt(dot(axes[k], axes[k])) + 0.01;
          low[k] = std::llround(std::ceil(-reach - dot(direct, axes[k])));
          high[k] = std::llround(std::floor(reach - dot(direct, axes[k])));
        }
        for (int64_t a = low[0]; a <= high[0]; ++a) {
          for (int64_t b = low[1]; b <= high[1]; ++b) {
            for (int64_t c = low[2]; c <= high[2]; ++c) {
              Point d = combination(
                  {static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)}, cell);
              for (int k = 0; k < 3; ++k) d[k] += direct[k];
              const Edge edge{i, j, a, b, c};
              if (dot(d, d) < cutoff * cutoff && edge != Edge{i, i}) edges.push_back(edge);
            }
          }
        }
      }
    }
    return edges;
  }

  /// Lists a graph's edges, sorted, and checks that its arrays agree with each other.
  std::vector<Edge> edges_of(const NeighbourGraph& graph, double tolerance = 1e-9) const {
    const Cell axes = reciprocal_of(cell);
    const Tensor offsets = download(graph.offsets());
    const Tensor centres = download(graph.centres());
    const Tensor neighbours = download(graph.neighbours());
    const Tensor vectors = download(graph.vectors());
    EXPECT_EQ(offsets.real(std::ssize(x)), graph.num_edges());
    std::vector<Edge> edges;
    int64_t misplaced = 0;
    double error = 0;
    for (int64_t e = 0; e < graph.num_edges(); ++e) {
      const auto i = static_cast<int64_t>(centres.real(e));
      const auto j = static_cast<int64_t>(neighbours.real(e));
      misplaced += e < offsets.real(i) || e >= offsets.real(i + 1);
      Point shift{};
      for (int k = 0; k < 3; ++k)
        shift[k] = static_cast<double>(vectors.real(3 * e + k)) - (x[j][k] - x[i][k]);
      Point counts{};
      for (int k = 0; k < 3; ++k) counts[k] = std::round(dot(shift, axes[k]));
      for (int k = 0; k < 3; ++k)
        error = std::max(error, std::abs(shift[k] - combination(counts, cell)[k]));
      edges.push_back(
          {i, j, std::llround(counts[0]), std::llround(counts[1]), std::llround(counts[2])});
    }
    EXPECT_EQ(misplaced, 0);
    EXPECT_LT(error, tolerance);
    std::ranges::sort(edges);
    return edges;
  }
};

double uniform(Random& random, double low, double high) {
  return static_cast<double>(random.reals(xp::float64, {1}, low, high).real(0));
}

System random_system(Random& random, int64_t atoms, double size) {
  const double tilt = size * random.below(4);
  System system;
  for (int k = 0; k < 3; ++k) {
    // A negative side makes the cell left-handed.
    system.cell[k][k] = uniform(random, 0.3, 1.5) * (random.one_in(4) ? -size : size);
    for (int axis = 0; axis < k; ++axis) system.cell[k][axis] = uniform(random, -tilt, tilt);
    system.periodic[k] = !random.one_in(3);
  }
  if (random.one_in(2)) {
    for (Point& row : system.cell)
      row = {0.6 * row[0] - 0.8 * row[2], row[1], 0.8 * row[0] + 0.6 * row[2]};
  }
  for (int64_t atom = 0; atom < atoms; ++atom) {
    Point fractions{};
    for (int k = 0; k < 3; ++k)
      fractions[k] = uniform(random, -1, 1) * (system.periodic[k] ? 3 : 0.6);
    system.x.push_back(combination(fractions, system.cell));
  }
  return system;
}

System simple_cubic(int side) {
  System system{{}, cube(side)};
  for (int k = 0; k < side * side * side; ++k) {
    const std::array site{k % side, k / side % side, k / side / side};
    system.x.push_back({1.0 * site[0], 1.0 * site[1], 1.0 * site[2]});
  }
  return system;
}

TEST(NeighbourSearch, MatchesBruteForceInRandomCells) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool spans_cells = seed % 5 == 0;
    const System system = random_system(random, random.between(1, spans_cells ? 4 : 30), 6);
    const double cutoff = spans_cells ? uniform(random, 5, 15) : uniform(random, 0.5, 4);
    const NeighbourGraph graph = system.search(cutoff, {.canonical = random.one_in(3)});
    ASSERT_EQ(system.edges_of(graph), system.brute_force(cutoff));
    EXPECT_TRUE(
        matches(xp::edge_vectors(graph, upload(tensor_of(system.x))), download(graph.vectors())));
  }
}

TEST(NeighbourSearch, MatchesBruteForceOnManyThreadsAndInstructionSets) {
  Random random(1);
  System system = random_system(random, 700, 14);
  system.periodic = {true, false, true};
  const std::vector<Edge> expected = system.brute_force(2.5);
  ASSERT_GT(expected.size(), 3000);
  for_each_instruction_set([&] { EXPECT_EQ(system.edges_of(system.search(2.5)), expected); });
}

TEST(NeighbourSearch, TakesABinOfThousandsOfAtoms) {
  const System system{simple_cubic(11).x, cube(1e3)};
  const NeighbourGraph graph = system.search(20);
  EXPECT_EQ(graph.num_edges(), 1331 * 1330);
  // Each atom meets every other one once.
  const Array others = xp::astype(graph.neighbours(), xp::int64);
  const Array sums = xp::segment_sum(others, graph.centre_plan()) + xp::arange(0, 1331);
  EXPECT_TRUE(xp::all(sums == 1331 * 1330 / 2).item<bool>());
}

TEST(NeighbourSearch, DecidesAShellAtTheCutoffExactly) {
  for (const int side : {1, 2, 3, 9}) {
    const System lattice = simple_cubic(side);
    const auto per_atom = [&](double cutoff) {
      return static_cast<double>(lattice.search(cutoff).num_edges()) / std::pow(side, 3);
    };
    EXPECT_EQ(per_atom(1), 0);
    EXPECT_EQ(per_atom(std::nextafter(1.0, 2.0)), 6);
    EXPECT_EQ(per_atom(2), 26);
    EXPECT_EQ(per_atom(std::nextafter(2.0, 3.0)), 32);
  }
}

TEST(NeighbourSearch, TakesFloatsInAnyLayoutAndACellOfIntegers) {
  Random random(2);
  System system{{}, {{{5, 0, 0}, {2, 6, 0}, {-1, 3, 4}}}};
  for (int atom = 0; atom < 30; ++atom) {
    const auto sixteenths = [&] { return static_cast<double>(random.between(-200, 200)) / 16; };
    system.x.push_back({sixteenths(), sixteenths(), sixteenths()});
  }
  for (int layout = 0; layout < 6; ++layout) {
    const auto graph =
        NeighbourGraph::from_positions(upload(tensor_of(system.x, xp::float32), random), 3,
                                       {.cell = upload(tensor_of(system.cell, xp::int32), random)});
    EXPECT_EQ(graph.vectors().dtype(), xp::float32);
    EXPECT_EQ(system.edges_of(graph), system.brute_force(3));
  }
}

TEST(NeighbourSearch, TakesViewsAnInstanceAndACellInAnyMemory) {
  const auto x = filled(Kokkos::View<double* [3]>("x", 2), {0, 0, 0, 1, 0, 3.5});
  const Kokkos::View<double[3][3], Kokkos::HostSpace> cell("cell");
  cell(0, 0) = 1.5;
  cell(1, 1) = 9;
  // The third vector is zero, and not periodic.
  const auto slab =
      NeighbourGraph::from_positions(Exec(), x, 2, {.cell = cell, .periodic = {true, true, false}});
  EXPECT_TRUE(has_values(slab.neighbours(), {0, 0, 1, 1}));
  EXPECT_EQ(NeighbourGraph::from_positions(x, 4).num_edges(), 2);
  EXPECT_EQ(NeighbourGraph::from_positions(x, 4, {.cell = cell, .periodic = false}).num_edges(), 2);

  const xp::NeighbourSearchOptions on_device{.cell = xp::asarray(Exec(), cell),
                                             .periodic = {true, true, false}};
  EXPECT_EQ(NeighbourGraph::from_positions(Exec(), x, 2, on_device).num_edges(), 4);
  const Kokkos::DefaultHostExecutionSpace host;
  EXPECT_EQ(NeighbourGraph::from_positions(host, xp::asarray(host, x), 2, on_device).num_edges(),
            4);
}

TEST(NeighbourSearch, OrdersEdgesAsTheListsDo) {
  Random random(3);
  const System system = random_system(random, 60, 7);
  const Array x = upload(tensor_of(system.x));
  const NeighbourGraph found = system.search(4);
  const Array shifts =
      found.vectors() - (xp::take(x, found.neighbours(), 0) - xp::take(x, found.centres(), 0));
  const auto expected = NeighbourGraph::from_pairs(x, found.centres(), found.neighbours(),
                                                   {.shifts = shifts, .canonical = true});
  const Array lengths = xp::linalg::vector_norm(expected.vectors(), {.axis = 1});
  const NeighbourGraph sorted = system.search(4, {.canonical = true});
  EXPECT_TRUE(matches(sorted.neighbours(), download(expected.neighbours())));
  EXPECT_LT(xp::max(xp::abs(xp::linalg::vector_norm(sorted.vectors(), {.axis = 1}) - lengths))
                .item<double>(),
            1e-12);
}

TEST(NeighbourSearch, IsTheSameUnderAHugeTiltOfWholeVectors) {
  const System upright{{{0, 0, 0}, {1, 2, 3.5}, {3, 0.5, 1}}, cube(4)};
  const System tilted{upright.x, {{{4, 0, 0}, {4e9, 4, 0}, {-8e6, 4e5, 4}}}};
  EXPECT_EQ(upright.edges_of(tilted.search(4.7)), upright.brute_force(4.7));
}

TEST(NeighbourSearch, TakesNoMemoryForVacuum) {
  for (const double side : {1e7, 1e12, 1e300}) {
    System dimers{{}, cube(side)};
    for (int k = -1000; k < 1000; ++k) {
      dimers.x.push_back({4e3 * k - 0.5, -2e3 * k, 7.0 * k});
      dimers.x.push_back({4e3 * k + 0.5, -2e3 * k, 7.0 * k});
    }
    NeighbourGraph graph;
    EXPECT_LT(record([&] { graph = dimers.search(2.5); }).bytes_allocated, 4'000'000);
    EXPECT_TRUE(matches(graph.neighbours(), download(graph.centres() ^ 1)));
    EXPECT_EQ(graph.num_edges(), 4000);
    EXPECT_TRUE(has_values(graph.vectors()(2000), {1, 0, 0}));
  }
}

TEST(NeighbourSearch, FindsPairsAcrossTheFaceOfAHugeCellAndInBinsThatShareAKey) {
  System system{{{-5e10 + 0.5, 0, 0}, {5e10 - 0.5, 0, 0}, {9e10, 3, 3}, {9e10 + 1, 3, 3}},
                cube(1e11)};
  // Along an open axis the bins are 1.01 cutoffs wide, and their keys repeat after 2^21.
  for (const double y : {0.0, 1.0, 2.02 * 0x1p21, 2.02 * 0x1p21 + 1}) system.x.push_back({7, y, 0});
  system.periodic = {true, false, true};
  EXPECT_TRUE(has_values(system.search(2).neighbours(), {1, 0, 3, 2, 5, 4, 7, 6}));
}

TEST(NeighbourSearch, KeepsAtomsThatCoincideAndTakesNone) {
  EXPECT_TRUE(has_values(System{{{1, 1, 1}, {1, 1, 1}, {5, 5, 5}}, cube(9)}.search(2).offsets(),
                         {0, 1, 2, 2}));
  const NeighbourGraph empty = System{{}, cube(9)}.search(2, {.canonical = true});
  EXPECT_TRUE(has_values(empty.offsets(), {0}));
  EXPECT_EQ(empty.vectors().shape(), (Shape{0, 3}));
  const NeighbourGraph pair = System{{{1, 1, 1}, {1, 1, 2}, {5, 5, 5}}, cube(9)}.search(2);
  EXPECT_TRUE(has_values(xp::bincount(pair.neighbour_plan()), {1, 1}));
}

TEST(NeighbourSearch, PutsTheVectorsOnTheTapeOfPositionsAndCell) {
  Random random(4);
  System system = random_system(random, 9, 4);
  system.periodic = {true, false, true};
  xp::Tape tape;
  const Array x = tape.leaf(upload(tensor_of(system.x)));
  const Array cell = tape.leaf(upload(tensor_of(system.cell)));
  const auto graph =
      NeighbourGraph::from_positions(x, 5, {.cell = cell, .periodic = system.periodic});
  const std::vector<Array> found = xp::grad(xp::sum(xp::square(graph.vectors())) / 2, {x, cell});

  std::vector<Point> by_atom(system.x.size());
  Cell by_cell{};
  for (const auto& [i, j, a, b, c] : system.brute_force(5)) {
    const Point counts{static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)};
    for (int k = 0; k < 3; ++k) {
      const double d = system.x[j][k] - system.x[i][k] + combination(counts, system.cell)[k];
      by_atom[j][k] += d;
      by_atom[i][k] -= d;
      for (int row = 0; row < 3; ++row) by_cell[row][k] += counts[row] * d;
    }
  }
  EXPECT_GT(std::abs(by_cell[2][2]), 1);
  EXPECT_LT(xp::max(xp::abs(found[0] - upload(tensor_of(by_atom)))).item<double>(), 1e-9);
  EXPECT_LT(xp::max(xp::abs(found[1] - upload(tensor_of(by_cell)))).item<double>(), 1e-9);
}

TEST(NeighbourSearch, AllocatesNothingWhenWarmAndWaitsOnce) {
  const Array x = upload(tensor_of(simple_cubic(8).x));
  const Array cell = xp::asarray(Kokkos::DefaultHostExecutionSpace(), upload(tensor_of(cube(8))));
  const Trace trace = record_warm(
      [&] { NeighbourGraph::from_positions(x, 1.5, {.cell = cell, .canonical = true}); });
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  if (has_device) {
    EXPECT_LE(trace.instance_fences.size(), fences_of_one_wait());
  }
}

void expect_refusal(const System& system, double cutoff, const char* cause,
                    const xp::NeighbourSearchOptions& options = {}) {
  EXPECT_THAT([&] { system.search(cutoff, options); },
              ThrowsMessage<xp::ValueError>(HasSubstr(cause)));
}

TEST(NeighbourSearch, NamesWhatIsWrong) {
  using Limits = std::numeric_limits<double>;
  const std::vector<Point> atom(1);
  for (const double cutoff : {0.0, -1.0, Limits::infinity(), Limits::quiet_NaN()})
    expect_refusal({atom, cube(3)}, cutoff, "is not a distance");
  expect_refusal({{{0, 0, 0}, {0, 1, Limits::quiet_NaN()}, {Limits::infinity(), 0, 0}}, cube(9)}, 2,
                 "x[1, 2] = nan is not finite");
  expect_refusal({{{0, 0, 0}, {1e300, 0, 0}}, cube(9)}, 2, "x[1, 0] = 1e+300 is too far");
  for (const Point& third :
       {Point{}, Point{3, 6, 0}, Point{0, 0, Limits::quiet_NaN()}, Point{0, 0, Limits::infinity()}})
    expect_refusal({atom, {{{3, 0, 0}, {0, 3, 0}, third}}}, 2, "finite and independent");
  expect_refusal({atom, {{{3, 0, 0}, {-6, 0, 0}, {}}}, {true, true, false}}, 2, "independent");
  expect_refusal({atom, {{{1e-6, 0, 0}, {0, 1e-6, 0}, {0, 0, 1e20}}}}, 2.5, "too many copies");
  expect_refusal({atom, cube(3)}, 2, "max_edges = -1", {.max_edges = -1});

  const Array x = upload(tensor_of(atom));
  EXPECT_THAT([&] { NeighbourGraph::from_positions(x, 2, {.periodic = true}); },
              ThrowsMessage<xp::ValueError>(HasSubstr("needs a cell")));
  EXPECT_THROW(NeighbourGraph::from_positions(x, 2, {.cell = x}), xp::ShapeError);
  EXPECT_THROW(NeighbourGraph::from_positions(x, 2, {.cell = zeros_of(xp::bool_, {3, 3})}),
               xp::TypeError);
  EXPECT_THROW(NeighbourGraph::from_positions(zeros_of(xp::int32, {4, 3}), 2), xp::TypeError);
  EXPECT_THROW(NeighbourGraph::from_positions(zeros_of(xp::float64, {4, 2}), 2), xp::ShapeError);
}

TEST(NeighbourSearch, StopsAtTheLimitOnEdges) {
  const System lattice = simple_cubic(10);
  EXPECT_EQ(lattice.search(1.1, {.max_edges = 6000}).num_edges(), 6000);
  expect_refusal(lattice, 1.1, "too many edges; the limit is 5999", {.max_edges = 5999});
  // There are 4 * 10^9 edges, which would take minutes to count.
  expect_refusal(lattice, 100, "too many edges", {.max_edges = 1000});
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "support/arrays.hpp"
#include "support/trace.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using xp::NeighbourGraph;

struct Edge {
  int64_t centre;
  int64_t neighbour;
  int64_t origin;
  std::array<long double, 3> d;

  long double squared() const { return d[0] * d[0] + d[1] * d[1] + d[2] * d[2]; }
};

/// Whole coordinates, so that every length is exact, and ties and edges at the cutoff are common.
struct Problem {
  Problem(Random& random, int64_t atom_count, int64_t slot_count)
      : atoms(atom_count),
        slots(slot_count),
        x(random.whole_numbers(random.pick(float_dtypes), {atoms, 3})),
        lists(xp::int64, {atoms, slots}),
        shifts(x.dtype(), {atoms, slots, 3}) {
    for (int64_t k = 0; k < lists.size(); ++k)
      lists.set_real(k, random.one_in(4) ? -1 : random.between(0, atoms - 1));
    if (random.one_in(2)) options.cutoff = static_cast<double>(random.between(0, 12));
    options.canonical = random.one_in(2);
    options.deterministic = random.one_in(2);
    options.origins = true;
    shifted = random.one_in(2);
    if (shifted) shifts = random.whole_numbers(x.dtype(), shifts.shape());
  }

  Edge edge(int64_t atom, int64_t slot, int64_t origin) const {
    Edge found{atom, static_cast<int64_t>(lists.real(atom * slots + slot)), origin, {}};
    for (int axis = 0; axis < 3 && found.neighbour >= 0; ++axis) {
      found.d[axis] = x.real(3 * found.neighbour + axis) - x.real(3 * atom + axis) +
                      shifts.real(3 * (atom * slots + slot) + axis);
    }
    return found;
  }

  std::vector<Edge> kept(std::vector<Edge> edges) const {
    std::erase_if(edges, [&](const Edge& e) {
      return e.neighbour < 0 ||
             (options.cutoff && e.squared() >= *options.cutoff * *options.cutoff);
    });
    std::ranges::stable_sort(edges, [&](const Edge& a, const Edge& b) {
      if (a.centre != b.centre || !options.canonical) return a.centre < b.centre;
      return std::tuple(a.squared(), a.d, a.neighbour) < std::tuple(b.squared(), b.d, b.neighbour);
    });
    return edges;
  }

  int64_t atoms;
  int64_t slots;
  Tensor x;
  Tensor lists;
  Tensor shifts;
  bool shifted;
  xp::NeighbourOptions options;
};

Tensor cast_to(DType dtype, const Tensor& from) {
  Tensor to(dtype, from.shape());
  for (int64_t k = 0; k < to.size(); ++k) to.set(k, from.get(k));
  return to;
}

DType list_dtype(Random& random) { return random.one_in(3) ? xp::int64 : xp::int32; }

void add_to(Tensor& sums, int64_t position, long double term) {
  sums.set_real(position, sums.real(position) + term);
}

void expect_sums(const NeighbourGraph& graph, const std::vector<Edge>& edges, Random& random) {
  const int64_t atoms = graph.num_atoms();
  const Tensor g = random.whole_numbers(random.pick(float_dtypes), {graph.num_edges(), 3});
  Tensor forces = random.whole_numbers(random.one_in(2) ? xp::float64 : g.dtype(), {atoms, 3});
  const Array given_forces = upload(forces, random);
  Tensor total(xp::float64, {3, 3});
  Tensor by_atom(g.dtype(), {atoms, 3, 3});
  int64_t row = 0;
  for (const Edge& e : edges) {
    for (int a = 0; a < 3; ++a) {
      const long double slope = g.real(3 * row + a);
      add_to(forces, 3 * e.centre + a, slope);
      add_to(forces, 3 * e.neighbour + a, -slope);
      for (int b = 0; b < 3; ++b) {
        add_to(total, 3 * a + b, -slope * e.d[b]);
        add_to(by_atom, 9 * e.neighbour + 3 * a + b, -slope * e.d[b]);
      }
    }
    ++row;
  }
  const Array gradients = upload(g, random);
  xp::add_forces(given_forces, graph, gradients);
  EXPECT_TRUE(was_written(given_forces, forces));
  EXPECT_TRUE(matches(xp::virial(graph, gradients), cast_to(g.dtype(), total)));
  EXPECT_TRUE(
      matches(xp::atom_virial(graph, gradients, xp::out(dirty_out(by_atom, random))), by_atom));
}

void expect_graph(const NeighbourGraph& graph, const Problem& problem,
                  const std::vector<Edge>& listed, Random& random) {
  const std::vector<Edge> edges = problem.kept(listed);
  Values offsets(static_cast<std::size_t>(problem.atoms) + 1);
  Values centres, neighbours, origins, vectors, arrivals;
  for (const Edge& e : edges) {
    ++offsets[e.centre + 1];
    centres.push_back(e.centre);
    neighbours.push_back(e.neighbour);
    origins.push_back(e.origin);
    vectors.insert(vectors.end(), e.d.begin(), e.d.end());
    arrivals.resize(std::max<std::size_t>(arrivals.size(), e.neighbour + 1));
    ++arrivals[e.neighbour];
  }
  for (std::size_t atom = 1; atom < offsets.size(); ++atom) offsets[atom] += offsets[atom - 1];

  ASSERT_EQ(graph.num_edges(), std::ssize(edges));
  EXPECT_TRUE(has_values(graph.offsets(), offsets));
  EXPECT_TRUE(has_values(graph.centres(), centres));
  EXPECT_TRUE(has_values(graph.neighbours(), neighbours));
  EXPECT_TRUE(has_values(graph.vectors(), vectors));
  EXPECT_TRUE(has_values(xp::edge_vectors(graph, upload(problem.x, random)), vectors));
  EXPECT_TRUE(has_values(graph.origins(), origins));
  EXPECT_TRUE(has_values(xp::bincount(graph.neighbour_plan()), arrivals));
  EXPECT_TRUE(has_values(xp::take(xp::arange(problem.atoms), graph.centre_plan()), centres));
  expect_sums(graph, edges, random);
}

template <class Check>
void for_random_problems(const Check& check) {
  for (int seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    // After the small ones come many atoms, and then lists that a device's team takes in rounds.
    const bool large = seed >= 41 && seed < 44;
    Problem problem(random, large ? 1500 : random.between(0, 20),
                    large ? 45 : (seed < 44 ? random.between(0, 40) : random.between(64, 400)));
    check(problem, random);
  }
}

TEST(NeighbourGraphProperty, PaddedLists) {
  for_random_problems([](Problem& p, Random& random) {
    const int64_t rows = random.between(p.atoms * 3 / 4, p.atoms);
    std::vector<Edge> edges;
    for (int64_t atom = 0; atom < rows; ++atom) {
      for (int64_t slot = 0; slot < p.slots; ++slot) edges.push_back(p.edge(atom, slot, slot));
    }
    if (p.shifted) p.options.shifts = xp::take_first_n(upload(p.shifts, random), 0, rows);
    const Array lists = upload(cast_to(list_dtype(random), p.lists), random);
    expect_graph(NeighbourGraph::from_padded(upload(p.x, random), xp::take_first_n(lists, 0, rows),
                                             p.options),
                 p, edges, random);
  });
}

TEST(NeighbourGraphProperty, CountedListsWithFlagsAndGarbage) {
  for_random_problems([](Problem& p, Random& random) {
    constexpr int64_t flag = int64_t{1} << 30;
    Tensor lists(xp::int32, p.lists.shape());
    Tensor counts(list_dtype(random), {p.atoms});
    Values ilist;
    std::vector<Edge> edges;
    for (int64_t atom = p.atoms - 1; atom >= 0; --atom) {
      const bool listed = !random.one_in(5);
      const int64_t count = listed ? random.between(0, p.slots) : -7;
      if (listed) ilist.push_back(atom);
      counts.set_real(atom, count);
      for (int64_t slot = 0; slot < p.slots; ++slot) {
        const int64_t at = atom * p.slots + slot;
        if (p.lists.real(at) < 0) p.lists.set_real(at, atom);
        if (slot < count) edges.push_back(p.edge(atom, slot, slot));
        lists.set_real(at,
                       slot < count ? p.lists.real(at) + flag * random.between(-2, 1) : 1 << 28);
      }
    }
    p.options.mask = 0x1FFFFFFF;
    if (p.shifted) p.options.shifts = upload(p.shifts, random);
    expect_graph(
        NeighbourGraph::from_counted(upload(p.x, random), array_of(list_dtype(random), ilist),
                                     upload(counts, random), upload(lists, random), p.options),
        p, edges, random);
  });
}

TEST(NeighbourGraphProperty, PairsInAnyOrder) {
  for_random_problems([](Problem& p, Random& random) {
    std::vector<int64_t> chosen;
    for (int64_t k = 0; k < p.lists.size(); ++k) {
      if (p.lists.real(k) >= 0) chosen.push_back(k);
    }
    const bool shuffled = random.one_in(2);
    for (int64_t k = 1; shuffled && k < std::ssize(chosen); ++k)
      std::swap(chosen[k], chosen[random.between(0, k)]);
    Values i, j, shifts;
    std::vector<Edge> edges;
    for (const int64_t k : chosen) {
      edges.push_back(p.edge(k / p.slots, k % p.slots, std::ssize(edges)));
      i.push_back(edges.back().centre);
      j.push_back(edges.back().neighbour);
      for (int axis = 0; axis < 3; ++axis) shifts.push_back(p.shifts.real(3 * k + axis));
    }
    if (p.shifted) p.options.shifts = array_of(p.x.dtype(), {i.size(), 3}, shifts);
    expect_graph(NeighbourGraph::from_pairs(upload(p.x, random), array_of(list_dtype(random), i),
                                            array_of(list_dtype(random), j), p.options),
                 p, edges, random);
  });
}

Array line_of_three() { return array_of(xp::float64, {3, 3}, {0, 0, 0, 1, 0, 0, 3, 0, 0}); }
Array all_others() { return array_of(xp::int32, {3, 2}, {1, 2, 0, 2, 0, 1}); }

TEST(NeighbourGraph, TakesHostPointersToRows) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const auto x = xp::asarray(Host(), line_of_three());
  int of_0[] = {2, 1};
  int of_2[] = {1};
  int* rows[] = {of_0, nullptr, of_2};
  const auto build = [&] {
    return NeighbourGraph::from_counted(x, xp::asarray(Host(), {2, 0}),
                                        xp::asarray(Host(), {2, 1 << 30, 1}), +rows);
  };
  EXPECT_EQ(xp::to_string(build().neighbours()), "[2 1 1]");
  EXPECT_EQ(xp::to_string(build().offsets()), "[0 2 2 3]");
  of_0[1] = 3;
  EXPECT_THAT(build, ThrowsMessage<xp::IndexError>(HasSubstr("neighbours[0][1] = 3")));
}

TEST(NeighbourGraph, IsAKokkosKernelsGraph) {
  const auto x = xp::asarray({{0.0, 0.0, 0.0}, {1.0, 0.0, 0.0}, {3.0, 0.0, 0.0}});
  const auto lists = xp::asarray({{1, 2}, {0, 2}, {0, 1}});
  const auto graph = NeighbourGraph::from_padded(Exec(), x, lists, {.cutoff = 3});
  const auto crs = xp::make_graph(graph);
  EXPECT_EQ(crs.numRows(), 3);
  EXPECT_EQ(crs.entries.data(), graph.neighbours().data());
  EXPECT_TRUE(has_values(xp::sparse_softmax(crs, xp::zeros<double>(4)), {1, 0.5, 0.5, 1}));

  const auto g = xp::ones<double>(4, 3);
  const Kokkos::View<double**> total = xp::virial(Exec(), graph, xp::edge_vectors(graph, x));
  const Kokkos::View<double***> by_atom = xp::atom_virial(graph, g);
  EXPECT_TRUE(has_values(total, {-10, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(by_atom.extent(0), 3U);
}

TEST(NeighbourGraph, KeepsANanDistanceSoThatItShows) {
  const Array x = array_of(xp::float64, {2, 3}, {0, 0, 0, not_a_number, 0, 0});
  for (const bool canonical : {false, true}) {
    const auto graph = NeighbourGraph::from_pairs(x, ints({0, 0}), ints({1, 1}),
                                                  {.cutoff = 1, .canonical = canonical});
    EXPECT_TRUE(has_values(graph.vectors(), {not_a_number, 0, 0, not_a_number, 0, 0}));
  }
}

TEST(NeighbourGraph, TheDefaultOneIsEmpty) {
  const NeighbourGraph graph;
  const Array none = zeros_of(xp::float64, {0, 3});
  EXPECT_EQ(graph.num_atoms() + graph.num_edges(), 0);
  xp::add_forces(none, graph, none);
  EXPECT_TRUE(has_values(xp::virial(graph, none), Values(9)));
  EXPECT_EQ(xp::atom_virial(graph, none).shape(), Shape({0, 3, 3}));
}

template <class Error, class Call>
void expect_error(const Call& call, const char* words) {
  EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(words)));
}

TEST(NeighbourGraph, NamesWhatIsWrongWithTheLists) {
  const Array x = line_of_three();
  const auto counted = [&](const Values& ilist, const Values& counts) {
    return [=] { NeighbourGraph::from_counted(x, ints(ilist), ints(counts), all_others()); };
  };
  const auto padded = [&](const Array& lists, const xp::NeighbourOptions& options = {}) {
    return [=] { NeighbourGraph::from_padded(x, lists, options); };
  };
  const auto pairs = [&](const Values& i, const Values& j) {
    return [=] { NeighbourGraph::from_pairs(x, ints(i), ints(j)); };
  };
  expect_error<xp::IndexError>(counted({0, 3}, {1, 1, 1}), "ilist[1] = 3 is out of range");
  expect_error<xp::IndexError>(counted({2}, {1, 1}), "ilist[0] = 2 is out of range");
  expect_error<xp::ValueError>(counted({1, 0, 1}, {1, 1, 1}), "] = 1 is repeated");
  expect_error<xp::ValueError>(counted({2, 1}, {1, 3, 1}), "numneigh[1] = 3 is outside [0, 2]");
  expect_error<xp::ValueError>(counted({2}, {1, 1, -1}), "numneigh[2] = -1");
  expect_error<xp::IndexError>(padded(array_of(xp::int64, {2, 2}, {-1, 1, 0, 4294967296})),
                               "neighbours[1, 1] = 4294967296 is out of range for the 3 atoms");
  expect_error<xp::IndexError>(padded(array_of(xp::uint64, {1, 1}, {highest(xp::uint64)})),
                               "neighbours[0, 0] = 18446744073709551615");
  expect_error<xp::ShapeError>(padded(zeros_of(xp::int32, {4, 1})), "x has only 3 atoms");
  expect_error<xp::TypeError>(padded(x), "neighbours must hold integers");
  expect_error<xp::ValueError>(padded(all_others(), {.cutoff = -1}), "cutoff = -1");
  expect_error<xp::ShapeError>(padded(all_others(), {.shifts = x}), "must have shape (3, 2, 3)");
  expect_error<xp::IndexError>(pairs({2, 3}, {0, 0}), "i[1] = 3");
  expect_error<xp::ValueError>(pairs({-1}, {0}), "i[0] = -1");
  expect_error<xp::IndexError>(pairs({2, 0}, {0, -1}), "j[1] = -1");
  expect_error<xp::ShapeError>(pairs({2, 0}, {0}), "j has shape (1,)");
}

TEST(NeighbourGraph, RefusesOperandsThatDoNotFitIt) {
  const auto graph = NeighbourGraph::from_padded(line_of_three(), all_others());
  const Array forces = zeros_of(xp::float32, {3, 3});
  expect_error<xp::ShapeError>([&] { xp::add_forces(forces, graph, forces); }, "has 6 edges");
  expect_error<xp::TypeError>([&] { xp::add_forces(forces, graph, graph.vectors()); }, "widen");
  expect_error<xp::ShapeError>([&] { xp::edge_vectors(graph, graph.vectors()); }, "has 3 atoms");
  expect_error<xp::ValueError>([&] { xp::add_at(graph.neighbours(), ints({0}), 9); }, "read-only");
  expect_error<xp::StateError>([&] { graph.origins(); }, ".origins = true");
  EXPECT_TRUE(has_values(forces, Values(9)));
}

TEST(NeighbourGraph, AWarmStepAllocatesNothingWhileTheEdgeCountChanges) {
  Random random(3);
  const int64_t atoms = 2000;
  const Array x = upload(random.reals(xp::float64, {atoms, 3}, 0, 1));
  const Array lists = upload(random.indices(xp::int32, {atoms, 60}, atoms));
  const Array ilist = xp::arange(atoms);
  const Array counts = xp::full({atoms}, 60);
  const Array forces = zeros_of(xp::float64, {atoms, 3});
  NeighbourGraph graph;
  std::vector<int64_t> edges;
  const auto step = [&](double cutoff) {
    graph = NeighbourGraph::from_counted(x, ilist, counts, lists, {.cutoff = cutoff});
    xp::add_forces(forces, graph, graph.vectors());
    xp::virial(graph, graph.vectors());
    xp::atom_virial(graph, graph.vectors());
    edges.push_back(graph.num_edges());
  };
  xp::release_cached_memory();
  for (int warming = 0; warming < 3; ++warming) step(0.8);
  for (const double cutoff : {0.81, 0.78, 0.82, 0.79}) {
    const Trace trace = record([&] { step(cutoff); });
    EXPECT_NE(edges.back(), edges.front());
    EXPECT_THAT(trace.allocations, IsEmpty());
    EXPECT_THAT(trace.global_fences, IsEmpty());
    EXPECT_LE(trace.instance_fences.size(), 1U);
    for (const Trace::Kernel& kernel : trace.kernels)
      EXPECT_THAT(kernel.label, testing::StartsWith("xp::"));
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

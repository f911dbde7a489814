// A gather, a scatter, a count and a sparse softmax on four atoms, checked against known values.

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <tuple>
#include <xp/sparse.hpp>
#include <xp/xp.hpp>

namespace {

// README begins
// Edge e joins atom i(e) to atom j(e). The edges of atom a are [offsets(a), offsets(a + 1)).
auto survey(const Kokkos::View<double**>& x, const Kokkos::View<int*>& offsets,
            const Kokkos::View<int*>& i, const Kokkos::View<int*>& j,
            const Kokkos::View<double*>& scores) {
  const Kokkos::View<double**> sums("sums", x.extent(0), 3);
  const auto x_j = xp::take(x, j, 0);  // each edge's neighbour position
  xp::add_at(sums, i, x_j);            // summed per atom, in place
  const auto counts = xp::bincount(i, {.minlength = x.extent(0)});
  const auto weights = xp::sparse_softmax(xp::make_graph(offsets, j), scores);
  return std::tuple(sums, counts, weights);  // all of them Kokkos Views
}
// README ends

/// Prints a rank-1 View from any memory space, and compares it with `expected`.
template <class View>
bool check(const char* label, const View& view, std::initializer_list<double> expected) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  bool right = host.extent(0) == expected.size();
  std::size_t k = 0;
  for (const double value : expected) {
    right = right && std::abs(static_cast<double>(host(k++)) - value) < 1e-14;
  }
  std::cout << label << ": " << xp::to_string(view) << (right ? "\n" : " is wrong\n");
  return right;
}

bool run() {
  // Atom 0 has the neighbours 1 and 2, and atom 3 has none.
  const auto x = xp::asarray({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}, {7.0, 8.0, 9.0}, {0.0, 0.0, 0.0}});
  const auto offsets = xp::asarray({0, 2, 3, 4, 4});
  const auto i = xp::asarray({0, 0, 1, 2});
  const auto j = xp::asarray({1, 2, 0, 0});
  const auto scores = xp::asarray({0.0, std::log(3.0), 5.0, -5.0});

  const auto results = survey(x, offsets, i, j, scores);

  // A dense copy, because Kokkos cannot mirror a strided View across memory spaces.
  const auto column = [&](int axis) {
    return xp::astype<double>(Kokkos::subview(std::get<0>(results), Kokkos::ALL, axis));
  };
  bool right = check("sums of x", column(0), {11, 1, 1, 0});
  right = check("sums of y", column(1), {13, 2, 2, 0}) && right;
  right = check("sums of z", column(2), {15, 3, 3, 0}) && right;
  right = check("counts", std::get<1>(results), {2, 1, 1, 0}) && right;
  return check("weights", std::get<2>(results), {0.25, 0.75, 1, 1}) && right;
}

}  // namespace

int main(int argc, char** argv) {
  setenv("OMP_PROC_BIND", "false", 0);  // Kokkos warns if it is unset, which means the same.
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    return run() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const xp::Error& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

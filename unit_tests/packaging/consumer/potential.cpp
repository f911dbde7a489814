#include <xp/potential.hpp>

#include <vector>
#include <xp/xp.hpp>

// Manual begins
// Each pair of atoms within 3 angstrom is a spring whose length at rest is 3.
xp::Array springs(const xp::Array& types, const xp::Array& centres, const xp::Array& /*neighbours*/,
                  const xp::Array& vectors) {
  const xp::Array r = xp::linalg::vector_norm(vectors, {.axis = 1});
  return xp::segment_sum(xp::square(r - 3) / 4, centres, types.symbolic_extent(0));
}

xp::Array forces_on(const xp::Array& types, const xp::Array& positions, const xp::Array& cell) {
  const auto potential = xp::Potential::capture(springs, {.cutoff = 3.0, .elements = {"O", "H"}});
  return potential(types, positions, {.cell = cell}).forces;
}
// Manual ends

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const xp::Array positions = xp::asarray(std::vector<std::vector<double>>{{0, 0, 0}, {1, 0, 0}});
  const xp::Array forces = forces_on(xp::asarray(std::vector{0, 1}), positions, 9 * xp::eye(3));
  return xp::abs(forces(1, 0) - 2).item<double>() < 1e-12 ? 0 : 1;
}

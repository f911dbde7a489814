// 7. Capture a potential with its forces, save it, and run it at another size.

#include <filesystem>
#include <utility>

#include "check.hpp"

namespace {

// Manual begins
// Each edge (i, j) is a spring of length 1.
auto springs(const xp::Array& positions, const xp::Array& i, const xp::Array& j) {
  xp::Tape tape;
  const xp::Array x = tape.leaf(positions);
  const xp::Array r = xp::linalg::vector_norm(xp::take(x, j, 0) - xp::take(x, i, 0), {.axis = 1});
  const xp::Array energies = xp::segment_sum(xp::square(r - 1) / 2, i, x.symbolic_extent(0));
  return std::pair(energies, -xp::grad(xp::sum(energies), x));
}

void save_springs(const std::string& path) {
  const xp::Input ends(xp::int32, {"edges"});
  xp::capture(springs, {xp::Input(xp::float64, {"atoms", 3}), ends, ends}).save(path);
}
// Manual ends

}  // namespace

void programs_tutorial(const std::string& path) {
  if (!std::filesystem::exists(path)) save_springs(path);
  const xp::Program program = xp::Program::load(path);
  std::cout << program << '\n';

  const xp::Array x = xp::asarray({{0.0, 0.0, 0.0}, {3.0, 0.0, 0.0}, {3.0, 0.5, 0.0}});
  const std::vector<xp::Array> results = program(x, xp::asarray({0, 1}), xp::asarray({1, 2}));
  show("energies", results.at(0), xp::asarray({2.0, 0.125, 0.0}));
  show("forces", results.at(1), xp::asarray({{2.0, 0.0, 0.0}, {-2.0, -0.5, 0.0}, {0.0, 0.5, 0.0}}));
}

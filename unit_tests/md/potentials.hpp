#pragma once

// Small energy functions and structures for the tests of potentials.

#include <vector>
#include <xp/potential.hpp>

#include "support/arrays.hpp"

namespace xp_test {

inline constexpr double test_cutoff = 3;

inline Array lengths_of(const Array& vectors) {
  return xp::linalg::vector_norm(vectors, {.axis = 1});
}
inline Array fading(const Array& r) { return xp::pow(1 - r / test_cutoff, 3); }

/// An embedded-atom energy, in which a neighbour's density grows with its type.
inline Array embedded_atoms(const Array& types, const Array& centres, const Array& neighbours,
                            const Array& vectors) {
  const Array strength = 1 + xp::astype(xp::take(types, neighbours, 0), vectors.dtype());
  return -xp::sqrt(1 + xp::segment_sum(strength * fading(lengths_of(vectors)), centres,
                                       types.symbolic_extent(0)));
}

/// Three rounds of messages, of two numbers each.
inline Array passed_messages(const Array& types, const Array& centres, const Array& neighbours,
                             const Array& vectors) {
  const Array weights = fading(lengths_of(vectors))(xp::ellipsis, xp::newaxis);
  const Array kinds = xp::astype(types, vectors.dtype());
  Array h = xp::stack({1 + kinds, 0.5 - kinds}, {.axis = 1});
  for (int round = 0; round < 3; ++round)
    h = xp::sin(h + xp::segment_sum(weights * xp::take(h, neighbours, 0), centres,
                                    types.symbolic_extent(0)));
  return xp::prod(h, {.axis = 1});
}

template <class Function>
xp::Potential potential_of(const Function& energy, DType dtype = xp::float64) {
  return xp::Potential::capture(energy,
                                {.cutoff = test_cutoff, .elements = {"A", "B"}, .dtype = dtype});
}

/// Atoms of two types near the sites of a skewed lattice, which is 1.5 apart.
struct TestCrystal {
  explicit TestCrystal(int side, int seed = 1) {
    Random random(seed);
    const int64_t atoms = int64_t{side} * side * side;
    const Array steps = array_of(xp::float64, {3, 3}, {1.5, 0, 0, 0.2, 1.5, 0, -0.1, 0.3, 1.5});
    const Array numbers = xp::arange(0, atoms, {.dtype = xp::int64});
    const Array sites = xp::stack({numbers % side, xp::floor_divide(numbers, side) % side,
                                   xp::floor_divide(numbers, side * side)},
                                  {.axis = 1});
    cell = side * steps;
    positions = xp::matmul(xp::astype(sites, xp::float64), steps) +
                upload(random.reals(xp::float64, {atoms, 3}, -0.2, 0.2));
    types = upload(random.indices(xp::int32, {atoms}, 2));
  }

  xp::Prediction under(const xp::Potential& potential) const {
    return potential(types, positions, {.cell = cell, .atom_virial = true});
  }

  Array cell;
  Array positions;
  Array types;
};

inline double largest_difference(const Array& a, const Array& b) {
  return xp::max(xp::abs(a - b)).item<double>();
}

}  // namespace xp_test

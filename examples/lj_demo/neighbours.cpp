#include "neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <stdexcept>
#include <string>

#include "cell_list.hpp"
#include "numbers.hpp"

namespace lj {
namespace {

/// Not zero, because atoms on opposite faces of the box coincide only up to rounding.
constexpr double coincident_distance = 1e-8;

void check_pair_count(double pairs, const PairLimit& limit, double cutoff) {
  if (pairs <= static_cast<double>(limit.pairs)) return;
  throw std::runtime_error("the cutoff " + format_real(cutoff) + " gives about " +
                           format_real(pairs) + " pairs, but the limit is " +
                           std::to_string(limit.pairs) + " (" + limit.reason +
                           "); use a smaller cutoff");
}

/// In a box thinner than the cutoff, an atom's own images can outnumber what the density gives.
double pairs_from_density(const System& system, double cutoff) {
  const Box box = reduce_tilt(system.box);
  const auto atoms = static_cast<double>(system.positions.size());
  const double disc = std::numbers::pi * cutoff * cutoff;
  const double in_ball = atoms * (4 * disc * cutoff / 3) / volume(box);
  const double images_in_plane = disc / norm(cross(box.a, box.b));
  const double images_in_line = 2 * cutoff / norm(box.a);
  return atoms * std::max({in_ball, images_in_plane, images_in_line});
}

template <class Visit>
void for_each_neighbour(const System& system, double cutoff, const CellList& cells,
                        std::size_t atom, const Visit& visit) {
  cells.for_each_candidate(atom, [&](std::size_t other, const Vec3& shift) {
    const Vec3 separation = system.positions[other] - system.positions[atom] + shift;
    const double squared = dot(separation, separation);
    if (squared < coincident_distance * coincident_distance) {
      throw std::runtime_error("atoms " + std::to_string(system.ids[std::min(atom, other)]) +
                               " and " + std::to_string(system.ids[std::max(atom, other)]) +
                               " coincide" +
                               (shift == Vec3{} ? "" : " across the periodic boundary"));
    }
    if (squared < cutoff * cutoff) visit(other, shift);
  });
}

/// A cluster in a large box has far more pairs than the mean density suggests.
double pairs_from_sample(const System& system, double cutoff, const CellList& cells) {
  const std::size_t atoms = system.positions.size();
  const std::size_t samples = std::min<std::size_t>(atoms, 61);
  std::size_t found = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    for_each_neighbour(system, cutoff, cells, sample * atoms / samples,
                       [&](std::size_t, const Vec3&) { ++found; });
  }
  return static_cast<double>(found) * static_cast<double>(atoms) / static_cast<double>(samples);
}

}  // namespace

void check_cutoff(double cutoff) {
  if (!std::isfinite(cutoff) || cutoff <= 0) {
    throw std::runtime_error("the cutoff must be finite and greater than 0, not " +
                             format_real(cutoff));
  }
}

NeighbourList find_neighbours(const System& system, double cutoff, const PairLimit& limit) {
  check_cutoff(cutoff);
  NeighbourList list;

  if (system.positions.empty()) return list;

  check_pair_count(pairs_from_density(system, cutoff), limit, cutoff);
  const CellList cells(system, cutoff);
  const double estimate = pairs_from_sample(system, cutoff, cells);
  check_pair_count(estimate, limit, cutoff);

  const auto capacity = static_cast<std::size_t>(1.1 * estimate);
  list.i.reserve(capacity);
  list.j.reserve(capacity);
  list.shifts.reserve(capacity);
  for (std::size_t atom = 0; atom < system.positions.size(); ++atom) {
    for_each_neighbour(system, cutoff, cells, atom, [&](std::size_t other, const Vec3& shift) {
      list.i.push_back(static_cast<std::int32_t>(atom));
      list.j.push_back(static_cast<std::int32_t>(other));
      list.shifts.push_back(shift);
    });
    check_pair_count(static_cast<double>(list.i.size()), limit, cutoff);
  }
  return list;
}

}  // namespace lj

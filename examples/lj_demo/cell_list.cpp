#include "cell_list.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "numbers.hpp"

namespace lj {
namespace {

/// Further out, a coordinate keeps too few digits to place the atom within the box.
constexpr double most_box_lengths = 1e9;

/// A bound on the rounding error in any atom's fractional coordinate along `axis`.
double fraction_error(const System& system, const Vec3& axis) {
  double largest = 0;
  for (std::size_t atom = 0; atom < system.positions.size(); ++atom) {
    const Vec3& position = system.positions[atom];
    const double box_lengths = std::abs(position.x * axis.x) + std::abs(position.y * axis.y) +
                               std::abs(position.z * axis.z);
    if (!(box_lengths <= most_box_lengths)) {
      throw std::runtime_error("atom " + std::to_string(system.ids[atom]) + " is more than " +
                               format_real(most_box_lengths) + " box lengths from the origin");
    }
    largest = std::max(largest, box_lengths);
  }
  return 32 * std::numeric_limits<double>::epsilon() * (1 + largest);
}

}  // namespace

CellList::CellList(const System& system, double cutoff) : box_(reduce_tilt(system.box)) {
  const std::array<Vec3, 3> axes = reciprocal(box_);
  for (std::size_t d = 0; d < 3; ++d) {
    // The margins keep rounding from hiding a pair, and the cell count within 64 bits.
    const double fraction = (1 + 1e-9) * cutoff * norm(axes[d]) + fraction_error(system, axes[d]);
    const double cells = std::max(1.0, std::floor(1 / fraction));
    cell_counts_[d] = static_cast<std::int64_t>(cells);
    reach_[d] = static_cast<std::int64_t>(std::ceil(fraction * cells));
  }

  // Positions are never wrapped: in a huge box that would cost them their digits.
  places_.reserve(system.positions.size());
  for (const Vec3& position : system.positions) {
    Cell cell{};
    std::array<double, 3> image{};
    for (std::size_t d = 0; d < 3; ++d) {
      const double fraction = dot(position, axes[d]);
      image[d] = std::floor(fraction);
      const double scaled = (fraction - image[d]) * static_cast<double>(cell_counts_[d]);
      cell[d] = std::min(static_cast<std::int64_t>(scaled), cell_counts_[d] - 1);
    }
    members_[cell].push_back(places_.size());
    places_.push_back({cell, {image[0], image[1], image[2]}});
  }
}

CellList::Place CellList::fold(const Cell& unbounded) const {
  Cell cell{};
  std::array<double, 3> image{};
  for (std::size_t d = 0; d < 3; ++d) {
    const std::int64_t count = cell_counts_[d];
    cell[d] = (unbounded[d] % count + count) % count;
    const std::int64_t boxes = (unbounded[d] - cell[d]) / count;
    image[d] = static_cast<double>(boxes);
  }
  return {cell, {image[0], image[1], image[2]}};
}

std::size_t CellList::CellHash::operator()(const Cell& cell) const noexcept {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  std::uint64_t hash = 0;
  for (const std::int64_t coordinate : cell) {
    hash = (hash ^ static_cast<std::uint64_t>(coordinate)) * golden_ratio;
    hash ^= hash >> 32U;
  }
  return hash;
}

}  // namespace lj

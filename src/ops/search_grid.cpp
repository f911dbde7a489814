#include "ops/search_grid.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"

namespace xp::detail {
namespace {

// A coordinate may be this many times the cutoff, or the cell's least height if that is smaller.
// Its rounding then moves an atom by a few thousandths of the cutoff, which `bin_margin` covers,
// and the number of cells between two atoms is exact in a double.
constexpr double farthest_ratio = 1e12;
constexpr double bin_margin = 1.01;
// No two atoms can be this many bins apart, so an axis that has as many never wraps.
constexpr double bins_of_open_axis = 0x1p42;
constexpr double most_images = 1e7;

double dot_of(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
double length_of(const Vector3& a) { return std::hypot(a[0], a[1], a[2]); }
Vector3 divided(const Vector3& a, double by) { return {a[0] / by, a[1] / by, a[2] / by}; }
Vector3 direction_of(const Vector3& a) { return divided(a, length_of(a)); }

Vector3 cross_of(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Returns a + times b. A large tilt cancels almost entirely, and fma keeps the digits that remain.
Vector3 plus_multiple(const Vector3& a, double times, const Vector3& b) {
  return {std::fma(times, b[0], a[0]), std::fma(times, b[1], a[1]), std::fma(times, b[2], a[2])};
}

// Subtracts the whole multiple of `step` that shortens `edge` most, and says whether any does.
bool shorten(Vector3& edge, const Vector3& step) {
  const double count = std::round(dot_of(edge, direction_of(step)) / length_of(step));
  const Vector3 shorter = plus_multiple(edge, -count, step);
  // Rounding must not pass for progress.
  const bool gains = length_of(shorter) < (1 - 1e-12) * length_of(edge);
  if (gains) edge = shorter;
  return gains;
}

// Replaces the vectors with the shortest that give the same lattice. Their cell is nearly
// rectangular, so that its bins hold few atoms beyond the cutoff, however the given one was tilted.
void reduce_tilt(std::vector<Vector3>& edges) {
  if (edges.size() < 2) return;
  const auto shorten_third = [&] {
    return shorten(edges[2], edges[1]) || shorten(edges[2], edges[0]) ||
           shorten(edges[2], plus_multiple(edges[0], 1, edges[1])) ||
           shorten(edges[2], plus_multiple(edges[0], -1, edges[1]));
  };
  do {
    std::ranges::stable_sort(edges, {}, length_of);
  } while (shorten(edges[1], edges[0]) || (edges.size() == 3 && shorten_third()));
}

// Returns the directions of the vectors, and then as many at right angles to them as make three.
std::array<Vector3, 3> directions_around(const std::vector<Vector3>& edges) {
  std::array<Vector3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::ranges::transform(edges, axes.begin(), direction_of);
  if (edges.size() == 1) {
    Vector3 across{};
    across[std::ranges::min_element(axes[0], {}, [](double c) { return std::abs(c); }) -
           axes[0].begin()] = 1;
    axes[1] = direction_of(cross_of(axes[0], across));
  }
  if (edges.size() == 1 || edges.size() == 2) axes[2] = direction_of(cross_of(axes[0], axes[1]));
  return axes;
}

// A vector that is zero or not finite has a direction of NaN, which fails the comparison.
// Vectors that only rounding keeps apart pass, and reduce to a cell that is refused as too thin.
bool are_independent(const std::vector<Vector3>& edges) {
  const std::array<Vector3, 3> axes = directions_around(edges);
  return std::abs(dot_of(axes[0], cross_of(axes[1], axes[2]))) > 0;
}

}  // namespace

kernels::SearchGrid search_grid(const char* call, std::vector<Vector3> translations,
                                double cutoff) {
  const bool was_independent = are_independent(translations);
  if (was_independent) reduce_tilt(translations);
  if (!was_independent || !are_independent(translations)) {
    fail<ValueError>(call,
                     "the cell's periodic vectors must be finite and independent; one that is zero "
                     "needs `periodic` to be false");
  }
  const std::array<Vector3, 3> axes = directions_around(translations);
  const double width = bin_margin * cutoff;
  kernels::SearchGrid grid{{}, {}, {}, {}, cutoff, farthest_ratio * cutoff};
  double images = 1;
  for (std::size_t k = 0; k < 3; ++k) {
    // The height is the distance between the two faces of the cell that this axis crosses.
    Vector3 normal = direction_of(cross_of(axes[(k + 1) % 3], axes[(k + 2) % 3]));
    if (dot_of(normal, axes[k]) < 0) normal = divided(normal, -1);
    double height = bins_of_open_axis * width;
    if (k < translations.size() && dot_of(normal, translations[k]) < height) {
      height = dot_of(normal, translations[k]);
      std::ranges::copy(translations[k], grid.lattice[k]);
    }
    std::ranges::copy(divided(normal, height), grid.reciprocal[k]);
    grid.bins[k] = static_cast<int64_t>(std::max(height / width, 1.0));
    const double reach = std::ceil(width / height);
    images *= 2 * reach + 1;
    if (!(images <= most_images)) {
      fail<ValueError>(call, "the cutoff ", Scalar(cutoff),
                       " spans too many copies of the cell, which is only ", Scalar(height),
                       " across; the limit is 10^7 copies");
    }
    grid.reach[k] = static_cast<int>(reach);
    grid.farthest = std::min(grid.farthest, farthest_ratio * height);
  }
  return grid;
}

}  // namespace xp::detail

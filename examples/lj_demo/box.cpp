#include "box.hpp"

#include <cmath>
#include <utility>

namespace lj {
namespace {

double determinant(const Box& box) { return dot(box.a, cross(box.b, box.c)); }

/// Subtracts the whole multiple of `step` that shortens `edge` most; false if none does.
bool shorten(Vec3& edge, const Vec3& step) {
  const double count = std::round(dot(edge, step) / dot(step, step));
  // A large tilt cancels almost entirely; fma keeps the digits that remain.
  const Vec3 shorter{std::fma(-count, step.x, edge.x), std::fma(-count, step.y, edge.y),
                     std::fma(-count, step.z, edge.z)};
  constexpr double least_gain = 1e-12;  // rounding must not pass for progress
  const bool gained = norm(shorter) < (1 - least_gain) * norm(edge);
  if (gained) edge = shorter;
  return gained;
}

}  // namespace

double volume(const Box& box) { return std::abs(determinant(box)); }

bool has_volume(const Box& box) {
  return std::isnormal(volume(box)) &&
         volume(box) > 1e-14 * norm(box.a) * norm(box.b) * norm(box.c);
}

std::array<Vec3, 3> reciprocal(const Box& box) {
  const double scale = 1 / determinant(box);
  return {scale * cross(box.b, box.c), scale * cross(box.c, box.a), scale * cross(box.a, box.b)};
}

Box reduce_tilt(const Box& box) {
  auto [a, b, c] = box;
  do {
    if (norm(b) < norm(a)) std::swap(a, b);
    if (norm(c) < norm(b)) std::swap(b, c);
    if (norm(b) < norm(a)) std::swap(a, b);
  } while (shorten(b, a) || shorten(c, b) || shorten(c, a) || shorten(c, a + b) ||
           shorten(c, a - b));
  return {a, b, c};
}

}  // namespace lj

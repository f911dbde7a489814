#pragma once

#include <array>

#include "vec3.hpp"

namespace lj {

/// The edge vectors of a box that is periodic in all directions, so its origin does not matter.
struct Box {
  Vec3 a;
  Vec3 b;
  Vec3 c;
};

/// The displacement of the periodic image that is `counts` edges away.
inline Vec3 translation(const Box& box, const Vec3& counts) {
  return counts.x * box.a + counts.y * box.b + counts.z * box.c;
}

double volume(const Box& box);
/// False if the edges lie in one plane, up to rounding.
bool has_volume(const Box& box);

/// The vectors whose dot products with a position are its fractional coordinates.
std::array<Vec3, 3> reciprocal(const Box& box);

/// The least tilted box with the same periodic images, shortest edge first.
Box reduce_tilt(const Box& box);

}  // namespace lj

#include "md/structures/box.hpp"

#include <cmath>

namespace xp::detail::md {
namespace {

double determinant(const Box& box) { return dot(box.a, cross(box.b, box.c)); }

}  // namespace

double volume(const Box& box) { return std::abs(determinant(box)); }

bool has_volume(const Box& box) {
  return std::isnormal(volume(box)) &&
         volume(box) > 1e-14 * norm(box.a) * norm(box.b) * norm(box.c);
}

}  // namespace xp::detail::md

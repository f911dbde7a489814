#pragma once

#include "md/structures/vec3.hpp"

namespace xp::detail::md {

/// The edge vectors of a box whose origin does not matter, since it only says how a system repeats.
struct Box {
  Vec3 a;
  Vec3 b;
  Vec3 c;
};

double volume(const Box& box);
/// False if the edges lie in one plane, up to rounding.
bool has_volume(const Box& box);

}  // namespace xp::detail::md

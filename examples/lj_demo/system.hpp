#pragma once

#include <cstdint>
#include <vector>

#include "box.hpp"
#include "vec3.hpp"

namespace lj {

/// Atoms in order of id. A position may lie outside the box.
struct System {
  Box box;
  std::vector<std::int64_t> ids;
  std::vector<Vec3> positions;
};

}  // namespace lj

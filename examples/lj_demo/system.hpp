#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "box.hpp"
#include "vec3.hpp"

namespace lj {

using TypeLabels = std::map<std::string, std::int64_t>;

/// Atoms in order of id. A position may lie outside the box.
struct System {
  Box box;
  std::vector<std::int64_t> ids;
  std::vector<Vec3> positions;
  /// From a data file: each atom's type, from 1, and the type that each label stands for.
  std::vector<std::int64_t> types = {};
  TypeLabels labels = {};
};

}  // namespace lj

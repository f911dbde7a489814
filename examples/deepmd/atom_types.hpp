#pragma once

// Decides which of the model's types each of an input's atom types is. --types comes first, then
// whatever the input says, and then the model's order.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model.hpp"
#include "system.hpp"

namespace deepmd {

struct TypeMapping {
  /// The place in the model's type_map of each type that an atom has, by the input's numbers.
  std::map<std::int64_t, int> places;
  /// Where the mapping comes from, for a person to read.
  std::string source;
  /// A reason to doubt it, or nothing.
  std::string warning = {};
};

/// An input's atom types, and the names that the user gave them.
struct InputTypes {
  /// For messages.
  std::string file;
  /// Of each atom.
  const std::vector<std::int64_t>& numbers;
  const std::vector<std::string>& given_names;
};

/// For a DeePMD system, whose types start at 0. `names` is its type_map.raw, or empty.
TypeMapping map_folder_types(const InputTypes& types, const std::vector<std::string>& names,
                             const Model& model);

/// For a LAMMPS data file, whose types start at 1. Throws if what it says is contradictory.
TypeMapping map_data_file_types(const InputTypes& types, const lj::Description& description,
                                const Model& model);

}  // namespace deepmd

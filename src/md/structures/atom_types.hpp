#pragma once

// Decides which of the model's types each of an input's atom types is. --types comes first, then
// whatever the input says, and then the model's order.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "md/structures/system.hpp"
#include "xp/potential.hpp"

namespace xp::detail::md {

struct TypeMapping {
  /// The place in the model's elements of each type that an atom has, by the input's numbers.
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
                             const Potential& model);

/// For an XYZ file, whose types start at 0 and are named by their `species`. One that the model
/// lacks may be a type of the model in another case, or the only one that begins with that symbol.
TypeMapping map_species(const InputTypes& types, const std::vector<std::string>& species,
                        const Potential& model);

/// For a LAMMPS data file, whose types start at 1. Throws if what it says is contradictory.
TypeMapping map_data_file_types(const InputTypes& types, const Description& description,
                                const Potential& model);

}  // namespace xp::detail::md

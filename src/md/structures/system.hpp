#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "md/structures/box.hpp"
#include "md/structures/vec3.hpp"

namespace xp::detail::md {

/// One line of a data file that may say what an atom type is. Its words are as they were written,
/// since a program that ignores the types has no reason to refuse them.
struct TypeNote {
  enum class Source : std::uint8_t { label, masses, comment };

  Source source;
  std::size_t line;
  /// 0 if the line names none of the types.
  std::int64_t type;
  /// The label, or the first word of the comment.
  std::string name;
  std::string mass = {};
};

/// What a data file says beyond its box and positions.
struct Description {
  std::string title;
  std::vector<TypeNote> notes;
  /// The atom style that the columns were read in.
  std::string style;
  /// Another style that fits every line and gives other types, or nothing.
  std::string rival_style;
};

/// Atoms in order of id. A position may lie outside the box.
struct System {
  Box box;
  std::vector<std::int64_t> ids;
  std::vector<Vec3> positions;
  /// These are the input's own numbers, which start at 1 in a data file, and elsewhere at 0.
  std::vector<std::int64_t> types = {};
  Description description = {};
  std::array<bool, 3> periodic = {true, true, true};
};

}  // namespace xp::detail::md

#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "md/structures/box.hpp"
#include "md/structures/line_reader.hpp"
#include "md/structures/system.hpp"

namespace xp::detail::md {

struct DataHeader {
  std::int64_t atom_count = 0;
  /// Unbounded when the header does not say.
  std::int64_t type_count = std::numeric_limits<std::int64_t>::max();
  Box box;
  /// Only the styles with a molecule id can have bonds, angles, dihedrals or impropers.
  bool has_topology = false;
  /// From a comment with a word for each type, as in `2 atom types # H O`.
  std::vector<TypeNote> notes;
};

/// Leaves `lines` at the first section name.
DataHeader read_header(LineReader& lines);

/// Whether the current line is one that `read_header` takes values from.
bool at_header_keyword(const LineReader& lines);

}  // namespace xp::detail::md

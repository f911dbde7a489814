#pragma once

#include <cstdint>
#include <limits>

#include "box.hpp"
#include "line_reader.hpp"

namespace lj {

struct DataHeader {
  std::int64_t atom_count = 0;
  /// Unbounded when the header does not say.
  std::int64_t type_count = std::numeric_limits<std::int64_t>::max();
  Box box;
};

/// Leaves `lines` at the first section name.
DataHeader read_header(LineReader& lines);

/// Whether the current line is one that `read_header` takes values from.
bool at_header_keyword(const LineReader& lines);

}  // namespace lj

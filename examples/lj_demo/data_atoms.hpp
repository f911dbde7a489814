#pragma once

#include "data_header.hpp"
#include "line_reader.hpp"
#include "system.hpp"

namespace lj {

/// Reads from the `Atoms` line to the next section name.
System read_atoms(LineReader& lines, const DataHeader& header, const TypeLabels& labels);

}  // namespace lj

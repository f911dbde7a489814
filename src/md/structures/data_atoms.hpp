#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "md/structures/data_header.hpp"
#include "md/structures/line_reader.hpp"
#include "md/structures/system.hpp"

namespace xp::detail::md {

/// The type that each label stands for.
using TypeLabels = std::map<std::string, std::int64_t>;

/// The type that a word stands for, as a number or as a label, or else 0.
std::int64_t type_named(const std::string& word, const TypeLabels& labels);

/// Reads from the `Atoms` line to the next section name. A `style` that is not empty overrules
/// what the file says.
System read_atoms(LineReader& lines, const DataHeader& header, const TypeLabels& labels,
                  const std::string& style);

}  // namespace xp::detail::md

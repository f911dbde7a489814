#pragma once

// Names the files that people mistake for a LAMMPS data file, and says how to convert them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xp::detail::md {

/// For a format that its first bytes prove.
std::optional<std::string> describe_by_signature(std::string_view start);

/// These two take a file's first lines, at least one, split into words.
bool has_data_header(const std::vector<std::vector<std::string>>& lines);
bool starts_like_xyz(const std::vector<std::vector<std::string>>& lines);

/// For a text format, from its first lines split into words. A data file's title may be any text,
/// so ask only about a file whose header was refused.
std::optional<std::string> describe_by_layout(const std::vector<std::vector<std::string>>& lines);

}  // namespace xp::detail::md

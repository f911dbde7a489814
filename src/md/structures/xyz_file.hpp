#pragma once

// Reads extended XYZ, and plain XYZ, whose structures have open boundaries.

#include <istream>
#include <string>
#include <string_view>

#include "md/structures/frame.hpp"

namespace xp::detail::md {

/// Returns whether a file's name or its first lines are those of XYZ.
bool is_xyz(const std::string& path, std::string_view text);

/// Returns at least one frame, or throws a FileError. The types are numbered in the order in which
/// their species first appear, and a species that is given as an atomic number gets its symbol.
NamedFrames read_xyz(std::istream& input, const std::string& name, const FrameRequest& request);

}  // namespace xp::detail::md

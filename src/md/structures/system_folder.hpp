#pragma once

// Reads a DeePMD system: type.raw, perhaps type_map.raw and nopbc, and set.* folders of frames.

#include <string>
#include <vector>

#include "md/structures/frame.hpp"

namespace xp::detail::md {

/// Returns the folder itself if it is a system, or else the systems at any depth below it, sorted.
/// Throws a FileError if there is none.
std::vector<std::string> find_system_folders(const std::string& path);

/// Returns at least one frame, in the order of the sets' names, as in DeePMD-kit. The names are
/// those of type_map.raw. Throws a FileError, or an xp::Error for a damaged .npy file.
NamedFrames read_system_folder(const std::string& path, const FrameRequest& request);

}  // namespace xp::detail::md

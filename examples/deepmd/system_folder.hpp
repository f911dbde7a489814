#pragma once

// Reads a DeePMD system: type.raw, perhaps type_map.raw and nopbc, and set.* folders of frames.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "box.hpp"

namespace deepmd {

struct FolderFrame {
  /// Unset for open boundaries.
  std::optional<lj::Box> box;
  std::vector<lj::Vec3> positions;
  /// The file and the row, for messages.
  std::string place;
};

struct SystemFolder {
  /// Of each atom, from 0.
  std::vector<std::int64_t> types;
  /// The words of type_map.raw, if there is one.
  std::vector<std::string> names;
  /// At least one, in the order of the sets' names, as in DeePMD-kit.
  std::vector<FolderFrame> frames;
};

/// Stops after `most_frames`. Throws lj::FileError, or an xp::Error for a damaged .npy file.
SystemFolder read_system_folder(const std::string& path, std::int64_t most_frames);

}  // namespace deepmd

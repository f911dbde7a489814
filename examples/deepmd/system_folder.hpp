#pragma once

// Reads a DeePMD system: type.raw, perhaps type_map.raw and nopbc, and set.* folders of frames.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "system.hpp"

namespace deepmd {

struct FolderFrame {
  /// Unset for open boundaries.
  std::optional<lj::Box> box;
  std::vector<lj::Vec3> positions;
  /// The file and the row, for messages.
  std::string place;
  /// These are read only if labels are required.
  double energy = 0;
  std::vector<lj::Vec3> forces = {};
};

struct SystemFolder {
  /// Of each atom, from 0.
  std::vector<std::int64_t> types;
  /// The words of type_map.raw, if there is one.
  std::vector<std::string> names;
  /// At least one, in the order of the sets' names, as in DeePMD-kit.
  std::vector<FolderFrame> frames;
};

enum class Labels : std::uint8_t { ignored, required };

/// Stops after `most_frames`. Throws lj::FileError, or an xp::Error for a damaged .npy file.
SystemFolder read_system_folder(const std::string& path, std::int64_t most_frames,
                                Labels labels = Labels::ignored);

/// Numbers the atoms from 1. Open boundaries become a box too large for an atom to meet an image.
lj::System system_of(const FolderFrame& frame, double cutoff);

}  // namespace deepmd

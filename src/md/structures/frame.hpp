#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "md/structures/system.hpp"

namespace xp::detail::md {

/// What a reference calculation found for a structure. Any of it may be missing.
struct Labels {
  std::optional<double> energy = std::nullopt;
  std::vector<Vec3> forces = {};
  /// This is row-major, in eV, with the sign of xp::virial.
  std::optional<std::array<double, 9>> virial = std::nullopt;

  bool empty() const { return !energy && forces.empty() && !virial; }
};

/// One structure of a file or a folder.
struct Frame {
  System system;
  /// This names the file and where in it the frame is, for messages.
  std::string place;
  Labels labels = {};
  /// These are empty unless they were asked for and are there. The second has a row for each atom.
  std::vector<double> frame_parameters = {};
  std::vector<double> atom_parameters = {};
};

/// Says what a reader is to read beside the atoms. It ignores the rest, however damaged.
struct FrameRequest {
  enum class LabelUse : std::uint8_t { ignored, optional, required };

  std::int64_t most_frames = INT64_MAX;
  LabelUse labels = LabelUse::ignored;
  /// These are how many numbers the structure, and each atom, must have if it has any.
  int frame_parameters = 0;
  int atom_parameters = 0;
  /// In extended XYZ, the labels' keys start with this. Unset, it is REF_ if a frame has such keys.
  std::optional<std::string> label_prefix = std::nullopt;
  /// The caller names each type, so a species that is a number is a type's and not an element's.
  bool has_names_of_types = false;
};

/// Frames whose atom types are numbered from 0, and the names of those types if the input has any.
struct NamedFrames {
  std::vector<std::string> names;
  std::vector<Frame> frames;
};

}  // namespace xp::detail::md

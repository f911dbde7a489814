#pragma once

#include <string>
#include <vector>

#include "atom_types.hpp"
#include "model.hpp"
#include "options.hpp"
#include "system.hpp"

namespace deepmd {

/// The input: a LAMMPS data file, or a DeePMD system folder. All of it is read at the start.
class Frames {
 public:
  Frames(const Options& options, const Model& model);

  std::size_t size() const { return frames_.size(); }
  /// Each atom's place in the model's type_map.
  const std::vector<int>& types() const { return types_; }
  const TypeMapping& mapping() const { return mapping_; }
  /// How the input was read, for a person.
  const std::string& kind() const { return kind_; }
  /// The file of a frame and where in it the frame is, for messages.
  const std::string& place(std::size_t frame) const { return places_[frame]; }
  /// With its copies. Open boundaries become a box too large for an atom to meet an image.
  lj::System operator[](std::size_t frame) const;

 private:
  /// Both return the input's own type of each atom.
  std::vector<std::int64_t> read_data_file(const Model& model);
  std::vector<std::int64_t> read_folder(const Model& model);

  const Options& options_;
  bool periodic_ = true;
  std::string kind_;
  TypeMapping mapping_;
  std::vector<int> types_;
  std::vector<lj::System> frames_;
  std::vector<std::string> places_;
};

}  // namespace deepmd

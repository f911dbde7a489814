#pragma once

#include <optional>
#include <vector>

#include "model.hpp"
#include "options.hpp"
#include "system.hpp"

namespace deepmd {

/// The input: a LAMMPS data file, or a DeePMD system folder. All of it is checked at the start.
class Frames {
 public:
  Frames(const Options& options, const Model& model);

  std::size_t size() const { return frames_.size(); }
  /// Places in the model's type_map.
  const std::vector<int>& types() const { return types_; }
  /// With its copies. Open boundaries become a box too large for an atom to meet an image.
  lj::System operator[](std::size_t frame) const;

 private:
  void read_data_file(const std::string& path);
  void read_folder(const std::string& path);
  void read_set(const std::string& path);
  int model_type(const std::string& file, std::int64_t number, std::int64_t first,
                 const std::vector<std::string>& labels) const;

  const Options& options_;
  const Model& model_;
  bool periodic_ = true;
  std::vector<int> types_;
  std::vector<lj::System> frames_;
};

}  // namespace deepmd

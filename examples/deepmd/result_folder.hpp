#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>
#include <xp/array.hpp>

#include "output_file.hpp"

namespace deepmd {

/// One frame's energy, atom_energy, force, virial and atom_virial.
using Results = std::map<std::string, xp::Array>;

/// The folder of --output, with a .npy file for each of the results and a row for each frame.
class ResultFolder {
 public:
  /// Makes the folder, and throws unless every file can be written.
  explicit ResultFolder(const std::string& path);

  void add(const Results& frame);
  std::size_t frames() const { return frames_.size(); }
  /// Replaces all of the files, or none.
  void write() const;

 private:
  /// Removes the folders that were made for nothing.
  struct NewFolders {
    NewFolders() = default;
    NewFolders(const NewFolders&) = delete;
    NewFolders& operator=(const NewFolders&) = delete;
    ~NewFolders();

    /// The innermost comes first.
    std::vector<std::filesystem::path> paths;
  };

  NewFolders new_folders_;
  std::vector<lj::OutputFile> files_;
  std::vector<Results> frames_;
};

}  // namespace deepmd

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "output.hpp"
#include "output_file.hpp"

namespace xp_apps {

/// The folder of --output, with a .npy file for each of the results and a row for each frame.
class ResultFolder : public Output {
 public:
  /// Makes the folder, and throws unless every file can be written.
  explicit ResultFolder(const std::string& path);

  void require_room_for(const Frames& frames, const xp::Potential& potential) override;
  void add(const md::Frame& frame, const Results& results) override;
  /// Replaces all of the files, or none.
  void write() const override;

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
  std::vector<OutputFile> files_;
  std::vector<Results> frames_;
};

}  // namespace xp_apps

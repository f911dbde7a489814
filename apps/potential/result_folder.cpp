#include "result_folder.hpp"

#include <array>
#include <system_error>
#include <xp/xp.hpp>

namespace xp_apps {
namespace {

constexpr std::array result_names{"energy", "atom_energy", "force", "virial", "atom_virial"};

}  // namespace

ResultFolder::NewFolders::~NewFolders() {
  // Only an empty folder can be removed this way.
  std::error_code ignored;
  for (const std::filesystem::path& path : paths) std::filesystem::remove(path, ignored);
}

ResultFolder::ResultFolder(const std::string& path) {
  const std::filesystem::path folder = path;
  std::error_code error;
  if (std::filesystem::exists(folder / "coord.npy", error))
    throw std::runtime_error("--output " + path +
                             " is a set of a DeePMD system, whose labels would be overwritten");
  for (auto above = folder; above.has_relative_path() &&
                            !std::filesystem::exists(std::filesystem::symlink_status(above, error));
       above = above.parent_path())
    new_folders_.paths.push_back(above);
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make the folder '" + path + "'");
  for (const char* name : result_names) files_.emplace_back((folder / name).string() + ".npy");
}

void ResultFolder::require_room_for(const Frames& frames, const xp::Potential& /*potential*/) {
  for (const md::Frame& frame : frames.originals()) {
    if (frame.system.ids.size() == frames.originals().front().system.ids.size()) continue;
    throw std::runtime_error(frame.place +
                             ": has another number of atoms than the first frame, so the results "
                             "make no .npy array; give --output a file that ends in .extxyz");
  }
}

void ResultFolder::add(const md::Frame& /*frame*/, const Results& results) {
  frames_.push_back(results);
}

void ResultFolder::write() const {
  OutputFile::write_together(files_, [&](std::size_t file, const std::string& path) {
    std::vector<xp::Array> rows;
    for (const Results& frame : frames_) {
      const xp::Array& values = frame.at(result_names.at(file));
      rows.push_back(values.ndim() == 0 ? values : xp::reshape(values, {-1}));
    }
    xp::save(path, xp::stack(rows));
  });
}

}  // namespace xp_apps

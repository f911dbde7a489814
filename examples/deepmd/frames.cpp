#include "frames.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "data_file.hpp"
#include "numbers.hpp"
#include "system_folder.hpp"

namespace deepmd {
namespace {

/// A data file shows its units only in the title that write_data gives it, and in its masses.
void require_angstroms(const std::string& path, const lj::Description& description) {
  const std::string need = "; a model needs lengths in angstrom, as the units metal and real have";
  const std::vector<std::string> title = lj::split(description.title);
  const std::string_view before_units[] = {"units", "="};
  const auto found = std::ranges::search(title, before_units);
  if (!found.empty() && found.end() != title.end()) {
    const std::string units = lj::without_punctuation(*found.end());
    constexpr std::string_view others[] = {"lj",   "si", "cgs",  "electron", "micro",
                                           "nano", "nm", "bohr", "Bohr"};
    if (std::ranges::count(others, units) > 0)
      lj::refuse_file(path + ":1",
                      "the title says that the units are " + lj::in_quotes(units) + need);
  }
  double heaviest = 0;
  for (const lj::TypeNote& note : description.notes)
    heaviest = std::max(heaviest, lj::parse_real(note.mass).value_or(0));
  if (heaviest > 0 && heaviest < 1e-3)
    lj::refuse_file(path, "its largest mass is " + lj::format_real(heaviest) +
                              ", so its units are nano, micro, cgs or si" + need);
}

}  // namespace

Frames::Frames(const Options& options, const Model& model) : options_(options) {
  const std::vector<std::int64_t> numbers =
      std::filesystem::is_directory(options.input) ? read_folder(model) : read_data_file(model);
  const double copies =
      std::accumulate(options.repeat.begin(), options.repeat.end(), 1.0, std::multiplies());
  if (copies > 1 && !periodic_) lj::refuse_file(options.input, "has no box to --repeat");
  if (copies * static_cast<double>(numbers.size()) > 1e8)
    lj::refuse_file(options.input, "would have more than 10^8 atoms after --repeat");
  for (int copy = 0; copy < copies; ++copy) {
    for (const std::int64_t number : numbers) types_.push_back(mapping_.places.at(number));
  }
  kind_ += periodic_ ? ", periodic" : ", with open boundaries";
  if (copies > 1) kind_ += ", in " + lj::format_real(copies) + " copies";
}

std::vector<std::int64_t> Frames::read_data_file(const Model& model) {
  const std::string& path = options_.input;
  const lj::System& system = frames_.emplace_back(lj::read_data_file(path, options_.atom_style));
  const lj::Description& description = system.description;
  if (!description.rival_style.empty())
    lj::refuse_file(path, "its atom lines fit both the style " + description.style +
                              " and the style " + description.rival_style +
                              ", which have the type in different columns; name the style with "
                              "--atom-style, or on the Atoms line, as in 'Atoms # " +
                              description.style + "'");
  require_angstroms(path, description);
  mapping_ = map_data_file_types({path, system.types, options_.types}, description, model);
  places_.push_back(path);
  kind_ = "a LAMMPS data file of atom style " + description.style;
  return system.types;
}

std::vector<std::int64_t> Frames::read_folder(const Model& model) {
  SystemFolder folder = read_system_folder(options_.input, options_.frames);
  mapping_ = map_folder_types({options_.input + "/type.raw", folder.types, options_.types},
                              folder.names, model);
  for (FolderFrame& frame : folder.frames) {
    periodic_ = frame.box.has_value();
    frames_.push_back(system_of(frame, model.rcut));
    places_.push_back(std::move(frame.place));
  }
  kind_ = "a DeePMD system of " + std::to_string(size()) + (size() == 1 ? " frame" : " frames");
  return folder.types;
}

lj::System Frames::operator[](std::size_t frame) const {
  const lj::System& one = frames_[frame];
  const auto [nx, ny, nz] = options_.repeat;
  lj::System all{{nx * one.box.a, ny * one.box.b, nz * one.box.c}, one.ids, {}};
  for (int copy = 0; copy < nx * ny * nz; ++copy) {
    const int cell[] = {copy / nz / ny, copy / nz % ny, copy % nz};
    const lj::Vec3 shift = cell[0] * one.box.a + cell[1] * one.box.b + cell[2] * one.box.c;
    for (const lj::Vec3& position : one.positions) all.positions.push_back(position + shift);
  }
  while (all.ids.size() < all.positions.size())
    all.ids.push_back(all.ids.empty() ? 1 : all.ids.back() + 1);
  return all;
}

}  // namespace deepmd

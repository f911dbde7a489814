#include "frames.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>

#include "md/structures/data_file.hpp"
#include "md/structures/numbers.hpp"
#include "md/structures/system_folder.hpp"
#include "md/structures/xyz_file.hpp"

namespace xp_apps {
namespace {

/// A data file shows its units only in the title that write_data gives it, and in its masses.
void require_angstroms(const std::string& path, const md::Description& description) {
  const std::string need = "; a model needs lengths in angstrom, as the units metal and real have";
  const std::vector<std::string> title = md::split(description.title);
  const std::string_view before_units[] = {"units", "="};
  const auto found = std::ranges::search(title, before_units);
  if (!found.empty() && found.end() != title.end()) {
    const std::string units = md::without_punctuation(*found.end());
    constexpr std::string_view others[] = {"lj",   "si", "cgs",  "electron", "micro",
                                           "nano", "nm", "bohr", "Bohr"};
    if (std::ranges::count(others, units) > 0)
      md::refuse_file(path + ":1",
                      "the title says that the units are " + md::in_quotes(units) + need);
  }
  double heaviest = 0;
  for (const md::TypeNote& note : description.notes)
    heaviest = std::max(heaviest, md::parse_real(note.mass).value_or(0));
  if (heaviest > 0 && heaviest < 1e-3)
    md::refuse_file(path, "its largest mass is " + md::format_real(heaviest) +
                              ", so its units are nano, micro, cgs or si" + need);
}

// A pipe cannot be read twice, so the format is told from the text in memory. Reading stops at a
// zero byte, which the readers refuse, so that an endless device is refused too.
std::string text_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) md::refuse_file(path, "cannot open: " + std::generic_category().message(errno));
  std::string text;
  std::getline(file, text, '\0');
  if (file.bad()) md::refuse_file(path, "cannot be read to its end");
  if (!file.eof()) {
    // The first bytes of a binary file tell what it is.
    std::string rest(16, '\0');
    rest.resize(static_cast<std::size_t>(file.read(rest.data(), std::ssize(rest)).gcount()));
    text += '\0' + rest;
  }
  return text;
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::vector<std::int64_t> types_in(const std::vector<md::Frame>& frames) {
  std::set<std::int64_t> types;
  for (const md::Frame& frame : frames)
    types.insert(frame.system.types.begin(), frame.system.types.end());
  return {types.begin(), types.end()};
}

const char* boundaries_of(const std::vector<md::Frame>& frames) {
  const auto all_are = [&](bool periodic) {
    return std::ranges::all_of(frames, [&](const md::Frame& frame) {
      return frame.system.periodic == std::array{periodic, periodic, periodic};
    });
  };
  if (all_are(true)) return ", periodic";
  return all_are(false) ? ", with open boundaries" : ", partly periodic";
}

template <class T>
void repeat_all(std::vector<T>& values, std::size_t copies) {
  const std::vector<T> one = values;
  for (std::size_t copy = 1; copy < copies; ++copy)
    values.insert(values.end(), one.begin(), one.end());
}

void require_count(const char* flag, const std::vector<double>& given, int count) {
  if (given.empty() || std::ssize(given) == count) return;
  throw std::runtime_error(std::string(flag) + " has " + counted(given.size(), "number") +
                           ", but the model takes " +
                           (count == 0 ? "none" : std::to_string(count)));
}

}  // namespace

Frames::Frames(const Options& options, const xp::Potential& potential)
    : options_(options), potential_(potential) {
  require_count("--fparam", options.frame_parameters, potential.frame_parameters());
  require_count("--aparam", options.atom_parameters, potential.atom_parameters());
  std::filesystem::is_directory(options.input) ? read_folders() : read_file();
  kind_ += boundaries_of(frames_);
  check_repeat();
}

md::FrameRequest Frames::request() const {
  using enum md::FrameRequest::LabelUse;
  return {options_.frames - std::ssize(frames_),
          options_.reads_labels ? optional : ignored,
          options_.frame_parameters.empty() ? potential_.frame_parameters() : 0,
          options_.atom_parameters.empty() ? potential_.atom_parameters() : 0,
          options_.label_prefix,
          !options_.types.empty()};
}

void Frames::read_file() {
  const std::string& path = options_.input;
  std::istringstream text(text_of(path));
  if (!md::is_xyz(path, text.view())) return read_data_file(text);
  md::NamedFrames found = md::read_xyz(text, path, request());
  const auto has_labels = [](const md::Frame& frame) { return !frame.labels.empty(); };
  if (options_.reads_labels && options_.label_prefix &&
      std::ranges::none_of(found.frames, has_labels))
    md::refuse_file(
        path, "has no energy, forces, virial or stress whose key starts with the --label-prefix " +
                  md::in_quotes(*options_.label_prefix));
  const md::TypeMapping mapping =
      md::map_species({path, types_in(found.frames), options_.types}, found.names, potential_);
  add(path, std::move(found.frames), mapping);
  sources_.back().names = found.names;
  kind_ = "an XYZ file of " + counted(size(), "frame");
}

void Frames::read_data_file(std::istream& text) {
  const std::string& path = options_.input;
  const md::System system = md::read_data(text, path, options_.atom_style);
  const md::Description& description = system.description;
  if (!description.rival_style.empty())
    md::refuse_file(path, "its atom lines fit both the style " + description.style +
                              " and the style " + description.rival_style +
                              ", which have the type in different columns; name the style with "
                              "--atom-style, or on the Atoms line, as in 'Atoms # " +
                              description.style + "'");
  require_angstroms(path, description);
  add(path, {{system, path}},
      md::map_data_file_types({path, system.types, options_.types}, description, potential_));
  kind_ = "a LAMMPS data file of atom style " + description.style;
}

void Frames::read_folders() {
  for (const std::string& path : md::find_system_folders(options_.input)) {
    if (std::ssize(frames_) == options_.frames) break;
    md::NamedFrames found = md::read_system_folder(path, request());
    const md::TypeMapping mapping =
        md::map_folder_types({path + "/type.raw", found.frames[0].system.types, options_.types},
                             found.names, potential_);
    add(path, std::move(found.frames), mapping);
  }
  kind_ = (sources_.size() == 1 ? "a DeePMD system" : counted(sources_.size(), "DeePMD system")) +
          " of " + counted(size(), "frame");
}

void Frames::add(const std::string& path, std::vector<md::Frame> frames, md::TypeMapping mapping) {
  for (md::Frame& frame : frames) {
    for (std::int64_t& type : frame.system.types) type = mapping.places.at(type);
    settle_parameters(frame);
    frames_.push_back(std::move(frame));
  }
  sources_.push_back({path, std::move(mapping), size()});
}

void Frames::settle_parameters(md::Frame& frame) const {
  if (!options_.frame_parameters.empty()) frame.frame_parameters = options_.frame_parameters;
  if (frame.frame_parameters.empty())
    frame.frame_parameters = potential_.default_frame_parameters();
  if (!options_.atom_parameters.empty()) {
    frame.atom_parameters = options_.atom_parameters;
    repeat_all(frame.atom_parameters, frame.system.ids.size());
  }
  const auto require = [&](const std::vector<double>& found, int count, const std::string& name) {
    if (count == 0 || !found.empty()) return;
    md::refuse_file(frame.place, "has no " + name + ", and the model needs " +
                                     counted(static_cast<std::size_t>(count), "such number") +
                                     "; give them with --" + name);
  };
  require(frame.frame_parameters, potential_.frame_parameters(), "fparam");
  require(frame.atom_parameters, potential_.atom_parameters(), "aparam");
}

void Frames::check_repeat() {
  const double copies =
      std::accumulate(options_.repeat.begin(), options_.repeat.end(), 1.0, std::multiplies());
  for (const md::Frame& frame : frames_) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (options_.repeat[axis] > 1 && !frame.system.periodic[axis])
        md::refuse_file(options_.input,
                        "has no box to --repeat along an edge that is not periodic");
    }
    if (copies * static_cast<double>(frame.system.ids.size()) > 1e8)
      md::refuse_file(options_.input, "would have more than 10^8 atoms after --repeat");
  }
  copies_ = static_cast<std::size_t>(copies);
  if (copies > 1) kind_ += ", in " + md::format_real(copies) + " copies";
}

md::Frame Frames::operator[](std::size_t frame) const {
  const md::System& one = frames_[frame].system;
  const auto [nx, ny, nz] = options_.repeat;
  md::Frame all = frames_[frame];
  md::System& system = all.system;
  system.box = {nx * one.box.a, ny * one.box.b, nz * one.box.c};
  for (int copy = 1; copy < nx * ny * nz; ++copy) {
    const int cell[] = {copy / nz / ny, copy / nz % ny, copy % nz};
    const md::Vec3 shift = cell[0] * one.box.a + cell[1] * one.box.b + cell[2] * one.box.c;
    for (const md::Vec3& position : one.positions) system.positions.push_back(position + shift);
  }
  while (system.ids.size() < system.positions.size()) system.ids.push_back(system.ids.back() + 1);
  repeat_all(system.types, copies_);
  repeat_all(all.atom_parameters, copies_);
  repeat_all(all.labels.forces, copies_);
  const auto times = static_cast<double>(copies_);
  if (all.labels.energy) *all.labels.energy *= times;
  if (all.labels.virial)
    std::ranges::for_each(*all.labels.virial, [&](double& part) { part *= times; });
  return all;
}

}  // namespace xp_apps

#include "md/structures/system_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>

#include "md/structures/line_reader.hpp"
#include "md/structures/numbers.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

namespace fs = std::filesystem;
using Host = Kokkos::DefaultHostExecutionSpace;

// A link whose target is gone counts, so that reading it fails and it is not taken to be absent.
bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

/// Calls `visit(lines, word)` for each word. Comments are allowed, as np.loadtxt allows them.
template <class Visit>
void for_each_word(const fs::path& path, const Visit& visit) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_file(path, "cannot open: " + std::generic_category().message(errno));
  if (fs::is_directory(path)) refuse_file(path, "is a directory");
  LineReader lines(file, path, LineReader::Start::at_first_line);
  if (lines.at_end()) refuse_file(path, "is empty");
  for (; !lines.at_end(); lines.advance()) {
    for (const std::string& word : lines.words()) visit(lines, word);
  }
}

std::vector<std::int64_t> read_types(const fs::path& path) {
  std::vector<std::int64_t> types;
  for_each_word(path, [&](const LineReader& lines, const std::string& word) {
    // A plain np.savetxt writes 1 as 1.000000000000000000e+00.
    const std::optional<double> type = parse_real(word);
    if (!type || *type != std::floor(*type) || *type > 1e9)
      lines.fail("the atom type " + in_quotes(word) + " is not a whole number below 10^9");
    if (*type < 0)
      lines.fail("the atom type " + word + " marks a virtual atom, and those are not implemented");
    types.push_back(static_cast<std::int64_t>(*type));
  });
  return types;
}

std::vector<std::int64_t> without_ones(const xp::Shape& shape) {
  std::vector<std::int64_t> extents(shape.begin(), shape.end());
  std::erase(extents, 1);
  return extents;
}

xp::Array load_reals(const fs::path& path) {
  const xp::Array stored = xp::load(Host(), path);
  if (!xp::isdtype(stored.dtype(), {"real floating", "integral"}))
    refuse_file(path, std::string("holds ") + xp::name(stored.dtype()) + ", not real numbers");
  return xp::asarray(Host(), stored, {.dtype = xp::float64});
}

void require_frames(const fs::path& path, std::int64_t found, std::int64_t frames) {
  if (found != frames)
    refuse_file(path, "has " + std::to_string(found) + " frames, but coord.npy has " +
                          std::to_string(frames));
}

/// A file of a set, which has the same numbers of rows and columns for each frame.
class FrameTable {
 public:
  /// `rows` names the rows, for messages.
  FrameTable(const fs::path& path, std::int64_t per_frame, std::int64_t columns, const char* rows)
      : path_(path), length_(per_frame * columns) {
    const xp::Array stored = load_reals(path);
    // Other shapes of the right size are refused, because they may be transposed.
    const std::int64_t frames = stored.size() / length_;
    const xp::Shape shape = stored.shape();
    const auto has_shape = [&](const xp::Shape& known) {
      return without_ones(shape) == without_ones(known);
    };
    if (!has_shape({frames, length_}) && !has_shape({frames, per_frame, columns}) &&
        !has_shape({frames * length_})) {
      std::ostringstream reason;
      reason << "has shape " << shape << ", but must have ";
      if (length_ == 1) reason << "one number for each frame";
      if (length_ > 1) reason << "a row of " << length_ << " numbers for each frame";
      if (per_frame > 1)
        reason << ": " << columns << " for each of the " << per_frame << ' ' << rows;
      refuse_file(path, reason.str());
    }
    values_ = xp::reshape(stored, {frames, length_});
  }

  std::int64_t frames() const { return values_.extent(0); }

  /// Names a row of the file, which is the given frame of the system.
  std::string place(std::int64_t row, std::int64_t frame) const {
    return path_.string() + ": frame " + std::to_string(frame) +
           (row != frame ? " (row " + std::to_string(row) + " of this file)" : "");
  }

  std::vector<double> numbers(std::int64_t row, std::int64_t frame) const {
    std::vector<double> found = row_at(row);
    if (!std::ranges::all_of(found, [](double x) { return std::isfinite(x); }))
      refuse_file(place(row, frame), length_ == 1 ? "is not finite" : "a number is not finite");
    return found;
  }

  std::vector<Vec3> vectors(std::int64_t row, std::int64_t frame) const {
    const std::vector<double> flat = row_at(row);
    std::vector<Vec3> found;
    for (std::size_t k = 0; k < flat.size(); k += 3) {
      found.push_back({flat[k], flat[k + 1], flat[k + 2]});
      if (!std::isfinite(norm(found.back())))
        refuse_file(place(row, frame), "vector " + std::to_string(found.size()) + " is not finite");
    }
    return found;
  }

 private:
  std::vector<double> row_at(std::int64_t row) const {
    const auto all = xp::as_view<const double**, Kokkos::LayoutStride, Host>(values_);
    std::vector<double> found(static_cast<std::size_t>(length_));
    for (std::int64_t k = 0; k < length_; ++k) found[k] = all(row, k);
    return found;
  }

  fs::path path_;
  std::int64_t length_;
  xp::Array values_;
};

/// The files of one set. Those that were not asked for, or are optional and absent, are unset.
class SetTables {
 public:
  SetTables(const fs::path& set, std::int64_t atoms, bool periodic, const FrameRequest& request)
      : set_(set), positions_(set / "coord.npy", atoms, 3, atom_rows) {
    if (periodic) boxes_ = table("box.npy", 3, 3, "edges");
    if (request.frame_parameters > 0)
      frame_parameters_ = table("fparam.npy", 1, request.frame_parameters, "");
    if (request.atom_parameters > 0)
      atom_parameters_ = table("aparam.npy", atoms, request.atom_parameters, atom_rows);
    if (request.labels == FrameRequest::LabelUse::ignored) return;
    for (const char* name : {"energy.npy", "force.npy"}) {
      if (request.labels == FrameRequest::LabelUse::required && !is_present(set / name))
        refuse_file(set / name, "is missing, and a fit needs energies and forces");
    }
    energies_ = table("energy.npy", 1, 1, "");
    forces_ = table("force.npy", atoms, 3, atom_rows);
    virials_ = table("virial.npy", 3, 3, "axes");
  }

  std::int64_t frames() const { return positions_.frames(); }

  /// Returns a row, which is the given frame of the system, without its ids and types.
  Frame frame_at(std::int64_t row, std::int64_t number) const {
    Frame frame{{{}, {}, positions_.vectors(row, number)}, positions_.place(row, number)};
    frame.system.periodic.fill(boxes_.has_value());
    if (boxes_) {
      const std::vector<Vec3> edges = boxes_->vectors(row, number);
      frame.system.box = {edges[0], edges[1], edges[2]};
      if (!has_volume(frame.system.box))
        refuse_file(
            boxes_->place(row, number),
            "the box has no volume; for open boundaries, put a file named nopbc beside type.raw");
    }
    if (frame_parameters_) frame.frame_parameters = frame_parameters_->numbers(row, number);
    if (atom_parameters_) frame.atom_parameters = atom_parameters_->numbers(row, number);
    if (energies_) frame.labels.energy = energies_->numbers(row, number).front();
    if (forces_) frame.labels.forces = forces_->vectors(row, number);
    if (virials_)
      std::ranges::copy(virials_->numbers(row, number), frame.labels.virial.emplace().begin());
    return frame;
  }

 private:
  static constexpr const char* atom_rows = "atoms in type.raw";

  std::optional<FrameTable> table(const char* name, std::int64_t per_frame, std::int64_t columns,
                                  const char* rows) const {
    if (!is_present(set_ / name)) return std::nullopt;
    FrameTable found(set_ / name, per_frame, columns, rows);
    require_frames(set_ / name, found.frames(), frames());
    return found;
  }

  fs::path set_;
  FrameTable positions_;
  std::optional<FrameTable> boxes_;
  std::optional<FrameTable> frame_parameters_;
  std::optional<FrameTable> atom_parameters_;
  std::optional<FrameTable> energies_;
  std::optional<FrameTable> forces_;
  std::optional<FrameTable> virials_;
};

std::string advice_on_text_frames(const fs::path& folder) {
  return "holds its frames as .raw text; convert them with 'dpdata " + folder.string() +
         " -i deepmd/raw -o deepmd/npy -O FOLDER -n'";
}

void read_set(const fs::path& set, bool periodic, const std::vector<std::int64_t>& types,
              const FrameRequest& request, std::vector<Frame>& frames) {
  if (is_present(set / "real_atom_types.npy"))
    refuse_file(
        set / "real_atom_types.npy",
        "this is the mixed format, whose types change between frames, and it is not implemented; "
        "split it with 'dpdata FOLDER -i deepmd/npy/mixed -o deepmd/npy -O SYSTEMS -n -m'");
  if (is_present(set / "coord.raw") && !is_present(set / "coord.npy"))
    refuse_file(set,
                "holds its frames as .raw text, which belongs beside type.raw; move it there, "
                "and convert it with dpdata");
  if (periodic && is_present(set / "coord.npy") && !is_present(set / "box.npy"))
    refuse_file(set / "box.npy",
                "is missing; for open boundaries, put a file named nopbc beside type.raw");
  const SetTables tables(set, std::ssize(types), periodic, request);
  for (std::int64_t row = 0; row < tables.frames() && std::ssize(frames) < request.most_frames;
       ++row) {
    frames.push_back(tables.frame_at(row, std::ssize(frames)));
    System& system = frames.back().system;
    system.types = types;
    system.ids.resize(types.size());
    std::iota(system.ids.begin(), system.ids.end(), 1);
  }
}

// Links are followed, as people gather systems with them, but no folder is entered twice.
void collect_systems(const fs::path& folder, std::set<fs::path>& seen,
                     std::vector<std::string>& systems) {
  if (!seen.insert(fs::canonical(folder)).second) return;
  if (is_present(folder / "type.raw")) return systems.push_back(folder);
  std::set<fs::path> inner;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // A hidden folder, such as .ipynb_checkpoints, holds copies.
    if (entry.is_directory() && !entry.path().filename().string().starts_with('.'))
      inner.insert(entry.path());
  }
  for (const fs::path& each : inner) collect_systems(each, seen, systems);
}

}  // namespace

std::vector<std::string> find_system_folders(const std::string& path) {
  std::set<fs::path> seen;
  std::vector<std::string> systems;
  collect_systems(path, seen, systems);
  if (!systems.empty()) return systems;
  if (is_present(fs::path(path) / "coord.npy"))
    refuse_file(path,
                "is one set of a DeePMD system; give the folder above it, which holds type.raw");
  refuse_file(path, "has no type.raw, so it is not a DeePMD system");
}

NamedFrames read_system_folder(const std::string& path, const FrameRequest& request) {
  const fs::path folder = path;
  if (!is_present(folder / "type.raw")) {
    refuse_file(folder, "has no type.raw, but holds DeePMD systems; give one of them, such as " +
                            find_system_folders(path).front());
  }
  NamedFrames system;
  const std::vector<std::int64_t> types = read_types(folder / "type.raw");
  if (is_present(folder / "type_map.raw"))
    for_each_word(folder / "type_map.raw",
                  [&](const LineReader& /*lines*/, const std::string& word) {
                    system.names.push_back(word);
                  });

  std::vector<std::string> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("set.")) continue;
    // An empty one may be the folder that --output has just made.
    const bool holds_nothing =
        entry.is_regular_file() || (entry.is_directory() && fs::is_empty(entry));
    if (!holds_nothing) sets.push_back(entry.path());
  }
  std::ranges::sort(sets);
  for (const std::string& set : sets) {
    if (std::ssize(system.frames) < request.most_frames)
      read_set(set, !is_present(folder / "nopbc"), types, request, system.frames);
  }
  if (system.frames.empty())
    refuse_file(folder, is_present(folder / "coord.raw") ? advice_on_text_frames(folder)
                                                         : "has no frames in set.* folders");
  return system;
}

}  // namespace xp::detail::md

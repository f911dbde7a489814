#include "system_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>
#include <xp/xp.hpp>

#include "line_reader.hpp"
#include "numbers.hpp"

namespace deepmd {
namespace {

namespace fs = std::filesystem;
using Host = Kokkos::DefaultHostExecutionSpace;

// A link whose target is gone counts, so that reading it fails and it is not taken to be absent.
bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

/// Calls `visit(lines, word)` for each word. Comments are allowed, as np.loadtxt allows them.
template <class Visit>
void for_each_word(const fs::path& path, const Visit& visit) {
  std::ifstream file(path, std::ios::binary);
  if (!file) lj::refuse_file(path, "cannot open: " + std::generic_category().message(errno));
  if (fs::is_directory(path)) lj::refuse_file(path, "is a directory");
  lj::LineReader lines(file, path, lj::LineReader::Start::at_first_line);
  if (lines.at_end()) lj::refuse_file(path, "is empty");
  for (; !lines.at_end(); lines.advance()) {
    for (const std::string& word : lines.words()) visit(lines, word);
  }
}

std::vector<std::int64_t> read_types(const fs::path& path) {
  std::vector<std::int64_t> types;
  for_each_word(path, [&](const lj::LineReader& lines, const std::string& word) {
    // A plain np.savetxt writes 1 as 1.000000000000000000e+00.
    const std::optional<double> type = lj::parse_real(word);
    if (!type || *type != std::floor(*type) || *type > 1e9)
      lines.fail("the atom type " + lj::in_quotes(word) + " is not a whole number below 10^9");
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
    lj::refuse_file(path, std::string("holds ") + xp::name(stored.dtype()) + ", not real numbers");
  return xp::asarray(Host(), stored, {.dtype = xp::float64});
}

void require_frames(const fs::path& path, std::int64_t found, std::int64_t frames) {
  if (found != frames)
    lj::refuse_file(path, "has " + std::to_string(found) + " frames, but coord.npy has " +
                              std::to_string(frames));
}

/// The vectors of some frames, each of which has as many.
class VectorTable {
 public:
  VectorTable(const fs::path& path, std::int64_t per_frame, const char* what)
      : per_frame_(per_frame) {
    const xp::Array stored = load_reals(path);
    // Other shapes of the right size are refused, because they may be transposed.
    const std::int64_t frames = stored.size() / (3 * per_frame);
    const xp::Shape shape = stored.shape();
    const auto has_shape = [&](const xp::Shape& known) {
      return without_ones(shape) == without_ones(known);
    };
    const bool is_known = has_shape({frames, 3 * per_frame}) || has_shape({frames, per_frame, 3}) ||
                          has_shape({frames * per_frame * 3});
    if (!is_known) {
      std::ostringstream reason;
      reason << "has shape " << shape << ", but must have a row of " << 3 * per_frame
             << " numbers for each frame: 3 for each of the " << per_frame << ' ' << what;
      lj::refuse_file(path, reason.str());
    }
    values_ = xp::reshape(stored, {frames * per_frame, 3});
  }

  std::int64_t frames() const { return values_.extent(0) / per_frame_; }

  std::vector<lj::Vec3> vectors(std::int64_t frame, const std::string& place) const {
    const auto rows = xp::as_view<const double**, Kokkos::LayoutStride, Host>(values_);
    std::vector<lj::Vec3> found;
    for (std::int64_t k = frame * per_frame_; k < (frame + 1) * per_frame_; ++k) {
      found.push_back({rows(k, 0), rows(k, 1), rows(k, 2)});
      if (!std::isfinite(lj::norm(found.back())))
        lj::refuse_file(place, "vector " + std::to_string(found.size()) + " is not finite");
    }
    return found;
  }

 private:
  std::int64_t per_frame_;
  xp::Array values_;
};

/// The energies and the forces of a set's frames.
struct LabelTable {
  LabelTable(const fs::path& set, std::int64_t frames, std::int64_t atoms)
      : energies(load_reals(required(set / "energy.npy"))),
        forces(required(set / "force.npy"), atoms, "atoms in type.raw") {
    if (without_ones(energies.shape()).size() > 1)
      lj::refuse_file(set / "energy.npy", "must have one number for each frame");
    require_frames(set / "energy.npy", energies.size(), frames);
    require_frames(set / "force.npy", forces.frames(), frames);
    energies = xp::reshape(energies, {frames});
  }

  static fs::path required(const fs::path& path) {
    if (!is_present(path)) lj::refuse_file(path, "is missing, and a fit needs energies and forces");
    return path;
  }

  xp::Array energies;
  VectorTable forces;
};

std::string advice_on_text_frames(const fs::path& folder) {
  return "holds its frames as .raw text; convert them with 'dpdata " + folder.string() +
         " -i deepmd/raw -o deepmd/npy -O FOLDER -n'";
}

void read_set(const fs::path& set, bool periodic, std::int64_t most_frames, Labels labels,
              SystemFolder& system) {
  if (is_present(set / "real_atom_types.npy"))
    lj::refuse_file(
        set / "real_atom_types.npy",
        "this is the mixed format, whose types change between frames, and it is not implemented; "
        "split it with 'dpdata FOLDER -i deepmd/npy/mixed -o deepmd/npy -O SYSTEMS -n -m'");
  if (is_present(set / "coord.raw") && !is_present(set / "coord.npy"))
    lj::refuse_file(set,
                    "holds its frames as .raw text, which belongs beside type.raw; move it there, "
                    "and convert it with dpdata");
  if (periodic && is_present(set / "coord.npy") && !is_present(set / "box.npy"))
    lj::refuse_file(set / "box.npy",
                    "is missing; for open boundaries, put a file named nopbc beside type.raw");
  const VectorTable positions(set / "coord.npy", std::ssize(system.types), "atoms in type.raw");
  std::optional<VectorTable> boxes;
  if (periodic) boxes.emplace(set / "box.npy", 3, "edges");
  if (boxes) require_frames(set / "box.npy", boxes->frames(), positions.frames());
  std::optional<LabelTable> labelled;
  if (labels == Labels::required)
    labelled.emplace(set, positions.frames(), std::ssize(system.types));

  for (std::int64_t row = 0; row < positions.frames() && std::ssize(system.frames) < most_frames;
       ++row) {
    const auto place = [&, frame = std::ssize(system.frames)](const char* name) {
      return (set / name).string() + ": frame " + std::to_string(frame) +
             (row != frame ? " (row " + std::to_string(row) + " of this file)" : "");
    };
    FolderFrame frame{std::nullopt, positions.vectors(row, place("coord.npy")), place("coord.npy")};
    if (boxes) {
      const std::vector<lj::Vec3> edges = boxes->vectors(row, place("box.npy"));
      frame.box = {edges[0], edges[1], edges[2]};
      if (!lj::has_volume(*frame.box))
        lj::refuse_file(
            place("box.npy"),
            "the box has no volume; for open boundaries, put a file named nopbc beside type.raw");
    }
    if (labelled) {
      frame.energy = labelled->energies(row).item<double>();
      if (!std::isfinite(frame.energy)) lj::refuse_file(place("energy.npy"), "is not finite");
      frame.forces = labelled->forces.vectors(row, place("force.npy"));
    }
    system.frames.push_back(std::move(frame));
  }
}

lj::Box box_around(const std::vector<lj::Vec3>& positions, double cutoff) {
  double reach = 0;
  for (const lj::Vec3& position : positions)
    reach = std::max(reach, lj::norm(position - positions[0]));
  const double side = 2 * (reach + cutoff);
  return {{side, 0, 0}, {0, side, 0}, {0, 0, side}};
}

[[noreturn]] void explain_missing_types(const fs::path& folder) {
  if (is_present(folder / "coord.npy"))
    lj::refuse_file(
        folder, "is one set of a DeePMD system; give the folder above it, which holds type.raw");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    if (fs::exists(entry.path() / "type.raw", ignored))
      lj::refuse_file(folder,
                      "has no type.raw, but holds DeePMD systems; give one of them, such as " +
                          entry.path().string());
  }
  lj::refuse_file(folder, "has no type.raw, so it is not a DeePMD system");
}

}  // namespace

SystemFolder read_system_folder(const std::string& path, std::int64_t most_frames, Labels labels) {
  const fs::path folder = path;
  if (!is_present(folder / "type.raw")) explain_missing_types(folder);
  SystemFolder system;
  system.types = read_types(folder / "type.raw");
  if (is_present(folder / "type_map.raw"))
    for_each_word(folder / "type_map.raw",
                  [&](const lj::LineReader& /*lines*/, const std::string& word) {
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
    if (std::ssize(system.frames) < most_frames)
      read_set(set, !is_present(folder / "nopbc"), most_frames, labels, system);
  }
  if (system.frames.empty())
    lj::refuse_file(folder, is_present(folder / "coord.raw") ? advice_on_text_frames(folder)
                                                             : "has no frames in set.* folders");
  return system;
}

lj::System system_of(const FolderFrame& frame, double cutoff) {
  std::vector<std::int64_t> ids(frame.positions.size());
  std::iota(ids.begin(), ids.end(), 1);
  return {frame.box ? *frame.box : box_around(frame.positions, cutoff), ids, frame.positions};
}

}  // namespace deepmd

#include "frames.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "data_file.hpp"
#include "numbers.hpp"

namespace deepmd {
namespace {

namespace fs = std::filesystem;
using Host = Kokkos::DefaultHostExecutionSpace;
using Table = Kokkos::View<const double**, Kokkos::LayoutStride, Host>;

[[noreturn]] void refuse(const std::string& file, const std::string& reason) {
  throw lj::FileError(file + ": " + reason);
}

std::vector<std::string> words_of(const std::string& path) {
  std::ifstream file(path);
  if (!file) refuse(path, "cannot open it");
  return {std::istream_iterator<std::string>(file), {}};
}

Array load_table(const std::string& path, std::size_t columns) {
  const Array stored = xp::load(Host(), path);
  const auto width = static_cast<std::int64_t>(columns);
  if (!xp::isdtype(stored.dtype(), "real floating")) refuse(path, "must hold float32 or float64");
  if (stored.ndim() < 2 || stored.size() != stored.extent(0) * width)
    refuse(path, "must have one row of " + std::to_string(columns) + " numbers for each frame");
  if (!xp::all(xp::isfinite(stored))) refuse(path, "holds a number that is not finite");
  return xp::reshape(xp::asarray(Host(), stored, {.dtype = xp::float64}),
                     {stored.extent(0), width});
}

lj::Vec3 vector_at(const Table& table, std::size_t frame, std::size_t k) {
  return {table(frame, 3 * k), table(frame, 3 * k + 1), table(frame, 3 * k + 2)};
}

lj::Box box_around(const std::vector<lj::Vec3>& positions, double cutoff) {
  double reach = 0;
  for (const lj::Vec3& position : positions)
    reach = std::max(reach, lj::norm(position - positions[0]));
  const double side = 2 * (reach + cutoff);
  return {{side, 0, 0}, {0, side, 0}, {0, 0, side}};
}

}  // namespace

Frames::Frames(const Options& options, const Model& model) : options_(options), model_(model) {
  for (const std::string& element : options.types) model.type_named(element);
  fs::is_directory(options.input) ? read_folder(options.input) : read_data_file(options.input);
  const double copies =
      std::accumulate(options.repeat.begin(), options.repeat.end(), 1.0, std::multiplies());
  if (copies > 1 && !periodic_) refuse(options.input, "has no box to --repeat");
  if (copies * static_cast<double>(types_.size()) > 1e8)
    refuse(options.input, "would have more than 10^8 atoms after --repeat");
  const std::vector<int> once = types_;
  for (int copy = 1; copy < copies; ++copy) types_.insert(types_.end(), once.begin(), once.end());
}

int Frames::model_type(const std::string& file, std::int64_t number, std::int64_t first,
                       const std::vector<std::string>& labels) const {
  const auto& names = !options_.types.empty() ? options_.types
                      : labels.empty()        ? model_.type_map
                                              : labels;
  if (number < first || number - first >= std::ssize(names))
    refuse(file, "atom type " + std::to_string(number) +
                     " is not one of the model's; name each type's element with --types");
  return model_.type_named(names[number - first]);
}

void Frames::read_data_file(const std::string& path) {
  const lj::System& system = frames_.emplace_back(lj::read_data_file(path));
  // Labels count only if each names an element of the model, as a force field's OW and HW do not.
  std::vector<std::string> labels(system.labels.size());
  for (const auto& [label, type] : system.labels) {
    if (type >= 1 && type <= std::ssize(labels) && std::ranges::count(model_.type_map, label) > 0)
      labels[type - 1] = label;
  }
  if (options_.types.empty() && std::ranges::count(labels, "") > 0)
    refuse(path,
           "its type labels are not the model's elements; name each type's element with --types");
  for (const std::int64_t type : system.types) types_.push_back(model_type(path, type, 1, labels));
}

void Frames::read_folder(const std::string& path) {
  const std::string type_file = path + "/type.raw";
  std::vector<std::string> labels;
  if (fs::exists(path + "/type_map.raw")) labels = words_of(path + "/type_map.raw");
  for (const std::string& word : words_of(type_file)) {
    const std::optional<std::int64_t> type = lj::parse_integer(word);
    if (!type) refuse(type_file, lj::in_quotes(word) + " is not an integer");
    types_.push_back(model_type(type_file, *type, 0, labels));
  }
  if (types_.empty()) refuse(type_file, "lists no atoms");
  periodic_ = !fs::exists(path + "/nopbc");

  std::vector<std::string> sets;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.is_directory() && entry.path().filename().string().starts_with("set."))
      sets.push_back(entry.path());
  }
  std::ranges::sort(sets);
  for (const std::string& set : sets) read_set(set);
  if (frames_.empty()) refuse(path, "has no frames in set.* folders");
}

void Frames::read_set(const std::string& path) {
  if (std::ssize(frames_) == options_.frames) return;
  if (fs::exists(path + "/real_atom_types.npy"))
    refuse(path + "/real_atom_types.npy", "types that change between frames are not implemented");
  const Array coordinates = load_table(path + "/coord.npy", 3 * types_.size());
  const Array boxes = periodic_ ? load_table(path + "/box.npy", 9) : coordinates;
  if (boxes.extent(0) != coordinates.extent(0))
    refuse(path + "/box.npy", "has another number of frames than coord.npy");
  const Table positions = xp::as_view<const double**, Kokkos::LayoutStride, Host>(coordinates);
  const Table edges = xp::as_view<const double**, Kokkos::LayoutStride, Host>(boxes);
  for (std::size_t frame = 0; frame < positions.extent(0) && std::ssize(frames_) < options_.frames;
       ++frame) {
    lj::System& system = frames_.emplace_back();
    for (std::size_t atom = 0; atom < types_.size(); ++atom)
      system.positions.push_back(vector_at(positions, frame, atom));
    system.box = periodic_ ? lj::Box{vector_at(edges, frame, 0), vector_at(edges, frame, 1),
                                     vector_at(edges, frame, 2)}
                           : box_around(system.positions, model_.rcut);
    if (!(lj::volume(system.box) > 0))
      refuse(path + "/box.npy", "the box of frame " + std::to_string(frame) + " has no volume");
  }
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

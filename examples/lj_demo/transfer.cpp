#include "transfer.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace lj {
namespace {

Indices upload(const std::string& label, const std::vector<std::int32_t>& values) {
  Indices view(label, values.size());
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::size_t k = 0; k < values.size(); ++k) mirror(k) = values[k];
  Kokkos::deep_copy(view, mirror);
  return view;
}

Vectors upload(const std::string& label, const std::vector<Vec3>& values) {
  Vectors view(label, values.size());
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::size_t k = 0; k < values.size(); ++k) {
    mirror(k, 0) = values[k].x;
    mirror(k, 1) = values[k].y;
    mirror(k, 2) = values[k].z;
  }
  Kokkos::deep_copy(view, mirror);
  return view;
}

template <class Number>
std::vector<Number> download_numbers(const Kokkos::View<Number*>& view) {
  const auto mirror = Kokkos::create_mirror_view(view);
  Kokkos::deep_copy(mirror, view);
  return std::vector<Number>(mirror.data(), mirror.data() + mirror.size());
}

std::vector<Vec3> download_vectors(const Vectors& view) {
  const auto mirror = Kokkos::create_mirror_view(view);
  Kokkos::deep_copy(mirror, view);
  std::vector<Vec3> values(view.extent(0));
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = {mirror(k, 0), mirror(k, 1), mirror(k, 2)};
  }
  return values;
}

}  // namespace

DeviceSystem to_device(const System& system, const NeighbourList& list) {
  return {.positions = upload("positions", system.positions),

          .i = upload("i", list.i),
          .j = upload("j", list.j),
          .shifts = upload("shifts", list.shifts)};
}

Results to_host(const DeviceResults& results) {
  return {.forces = download_vectors(results.forces),
          .energies = download_numbers<double>(results.energies),
          .coordination = download_numbers<std::int64_t>(results.coordination),
          .weights = download_numbers<double>(results.weights)};
}

}  // namespace lj

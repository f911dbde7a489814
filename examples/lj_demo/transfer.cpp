#include "transfer.hpp"

#include <algorithm>
#include <vector>
#include <xp/xp.hpp>

#include "md/structures/neighbours.hpp"

namespace lj {
namespace {

namespace md = xp::detail::md;

template <class Number>
std::vector<Number> download_numbers(const Kokkos::View<Number*>& view) {
  const auto mirror = Kokkos::create_mirror_view(view);
  Kokkos::deep_copy(mirror, view);
  return std::vector<Number>(mirror.data(), mirror.data() + mirror.size());
}

}  // namespace

DeviceSystem to_device(const System& system, double cutoff) {
  // No two atoms may be closer than this, so a shorter cutoff would find the same: no pairs.
  cutoff = std::max(cutoff, md::coincident_distance);
  md::find_neighbours(system, cutoff);
  const Vectors positions("positions", system.positions.size());
  xp::Array(positions).set({xp::ellipsis}, md::as_array(system.positions));
  Exec().fence();
  return {positions, cutoff, md::search_options(system)};
}

Results to_host(const DeviceResults& results) {
  return {.forces = md::as_vectors(results.forces),
          .energies = download_numbers<double>(results.energies),
          .coordination = download_numbers<std::int64_t>(results.coordination),
          .weights = download_numbers<double>(results.weights)};
}

}  // namespace lj

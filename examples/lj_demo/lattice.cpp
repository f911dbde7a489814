#include "lattice.hpp"

#include <array>
#include <cmath>
#include <cstdint>

namespace lj {

System make_lattice(const FccLattice& lattice) {
  constexpr std::array<Vec3, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
  const double spacing = std::cbrt(static_cast<double>(basis.size()) / lattice.density);
  const double edge = spacing * lattice.cells_per_edge;

  System system;
  system.box = {{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}};
  std::int64_t id = 0;
  for (int z = 0; z < lattice.cells_per_edge; ++z) {
    for (int y = 0; y < lattice.cells_per_edge; ++y) {
      for (int x = 0; x < lattice.cells_per_edge; ++x) {
        for (const Vec3& site : basis) {
          system.ids.push_back(++id);
          system.positions.push_back(spacing * Vec3{x + site.x, y + site.y, z + site.z});
        }
      }
    }
  }
  return system;
}

}  // namespace lj

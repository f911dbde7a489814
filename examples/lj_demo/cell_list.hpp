#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "box.hpp"
#include "system.hpp"

namespace lj {

/// Atoms binned on a periodic grid. Only occupied cells are stored, so empty space is free.
class CellList {
 public:
  /// The caller must have bounded the number of images within `cutoff`.
  CellList(const System& system, double cutoff);

  /// Calls `visit(other, shift)` once for each image of an atom that may be within the cutoff of
  /// `atom`. The image is at `positions[other] + shift`; `atom` itself is left out.
  template <class Visit>
  void for_each_candidate(std::size_t atom, const Visit& visit) const {
    const Cell& home = places_[atom].cell;
    for (std::int64_t a = home[0] - reach_[0]; a <= home[0] + reach_[0]; ++a) {
      for (std::int64_t b = home[1] - reach_[1]; b <= home[1] + reach_[1]; ++b) {
        for (std::int64_t c = home[2] - reach_[2]; c <= home[2] + reach_[2]; ++c) {
          const Place near = fold({a, b, c});
          const auto members = members_.find(near.cell);
          if (members == members_.end()) continue;
          for (const std::size_t other : members->second) {
            if (other == atom && near.image == Vec3{}) continue;
            visit(other,
                  translation(box_, near.image + places_[atom].image - places_[other].image));
          }
        }
      }
    }
  }

 private:
  using Cell = std::array<std::int64_t, 3>;

  struct CellHash {
    std::size_t operator()(const Cell& cell) const noexcept;
  };

  /// A cell of the box, in the periodic image that is a whole number of edges away.
  struct Place {
    Cell cell{};
    Vec3 image;
  };

  Place fold(const Cell& unbounded) const;

  Box box_;
  Cell cell_counts_{};
  Cell reach_{};
  std::vector<Place> places_;
  std::unordered_map<Cell, std::vector<std::size_t>, CellHash> members_;
};

}  // namespace lj

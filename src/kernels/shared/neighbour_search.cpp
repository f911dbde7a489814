// This file sorts atoms into bins, and drives the two passes of a neighbour search over them.

#include "kernels/shared/triples.hpp"

#include "core/runtime.hpp"
#include "kernels/shared/binned_atoms.hpp"
#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels {
namespace {

// A lost atom is reported, and put at the origin, so that every later index stays in range.
template <class T>
struct PlaceAtoms {
  SearchGrid grid;
  Triples<const T> x;
  int64_t count;
  Site* sites;
  int64_t* bins;
  int64_t* keys;
  int64_t* words;

  KOKKOS_FUNCTION void operator()(int64_t atom) const {
    Site site{};
    for (int axis = 0; axis < 3; ++axis) {
      const double coordinate = x(atom, axis);
      if (Kokkos::abs(coordinate) <= grid.farthest) {
        site.position[axis] = coordinate;
      } else {
        Kokkos::atomic_max(words + atoms_from_lost, count - atom);
      }
    }
    int64_t* const bin = bins + 3 * atom;
    for (int k = 0; k < 3; ++k) {
      const double* row = grid.reciprocal[k];
      const double cells =
          row[0] * site.position[0] + row[1] * site.position[1] + row[2] * site.position[2] + 0.5;
      site.image[k] = Kokkos::floor(cells);
      const double scaled = (cells - site.image[k]) * static_cast<double>(grid.bins[k]);
      bin[k] = Kokkos::min(static_cast<int64_t>(scaled), grid.bins[k] - 1);
    }
    sites[atom] = site;
    keys[atom] = BinnedAtoms::key_of(bin[0], bin[1], bin[2]);
  }
};

struct PutInOrder {
  const int64_t* atoms;
  const Site* sites;
  const int64_t* keys;
  Site* sorted_sites;
  int64_t* sorted_keys;

  KOKKOS_FUNCTION void operator()(int64_t place) const {
    sorted_sites[place] = sites[atoms[place]];
    sorted_keys[place] = keys[atoms[place]];
  }
};

// Owns the memory that a BinnedAtoms points to.
class Binning {
 public:
  Binning(const Executor& exec, const Array& x, const SearchGrid& grid, int64_t* words)
      : count_(x.shape()[0]),
        keys_(exec.allocate({count_}, int64)),
        sites_(exec.allocate({count_, sizeof(Site) / sizeof(double)}, float64)),
        atoms_(exec.allocate({count_}, int64)),
        bins_(exec.allocate({count_, 3}, int64)) {
    const Array keys = exec.allocate(keys_.shape(), int64);
    const Array sites = exec.allocate(sites_.shape(), float64);
    visit_float(x.dtype(), [&]<class T>(T) {
      launch(exec, "xp::neighbours::place", count_,
             PlaceAtoms<T>{grid, Triples<const T>(x), count_, data_of<Site>(sites),
                           data_of<int64_t>(bins_), data_of<int64_t>(keys), words},
             default_grain / 16);
    });
    argsort(exec, atoms_, keys, false);
    launch(exec, "xp::neighbours::order", count_,
           PutInOrder{data_of<int64_t>(atoms_), data_of<Site>(sites), data_of<int64_t>(keys),
                      data_of<Site>(sites_), data_of<int64_t>(keys_)},
           default_grain / 4);
  }

  BinnedAtoms on(const SearchGrid& grid) const {
    return {grid,
            count_,
            data_of<int64_t>(keys_),
            data_of<Site>(sites_),
            data_of<int64_t>(atoms_),
            data_of<int64_t>(bins_)};
  }

 private:
  int64_t count_;
  Array keys_;
  Array sites_;
  Array atoms_;
  Array bins_;
};

Edges allocate_edges(const Executor& exec, int64_t count, DType dtype, const SearchGrid& grid) {
  Edges edges{exec.allocate({count}, int32), exec.allocate({count}, int32),
              exec.allocate({count, 3}, dtype), std::nullopt, std::nullopt};
  for (const auto& row : grid.lattice) {
    if (!edges.shifts && (row[0] != 0 || row[1] != 0 || row[2] != 0))
      edges.shifts = exec.allocate({count, 3}, dtype);
  }
  return edges;
}

void search_pass(const Executor& exec, const BinnedAtoms& binned, const EdgeTally& tally,
                 const FoundEdges& found) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return device::search_pass(exec, binned, tally, found);
  }
  host::search_pass(exec, binned, tally, found);
}

}  // namespace

FoundEdges search_neighbours(const Executor& exec, const Array& x, const SearchGrid& grid,
                             int64_t most_edges) {
  const int64_t atoms = x.shape()[0];
  const Array counts = exec.allocate({atoms + search_words}, int64);
  fill(exec, counts, {});
  FoundEdges found{narrow(counts, 0, 0, atoms + 1), allocate_edges(exec, 0, x.dtype(), grid)};
  if (atoms == 0) return found;

  int64_t* const words = data_of<int64_t>(counts) + atoms;
  const Binning binning(exec, x, grid, words);
  kernels::search_pass(exec, binning.on(grid), {data_of<int64_t>(counts), most_edges}, found);
  counts_to_starts(exec, found.offsets);

  int64_t word[search_words];
  runtime::read_back(exec.instance(), word, words, sizeof word);
  if (word[atoms_from_lost] != 0) found.lost_atom = atoms - word[atoms_from_lost];
  found.is_over_limit = word[edges_so_far] > most_edges;
  if (found.lost_atom || found.is_over_limit) return found;

  found.highest_atom = word[atoms_reached] - 1;
  found.edges = allocate_edges(exec, word[edges_in_all], x.dtype(), grid);
  if (word[edges_in_all] > 0) kernels::search_pass(exec, binning.on(grid), {}, found);
  return found;
}

}  // namespace xp::detail::kernels

#pragma once

// This header defines which atoms are an atom's candidates, and which of those are its neighbours.
// The host's and the device's kernels both use it, so that they find the same edges in one order.

#include "core/element.hpp"
#include "kernels/shared/neighbour_search.hpp"

namespace xp::detail::kernels {

/// A bin's key has this many low bits of each of its coordinates. Bins that are millions apart may
/// then share a key, which only adds candidates that are too far away to be kept.
inline constexpr int key_bits = 21;
inline constexpr int64_t key_period = int64_t{1} << key_bits;

/// A Site has what the search needs of one atom. Its whole numbers are held as doubles, in which
/// they are exact.
struct Site {
  /// The position is never wrapped into the cell, which in a huge cell would cost it its digits.
  double position[3];
  /// The atom lies in the cell that is this many lattice vectors from the one around the origin.
  double image[3];
};

/// The atoms at the places [begin, end) of the sorted order, as they appear in one periodic image.
struct AtomRun {
  int64_t begin;
  int64_t end;
  double image[3];
};

struct Separation {
  double shift[3];
  double squared;
};

/// The atoms in the order of their bins' keys. An atom's position in that order is its *place*.
struct BinnedAtoms {
  SearchGrid grid;
  int64_t count;
  const int64_t* keys;
  const Site* sites;
  /// These give the atom at each place, and the three coordinates of each atom's bin.
  const int64_t* atoms;
  const int64_t* bins;

  static XP_INLINE int64_t key_of(int64_t first, int64_t second, int64_t third) {
    constexpr int64_t low = key_period - 1;
    return (first & low) | (second & low) << key_bits | (third & low) << 2 * key_bits;
  }

  XP_INLINE const int64_t* bin_at(int64_t place) const { return bins + 3 * atoms[place]; }

  /// Calls `visit(run)` for the atoms of all bins within reach of one. Bins that follow each other
  /// along the first axis make one run, until they wrap around the cell or the key.
  template <class Visit>
  XP_INLINE void for_each_run(const int64_t* bin, const Visit& visit) const {
    AtomRun run{};
    for (int64_t c = bin[2] - grid.reach[2]; c <= bin[2] + grid.reach[2]; ++c) {
      const int64_t third = wrapped(c, 2, run);
      for (int64_t b = bin[1] - grid.reach[1]; b <= bin[1] + grid.reach[1]; ++b) {
        const int64_t second = wrapped(b, 1, run);
        for (int64_t a = bin[0] - grid.reach[0], end = bin[0] + grid.reach[0] + 1; a < end;) {
          const int64_t first = wrapped(a, 0, run);
          const int64_t length =
              least(least(end - a, grid.bins[0] - first), key_period - first % key_period);
          const int64_t key = key_of(first, second, third);
          run.begin = count_up_to(key - 1);
          run.end = count_up_to(key + (length - 1));
          if (run.begin < run.end) visit(run);
          a += length;
        }
      }
    }
  }

  /// Gives the shift that takes `other` to its copy in `image`, as `centre` sees it. Swapping the
  /// two atoms negates every term, so an edge is kept exactly if its reverse is.
  XP_INLINE Separation separation(const Site& centre, const Site& other,
                                  const double* image) const {
    double cells[3];
    for (int k = 0; k < 3; ++k) cells[k] = image[k] + centre.image[k] - other.image[k];
    Separation found{};
    for (int axis = 0; axis < 3; ++axis) {
      found.shift[axis] = cells[0] * grid.lattice[0][axis] + cells[1] * grid.lattice[1][axis] +
                          cells[2] * grid.lattice[2][axis];
      const double d = other.position[axis] - centre.position[axis] + found.shift[axis];
      found.squared += d * d;
    }
    return found;
  }

  /// An atom is a neighbour of its own images, but not of itself.
  static XP_INLINE bool is_itself(int64_t place, int64_t other, const double* image) {
    return place == other && image[0] == 0 && image[1] == 0 && image[2] == 0;
  }

  XP_INLINE bool is_edge(int64_t place, int64_t other, const double* image) const {
    return separation(sites[place], sites[other], image).squared < grid.cutoff * grid.cutoff &&
           !is_itself(place, other, image);
  }

 private:
  static XP_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

  /// Brings a bin's coordinate into the cell, and notes in `run` how many cells that took.
  XP_INLINE int64_t wrapped(int64_t coordinate, int axis, AtomRun& run) const {
    const int64_t period = grid.bins[axis];
    // No coordinate is further outside than the reach, so 32 bits serve for any division.
    const int64_t beyond = coordinate < 0 ? -1 - coordinate : coordinate - period;
    int64_t cells = beyond >= 0 ? 1 : 0;
    if (beyond >= period) cells += static_cast<uint32_t>(beyond) / static_cast<uint32_t>(period);
    if (coordinate < 0) cells = -cells;
    run.image[axis] = static_cast<double>(cells);
    return coordinate - cells * period;
  }

  /// Returns how many keys are at most `key`. It halves the range without a branch, since a
  /// processor could not predict one.
  XP_INLINE int64_t count_up_to(int64_t key) const {
    int64_t below = 0;
    for (int64_t length = count; length > 1; length -= length / 2)
      below += keys[below + length / 2] <= key ? length / 2 : 0;
    return below + (keys[below] <= key ? 1 : 0);
  }
};

/// These words follow the counts of each atom's edges, so that one transfer brings all of them
/// back. The scan of the counts leaves their total in the first.
enum SearchWord : std::uint8_t {
  edges_in_all,
  /// The passes keep this up as they count, to stop soon after it has passed the limit.
  edges_so_far,
  /// This is one more than the last atom that has an edge.
  atoms_reached,
  /// This is the number of atoms from the first lost one to the end, so that 0 means none.
  atoms_from_lost,
  search_words
};

/// The first pass fills `counts`, which start as zeros, and the SearchWords after them.
struct EdgeTally {
  int64_t* counts;
  int64_t most_edges;
};

/// The second pass writes each atom's edges from its offset on.
template <class T>
struct EdgeWriter {
  EdgeWriter(const Array& starts, const Edges& edges)
      : offsets(data_of<int64_t>(starts)),
        centres(data_of<int32_t>(edges.centres)),
        neighbours(data_of<int32_t>(edges.neighbours)),
        vectors(data_of<T>(edges.vectors)),
        shifts(edges.shifts ? data_of<T>(*edges.shifts) : nullptr) {}

  /// The vector is computed in T, so that xp::edge_vectors gives it again to the bit.
  XP_INLINE void write(int64_t edge, const BinnedAtoms& binned, int64_t place, int64_t other,
                       const double* image) const {
    const Site from = binned.sites[place];
    const Site to = binned.sites[other];
    const Separation between = binned.separation(from, to, image);
    centres[edge] = static_cast<int32_t>(binned.atoms[place]);
    neighbours[edge] = static_cast<int32_t>(binned.atoms[other]);
    for (int axis = 0; axis < 3; ++axis) {
      const auto shift = static_cast<T>(between.shift[axis]);
      vectors[3 * edge + axis] =
          static_cast<T>(to.position[axis]) - static_cast<T>(from.position[axis]) + shift;
      if (shifts != nullptr) shifts[3 * edge + axis] = shift;
    }
  }

  const int64_t* offsets;
  int32_t* centres;
  int32_t* neighbours;
  T* vectors;
  T* shifts;
};

// These run either pass, on at least one atom. Given a tally, they count, unless an atom is lost.
// Given one without counts, they write the edges of `found`, which has their dtype in both cases.
namespace host {
void search_pass(const Executor& exec, const BinnedAtoms& binned, const EdgeTally& tally,
                 const FoundEdges& found);
}
namespace device {
void search_pass(const Executor& exec, const BinnedAtoms& binned, const EdgeTally& tally,
                 const FoundEdges& found);
}

}  // namespace xp::detail::kernels

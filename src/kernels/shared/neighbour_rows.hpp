#pragma once

// This header defines how one atom's neighbour list is read, checked and ordered. The host's and
// the device's kernels both use it, so that they apply the same rules.

#include "kernels/shared/triples.hpp"

#include "kernels/shared/neighbour_lists.hpp"

namespace xp::detail::kernels {

template <class T>
struct Vector {
  T of[3];
  KOKKOS_FORCEINLINE_FUNCTION T squared() const {
    return of[0] * of[0] + of[1] * of[1] + of[2] * of[2];
  }
};

// Reads every form of NeighbourLists through one interface, and can be copied into a closure.
// `Plain` is the usual case, which has int32 entries, contiguous coordinates, no shifts and nothing
// to reorder.
template <class T, bool Plain>
struct Lists {
  /// A Row is one atom's list, with `kept` pointing at its share of the selection.
  struct Row {
    int64_t atom;
    IndexReader entries;
    int64_t first_entry;
    int64_t first_pair;
    int64_t count;
    int32_t* kept;
    Vector<T> centre;
  };

  Lists(const NeighbourLists& given, const Array& kept_origins)
      : x(given.x),
        entries{given.entries.data(), given.row_pointers ? int32 : given.entries.dtype()},
        row_step(given.entries.ndim() == 2 ? given.entries.strides()[0] : 0),
        slot_step(given.row_pointers ? 1 : given.entries.strides()[given.entries.ndim() - 1]),
        ilist(given.ilist),
        counts(given.counts),
        pair_starts(given.pair_starts ? data_of<int64_t>(*given.pair_starts) : nullptr),
        pair_order(given.pair_order ? data_of<int64_t>(*given.pair_order) : nullptr),
        kept(data_of<int32_t>(kept_origins)),
        slots(given.slots),
        mask(given.mask),
        row_pointers(given.row_pointers) {
    if (given.shifts == nullptr) return;
    shifts = Triples<const T>(*given.shifts);
    shift_row = given.shifts->ndim() == 3 ? given.shifts->strides()[0] : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION int64_t atom_of(int64_t list) const {
    return ilist.reader.data != nullptr ? ilist[list] : list;
  }

  KOKKOS_FORCEINLINE_FUNCTION Row row(int64_t list, int64_t atom) const {
    Row found{atom, entries, atom * row_step, 0, slots, nullptr, position(atom)};
    if (pair_starts != nullptr) {
      found.first_pair = pair_starts[atom];
      found.count = pair_starts[atom + 1] - found.first_pair;
      found.kept = kept + found.first_pair;
      return found;
    }
    if (counts.reader.data != nullptr) found.count = counts[atom];
    if (row_pointers) found.entries.data = static_cast<const int* const*>(entries.data)[atom];
    if (slots > 0) found.kept = kept + list * slots;
    return found;
  }

  /// Returns the origin of a row's k-th entry, which is its slot, or the number of its pair.
  KOKKOS_FORCEINLINE_FUNCTION int64_t origin(const Row& row, int64_t k) const {
    if (!Plain && pair_order != nullptr) return pair_order[row.first_pair + k];
    return row.first_pair + k;
  }

  KOKKOS_FORCEINLINE_FUNCTION int64_t entry(const Row& row, int64_t origin) const {
    const int64_t offset = row.first_entry + origin * slot_step;
    return Plain ? static_cast<const int32_t*>(row.entries.data)[offset] : row.entries[offset];
  }

  KOKKOS_FORCEINLINE_FUNCTION Vector<T> position(int64_t atom) const {
    const T* first = x.data + atom * x.step;
    const int64_t stride = Plain ? 1 : x.stride;
    return {{first[0], first[stride], first[2 * stride]}};
  }

  KOKKOS_FORCEINLINE_FUNCTION T shift(const Row& row, int64_t origin, int axis) const {
    return shifts.data[row.atom * shift_row + origin * shifts.step + axis * shifts.stride];
  }

  KOKKOS_FORCEINLINE_FUNCTION Vector<T> vector(const Row& row, int64_t origin,
                                               int64_t neighbour) const {
    Vector<T> d = position(neighbour);
    for (int axis = 0; axis < 3; ++axis) {
      d.of[axis] -= row.centre.of[axis];
      if (!Plain && shifts.data != nullptr) d.of[axis] += shift(row, origin, axis);
    }
    return d;
  }

  Triples<const T> x;
  Triples<const T> shifts;
  int64_t shift_row = 0;
  IndexReader entries;
  int64_t row_step;
  int64_t slot_step;
  IndexVector ilist;
  IndexVector counts;
  const int64_t* pair_starts;
  const int64_t* pair_order;
  int32_t* kept;
  int64_t slots;
  int64_t mask;
  bool row_pointers;
};

template <class Visitor>
void visit_lists(const NeighbourLists& given, const Array& kept, const Visitor& visitor) {
  const bool plain = (given.row_pointers || given.entries.dtype() == int32) &&
                     given.x.strides()[1] == 1 && !given.shifts && !given.pair_order;
  visit_float(given.x.dtype(), [&]<class T>(T) {
    return plain ? visitor(Lists<T, true>(given, kept)) : visitor(Lists<T, false>(given, kept));
  });
}

/// These words follow the offsets, so that one transfer brings them back with the edge count.
enum Status : std::uint8_t { edge_count, fault_rank, centres_seen, neighbours_seen, status_words };

/// A fault's code has its list above the low `fault_bits` bits. Those hold its kind or, for a bad
/// neighbour, `fault_kinds` plus its origin.
inline constexpr int64_t fault_kinds = 4;
inline constexpr int fault_bits = 32;

/// A Tally says where a selection counts each atom's edges, and holds what it needs beside the
/// lists. `counts` starts as zeros, and the Status words follow its entry for each atom.
struct Tally {
  int64_t atoms;
  int64_t listable_atoms;
  const int64_t* claims;
  int64_t* counts;
  /// A cutoff of NaN keeps everything.
  double squared_cutoff;
  bool padded;
};

/// Has the steps of selecting from one list: `open` it, ask `neighbour` and `keeps` about each
/// entry, and `close` it. A kernel cannot throw, so faults are reported in the tally.
template <class T, bool Plain>
struct Selector {
  using Row = typename Lists<T, Plain>::Row;
  /// `neighbour` returns these for padding, and for an entry that it has reported.
  static constexpr int64_t padding = -1;
  static constexpr int64_t faulty = -2;

  Lists<T, Plain> lists;
  Tally tally;

  /// Returns false, after a report, if the list's centre or length is wrong.
  KOKKOS_FORCEINLINE_FUNCTION bool open(int64_t list, Row& row) const {
    const int64_t atom = lists.atom_of(list);
    if (atom < 0 || atom >= tally.listable_atoms) return report(list, ListFault::centre);
    if (tally.claims != nullptr && tally.claims[atom] != list)
      return report(list, ListFault::repeated_centre);
    row = lists.row(list, atom);
    return (row.count >= 0 && row.count <= lists.slots) || report(list, ListFault::count);
  }

  KOKKOS_FORCEINLINE_FUNCTION int64_t neighbour(int64_t list, const Row& row,
                                                int64_t origin) const {
    const int64_t entry = lists.entry(row, origin);
    const int64_t atom = entry & lists.mask;
    if (tally.padded && (entry == -1 || atom < 0)) return padding;
    if (static_cast<uint64_t>(atom) < static_cast<uint64_t>(tally.atoms)) return atom;
    report(list, ListFault::neighbour, origin);
    return faulty;
  }

  /// A NaN distance is kept, so that it shows in the results.
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(const Row& row, int64_t origin, int64_t atom) const {
    return !(lists.vector(row, origin, atom).squared() >= static_cast<T>(tally.squared_cutoff));
  }

  /// Records how many entries the row keeps. `farthest` is the highest number of a neighbour kept.
  KOKKOS_FORCEINLINE_FUNCTION void close(const Row& row, int64_t kept, int64_t farthest) const {
    tally.counts[row.atom] = kept;
    if (kept == 0) return;
    note(centres_seen, row.atom);
    note(neighbours_seen, farthest);
  }

  /// Records a fault, and returns false. It is stored as a maximum over a zeroed word, with the
  /// earliest fault ranking highest, so the order of the threads does not matter.
  KOKKOS_FUNCTION bool report(int64_t list, ListFault::Kind kind, int64_t origin = 0) const {
    const int64_t place = kind == ListFault::neighbour ? fault_kinds + origin : int64_t{kind};
    Kokkos::atomic_max(tally.counts + tally.atoms + fault_rank,
                       highest<int64_t> - (list << fault_bits) - place);
    return false;
  }

  /// Raises a word to one more than the highest atom seen, so that 0 means none.
  KOKKOS_FORCEINLINE_FUNCTION void note(Status word, int64_t atom) const {
    int64_t* seen = tally.counts + tally.atoms + word;
    if (Kokkos::atomic_load(seen) <= atom) Kokkos::atomic_max(seen, atom + 1);
  }
};

/// The canonical order is by distance, then by the vector's components, then by the neighbour's
/// number, and last by the place in the list. No two entries tie, so every sort gives the same.
template <class T>
struct EdgeKey {
  KOKKOS_FORCEINLINE_FUNCTION EdgeKey(const Lists<T, false>& lists,
                                      const typename Lists<T, false>::Row& row, int32_t place)
      : origin(place),
        neighbour(lists.entry(row, place) & lists.mask),
        vector(lists.vector(row, place, neighbour)),
        squared(vector.squared()) {}

  KOKKOS_FORCEINLINE_FUNCTION bool wins_tie(const EdgeKey& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (vector.of[axis] != other.vector.of[axis]) return vector.of[axis] < other.vector.of[axis];
    }
    return neighbour != other.neighbour ? neighbour < other.neighbour : origin < other.origin;
  }

  int32_t origin;
  int64_t neighbour;
  Vector<T> vector;
  T squared;
};

namespace device {

/// Both of these kernels give each list a team.
void select_kept(const Executor& exec, const NeighbourLists& given, const Array& kept,
                 const Tally& tally);
/// `scratch` has the dtype of the positions, and room for a number for each edge.
void sort_kept(const Executor& exec, const NeighbourLists& given, const Selection& selection,
               const Array& scratch);

}  // namespace device
}  // namespace xp::detail::kernels

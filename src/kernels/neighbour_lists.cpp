#include "kernels/triples.hpp"

#include "core/runtime.hpp"
#include "kernels/index_tools.hpp"
#include "kernels/neighbour_lists.hpp"

namespace xp::detail::kernels {
namespace {

// Words that follow the offsets, so that one transfer brings them back with the edge count.
enum Status : std::uint8_t { edge_count, fault_rank, centres_seen, neighbours_seen, status_words };

constexpr int64_t fault_kinds = 4;
constexpr int fault_bits = 32;

template <class T>
struct Vector {
  T of[3];
  KOKKOS_FORCEINLINE_FUNCTION T squared() const {
    return of[0] * of[0] + of[1] * of[1] + of[2] * of[2];
  }
};

// `Plain` is the usual case: int32 entries, contiguous coordinates, no shifts, nothing to reorder.
template <class T, bool Plain>
struct Lists {
  struct Row {
    int64_t atom;
    IndexReader entries;
    int64_t first_entry;
    int64_t first_pair;
    int64_t count;
    int32_t* kept;
    Vector<T> centre;
  };

  Lists(const Executor& exec, const NeighbourLists& given, const Array& kept_origins)
      : x(given.x),
        entries{given.entries.data(), given.row_pointers ? int32 : given.entries.dtype()},
        row_step(given.entries.ndim() == 2 ? given.entries.strides()[0] : 0),
        slot_step(given.row_pointers ? 1 : given.entries.strides()[given.entries.ndim() - 1]),
        ilist(given.ilist),
        counts(given.counts),
        pair_starts(given.pair_starts ? data_of<int64_t>(*given.pair_starts) : nullptr),
        pair_order(given.pair_order ? data_of<int64_t>(*given.pair_order) : nullptr),
        kept(data_of<int32_t>(kept_origins)),
        kept_row(exec.uses_device_kernels() ? 1 : given.slots),
        kept_step(exec.uses_device_kernels() && !given.pair_starts ? given.lists : 1),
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
    if (slots > 0) found.kept = kept + list * kept_row;
    return found;
  }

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
  // On a GPU, neighbouring lists are interleaved.
  int32_t* kept;
  int64_t kept_row;
  int64_t kept_step;
  int64_t slots;
  int64_t mask;
  bool row_pointers;
};

template <class T, bool Plain>
struct Select {
  Lists<T, Plain> lists;
  int64_t atoms;
  int64_t listable_atoms;
  const int64_t* claims;
  int64_t* counts;
  T squared_cutoff;  // NaN keeps everything
  bool padded;

  // Stored as a maximum over a zeroed word, with the earliest fault ranking highest.
  KOKKOS_FUNCTION void report(int64_t list, ListFault::Kind kind, int64_t origin = 0) const {
    const int64_t place = kind == ListFault::neighbour ? fault_kinds + origin : int64_t{kind};
    Kokkos::atomic_max(counts + atoms + fault_rank,
                       highest<int64_t> - (list << fault_bits) - place);
  }

  KOKKOS_FORCEINLINE_FUNCTION void note(Status word, int64_t atom) const {
    int64_t* seen = counts + atoms + word;
    if (Kokkos::atomic_load(seen) <= atom) Kokkos::atomic_max(seen, atom + 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t list) const {
    const int64_t atom = lists.atom_of(list);
    if (atom < 0 || atom >= listable_atoms) return report(list, ListFault::centre);
    if (claims != nullptr && claims[atom] != list) return report(list, ListFault::repeated_centre);
    const auto row = lists.row(list, atom);
    if (row.count < 0 || row.count > lists.slots) return report(list, ListFault::count);
    int64_t kept = 0;
    int64_t farthest = -1;
    for (int64_t k = 0; k < row.count; ++k) {
      const int64_t origin = lists.origin(row, k);
      const int64_t entry = lists.entry(row, origin);
      const int64_t neighbour = entry & lists.mask;
      if (padded && (entry == -1 || neighbour < 0)) continue;
      if (static_cast<uint64_t>(neighbour) >= static_cast<uint64_t>(atoms))
        return report(list, ListFault::neighbour, origin);
      // No branch, which the skin would mispredict. A NaN distance is kept, so that it shows.
      const bool keep = !(lists.vector(row, origin, neighbour).squared() >= squared_cutoff);
      row.kept[kept * lists.kept_step] = static_cast<int32_t>(origin);
      kept += keep;
      farthest = Kokkos::max(farthest, neighbour | (int64_t{keep} - 1));
    }
    counts[atom] = kept;
    if (kept == 0) return;
    note(centres_seen, atom);
    note(neighbours_seen, farthest);
  }
};

// By distance, then by the vector's components, then by the neighbour's number. A Shell sort, which
// needs no memory and no recursion.
template <class T>
struct SortCanonically {
  using Row = typename Lists<T, false>::Row;
  struct Key {
    Vector<T> vector;
    T squared;
    int64_t neighbour;
  };

  Lists<T, false> lists;
  const int64_t* offsets;

  KOKKOS_FORCEINLINE_FUNCTION Key key(const Row& row, int64_t origin) const {
    const int64_t neighbour = lists.entry(row, origin) & lists.mask;
    const Vector<T> d = lists.vector(row, origin, neighbour);
    return {d, d.squared(), neighbour};
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool precedes(const Key& a, const Key& b) {
    if (a.squared != b.squared) return a.squared < b.squared;
    for (int axis = 0; axis < 3; ++axis) {
      if (a.vector.of[axis] != b.vector.of[axis]) return a.vector.of[axis] < b.vector.of[axis];
    }
    return a.neighbour < b.neighbour;
  }

  KOKKOS_FUNCTION void operator()(int64_t list) const {
    const Row row = lists.row(list, lists.atom_of(list));
    const int64_t count = offsets[row.atom + 1] - offsets[row.atom];
    const int64_t step = lists.kept_step;
    for (int64_t gap = count; gap > 1;) {
      gap = gap < 5 ? 1 : (gap * 7 >> 4) | 1;
      for (int64_t next = gap; next < count; ++next) {
        const int32_t origin = row.kept[next * step];
        const Key moving = key(row, origin);
        int64_t k = next;
        for (; k >= gap && precedes(moving, key(row, row.kept[(k - gap) * step])); k -= gap)
          row.kept[k * step] = row.kept[(k - gap) * step];
        row.kept[k * step] = origin;
      }
    }
  }
};

// `Lanes` threads share a list, so that on a GPU they write neighbouring edges.
template <class T, bool Plain, int Lanes>
struct WriteEdges {
  Lists<T, Plain> lists;
  const int64_t* offsets;
  int32_t* centres;
  int32_t* neighbours;
  T* vectors;
  T* shifts;
  int32_t* origins;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const {
    const int64_t list = thread / Lanes;
    const auto row = lists.row(list, lists.atom_of(list));
    const int64_t first = offsets[row.atom];
    const int64_t count = offsets[row.atom + 1] - first;
    for (int64_t k = thread % Lanes; k < count; k += Lanes) {
      const int32_t origin = row.kept[k * lists.kept_step];
      const int64_t neighbour = lists.entry(row, origin) & lists.mask;
      const Vector<T> d = lists.vector(row, origin, neighbour);
      const int64_t edge = first + k;
      centres[edge] = static_cast<int32_t>(row.atom);
      neighbours[edge] = static_cast<int32_t>(neighbour);
      for (int axis = 0; axis < 3; ++axis) {
        vectors[3 * edge + axis] = d.of[axis];
        if (!Plain && shifts != nullptr) shifts[3 * edge + axis] = lists.shift(row, origin, axis);
      }
      if (origins != nullptr) origins[edge] = origin;
    }
  }
};

template <class Visitor>
void visit_lists(const Executor& exec, const NeighbourLists& given, const Array& kept,
                 const Visitor& visitor) {
  const bool plain = (given.row_pointers || given.entries.dtype() == int32) &&
                     given.x.strides()[1] == 1 && !given.shifts && !given.pair_order;
  visit_float(given.x.dtype(), [&]<class T>(T) {
    return plain ? visitor(Lists<T, true>(exec, given, kept))
                 : visitor(Lists<T, false>(exec, given, kept));
  });
}

int64_t candidates(const NeighbourLists& given) {
  return given.pair_starts != nullptr ? given.slots : given.lists * given.slots;
}

ListFault decode_fault(int64_t rank) {
  const int64_t code = highest<int64_t> - rank;
  const int64_t place = code & ((int64_t{1} << fault_bits) - 1);
  if (place < fault_kinds) return {static_cast<ListFault::Kind>(place), code >> fault_bits, 0};
  return {ListFault::neighbour, code >> fault_bits, place - fault_kinds};
}

template <class T>
T* data_or_null(const std::optional<Array>& array) {
  return array ? data_of<T>(*array) : nullptr;
}

}  // namespace

Selection select_neighbours(const Executor& exec, const NeighbourLists& given) {
  const int64_t atoms = given.x.shape()[0];
  int64_t listable = atoms;
  if (given.counts != nullptr) listable = std::min(listable, given.counts->size());
  if (given.entries.ndim() == 2) listable = std::min(listable, given.entries.shape()[0]);
  const Array claims = given.ilist != nullptr ? claim_rows(exec, *given.ilist, listable) : Array();

  const Array words = exec.allocate({atoms + status_words}, int64);
  fill(exec, words, {});
  Selection selection{narrow(words, 0, 0, atoms + 1), exec.allocate({candidates(given)}, int32)};
  const double cutoff = given.cutoff.value_or(std::numeric_limits<double>::quiet_NaN());
  visit_lists(exec, given, selection.kept, [&]<class T, bool Plain>(const Lists<T, Plain>& lists) {
    launch_uneven(
        exec, "xp::neighbours::select", given.lists, candidates(given),
        Select<T, Plain>{lists, atoms, listable, data_of<int64_t>(claims), data_of<int64_t>(words),
                         static_cast<T>(cutoff * cutoff), given.padded});
  });
  counts_to_starts(exec, selection.offsets);

  int64_t word[status_words];
  runtime::read_back(exec.instance(), word, data_of<int64_t>(words) + atoms, sizeof word);
  if (word[fault_rank] != 0) selection.fault = decode_fault(word[fault_rank]);
  selection.edges = word[edge_count];
  selection.highest_centre = word[centres_seen] - 1;
  selection.highest_neighbour = word[neighbours_seen] - 1;
  return selection;
}

void write_edges(const Executor& exec, const NeighbourLists& given, const Selection& selection,
                 const Edges& edges) {
  if (selection.edges == 0) return;
  const auto* offsets = data_of<int64_t>(selection.offsets);
  visit_lists(exec, given, selection.kept, [&]<class T, bool Plain>(const Lists<T, Plain>& lists) {
    if (given.canonical) {
      launch_uneven(exec, "xp::neighbours::sort", given.lists, 8 * selection.edges,
                    SortCanonically<T>{Lists<T, false>(exec, given, selection.kept), offsets});
    }
    const auto writer = [&]<int Lanes>(std::integral_constant<int, Lanes>) {
      return WriteEdges<T, Plain, Lanes>{lists,
                                         offsets,
                                         data_of<int32_t>(edges.centres),
                                         data_of<int32_t>(edges.neighbours),
                                         data_of<T>(edges.vectors),
                                         data_or_null<T>(edges.shifts),
                                         data_or_null<int32_t>(edges.origins)};
    };
    const char* label = "xp::neighbours::write";
    if constexpr (has_device_kernels) {
      constexpr std::integral_constant<int, 16> lanes;
      if (exec.uses_device_kernels())
        return launch_on_device(exec, label, given.lists * lanes, writer(lanes));
    }
    run_uneven(exec, label, given.lists, selection.edges, writer(std::integral_constant<int, 1>()));
  });
}

}  // namespace xp::detail::kernels

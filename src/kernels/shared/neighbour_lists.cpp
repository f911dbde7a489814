// This file drives the two passes over neighbour lists. On the host, tasks take whole lists and go
// through each in turn. A device selects and sorts with the teams of device/neighbours.cpp, and
// shares only the kernel that writes the edges.

#include "kernels/shared/neighbour_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/runtime.hpp"
#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels {
namespace {

template <class T, bool Plain>
struct SelectInTurn {
  Selector<T, Plain> selector;

  void operator()(int64_t list) const {
    typename Selector<T, Plain>::Row row;
    if (!selector.open(list, row)) return;
    int64_t kept = 0;
    int64_t farthest = -1;
    for (int64_t k = 0; k < row.count; ++k) {
      const int64_t origin = selector.lists.origin(row, k);
      const int64_t neighbour = selector.neighbour(list, row, origin);
      if (neighbour == selector.padding) continue;
      if (neighbour == selector.faulty) return;
      // This has no branch, which the entries in the skin beyond the cutoff would mispredict. A
      // dropped entry is overwritten by the next, and counts as -1 in the maximum.
      const bool keep = selector.keeps(row, origin, neighbour);
      row.kept[kept] = static_cast<int32_t>(origin);
      kept += keep;
      farthest = std::max(farthest, neighbour | (int64_t{keep} - 1));
    }
    selector.close(row, kept, farthest);
  }
};

// This is a Shell sort, which stays within its list even if NaNs spoil the order. A list of the
// usual length is first dealt into buckets by distance, and then needs only the last, short step.
template <class T>
struct SortInTurn {
  using Row = typename Lists<T, false>::Row;
  static constexpr int most_buckets = 512;

  Lists<T, false> lists;
  const int64_t* offsets;
  T* all_distances;

  void operator()(int64_t list) const {
    const Row row = lists.row(list, lists.atom_of(list));
    const int64_t count = offsets[row.atom + 1] - offsets[row.atom];
    T* const distances = all_distances + offsets[row.atom];
    for (int64_t k = 0; k < count; ++k) distances[k] = EdgeKey<T>(lists, row, row.kept[k]).squared;
    const bool is_dealt = count <= most_buckets;
    if (is_dealt) deal(row.kept, distances, static_cast<int>(count));

    for (int64_t gap = count; gap > 1;) {
      gap = is_dealt || gap < 5 ? 1 : (gap * 7 >> 4) | 1;
      for (int64_t next = gap; next < count; ++next) {
        const T distance = distances[next];
        const int32_t origin = row.kept[next];
        const auto precedes = [&](int64_t k) {
          if (distance != distances[k]) return distance < distances[k];
          return EdgeKey<T>(lists, row, origin).wins_tie({lists, row, row.kept[k]});
        };
        int64_t k = next;
        for (; k >= gap && precedes(k - gap); k -= gap) {
          distances[k] = distances[k - gap];
          row.kept[k] = row.kept[k - gap];
        }
        distances[k] = distance;
        row.kept[k] = origin;
      }
    }
  }

  // There are several buckets for each entry, so that most hold one or none.
  static void deal(int32_t* origins, T* distances, int count) {
    const int buckets = std::min(4 * count, most_buckets);
    T longest = 0;
    for (int k = 0; k < count; ++k) longest = std::max(longest, distances[k]);
    const T scale = static_cast<T>(buckets - 1) / longest;
    struct {
      T distance;
      int32_t origin;
      int bucket;
    } entries[most_buckets];
    int starts[most_buckets + 1];
    std::fill_n(starts, buckets + 1, 0);
    for (int k = 0; k < count; ++k) {
      // The first argument of std::min wins against a NaN.
      const T place = std::min(static_cast<T>(buckets - 1), distances[k] * scale);
      entries[k] = {distances[k], origins[k], static_cast<int>(place)};
      ++starts[entries[k].bucket + 1];
    }
    std::partial_sum(starts, starts + buckets, starts);
    for (int k = 0; k < count; ++k) {
      const int place = starts[entries[k].bucket]++;
      distances[place] = entries[k].distance;
      origins[place] = entries[k].origin;
    }
  }
};

// `Writers` threads share a list, so that on a GPU they write neighbouring edges.
template <class T, bool Plain, int Writers>
struct WriteEdges {
  Lists<T, Plain> lists;
  const int64_t* offsets;
  int32_t* centres;
  int32_t* neighbours;
  T* vectors;
  T* shifts;
  int32_t* origins;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const {
    const int64_t list = thread / Writers;
    const auto row = lists.row(list, lists.atom_of(list));
    const int64_t first = offsets[row.atom];
    const int64_t count = offsets[row.atom + 1] - first;
    for (int64_t k = thread % Writers; k < count; k += Writers) {
      const int32_t origin = row.kept[k];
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

int64_t candidates(const NeighbourLists& given) {
  return given.pair_starts != nullptr ? given.slots : given.lists * given.slots;
}

// Undoes the encoding of Selector::report.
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

void select_kept(const Executor& exec, const NeighbourLists& given, const Array& kept,
                 const Tally& tally) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return device::select_kept(exec, given, kept, tally);
  }
  visit_lists(given, kept, [&]<class T, bool Plain>(const Lists<T, Plain>& lists) {
    run_uneven(exec, "xp::neighbours::select", given.lists, candidates(given),
               SelectInTurn<T, Plain>{{lists, tally}});
  });
}

void sort_kept(const Executor& exec, const NeighbourLists& given, const Selection& selection,
               const Array& scratch) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return device::sort_kept(exec, given, selection, scratch);
  }
  visit_float(given.x.dtype(), [&]<class T>(T) {
    run_uneven(
        exec, "xp::neighbours::sort", given.lists, 8 * selection.edges,
        SortInTurn<T>{
            {given, selection.kept}, data_of<int64_t>(selection.offsets), data_of<T>(scratch)});
  });
}

}  // namespace

Selection select_neighbours(const Executor& exec, const NeighbourLists& given) {
  const int64_t atoms = given.x.shape()[0];
  int64_t listable = atoms;
  if (given.counts != nullptr) listable = std::min(listable, given.counts->size());
  if (given.entries.ndim() == 2) listable = std::min(listable, given.entries.shape()[0]);
  const Array claims = given.ilist != nullptr ? claim_rows(exec, *given.ilist, listable) : Array();

  // One array holds each atom's count and then the Status words. The scan turns the counts into
  // offsets, and so leaves their total in the first of those words.
  const Array words = exec.allocate({atoms + status_words}, int64);
  fill(exec, words, {});
  Selection selection{narrow(words, 0, 0, atoms + 1), exec.allocate({candidates(given)}, int32)};
  const double cutoff = given.cutoff.value_or(std::numeric_limits<double>::quiet_NaN());
  kernels::select_kept(exec, given, selection.kept,
                       {atoms, listable, data_of<int64_t>(claims), data_of<int64_t>(words),
                        cutoff * cutoff, given.padded});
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
  // The vectors are not written yet, so their memory can serve as scratch.
  if (given.canonical) kernels::sort_kept(exec, given, selection, edges.vectors);
  visit_lists(given, selection.kept, [&]<class T, bool Plain>(const Lists<T, Plain>& lists) {
    const auto writer = [&]<int Writers>(std::integral_constant<int, Writers>) {
      return WriteEdges<T, Plain, Writers>{lists,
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

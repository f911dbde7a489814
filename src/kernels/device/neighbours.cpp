// This file selects and sorts neighbours on a device, with a team for each atom. The team is at
// most one warp, whose lanes read neighbouring entries of the list. No other atom shares it, so its
// loops may be as long as its own list is.

#include "kernels/device/teams.hpp"

#include "kernels/shared/neighbour_rows.hpp"

namespace xp::detail::kernels::device {
namespace {

// The lanes vote on up to 64 entries at a time, a bit for each. An entry's place is the number of
// votes before its own, so the order is kept, and no distance is computed twice to another result.
template <class T, bool Plain>
struct SelectTogether {
  Selector<T, Plain> selector;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t list) const {
    typename Selector<T, Plain>::Row row;
    if (!selector.open(list, row)) return;
    Lanes lanes(team, true);
    int64_t kept = 0;
    for (int64_t first = 0; first < row.count; first += 64) {
      const int64_t end = Kokkos::min(first + 64, row.count);
      const auto votes = lanes.sum<uint64_t>(first, end, [&](int64_t k) {
        const int64_t origin = selector.lists.origin(row, k);
        const int64_t neighbour = selector.neighbour(list, row, origin);
        return uint64_t{neighbour >= 0 && selector.keeps(row, origin, neighbour)} << (k - first);
      });
      lanes.for_each(first, end, [&](int64_t k) {
        const uint64_t own = uint64_t{1} << (k - first);
        if ((votes & own) == 0) return;
        row.kept[kept + Kokkos::popcount(votes & (own - 1))] =
            static_cast<int32_t>(selector.lists.origin(row, k));
      });
      kept += Kokkos::popcount(votes);
    }
    team.team_barrier();
    int64_t farthest = -1;
    lanes.reduce(
        0, kept,
        [&](int64_t k, int64_t& most) {
          most = Kokkos::max(most, selector.lists.entry(row, row.kept[k]) & selector.lists.mask);
        },
        Kokkos::Max<int64_t>(farthest));
    lanes.once([&] { selector.close(row, kept, farthest); });
  }
};

// This is a bitonic network in which every comparator points the same way, so that those which
// reach past the list's end can be left out. It only ever swaps, so NaNs cannot make it lose an
// entry.
template <class T>
struct SortTogether {
  Lists<T, false> lists;
  const int64_t* offsets;
  T* all_distances;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t list) const {
    const auto row = lists.row(list, lists.atom_of(list));
    const int64_t count = offsets[row.atom + 1] - offsets[row.atom];
    T* const distances = all_distances + offsets[row.atom];
    const auto key = [&](int64_t k) { return EdgeKey<T>(lists, row, row.kept[k]); };
    Lanes lanes(team, true);
    lanes.for_each(0, count, [&](int64_t k) { distances[k] = key(k).squared; });

    for (int64_t half = 1; half < count; half *= 2) {
      for (int64_t gap = half; gap > 0; gap /= 2) {
        team.team_barrier();
        // The first step of a merge pairs each entry with its mirror image in the block.
        const int64_t flipped = gap == half ? 2 * half - 1 : gap;
        lanes.for_each(0, (count + gap - 1) / 2 + 1, [&](int64_t pair) {
          const int64_t low = 2 * pair - (pair & (gap - 1));
          const int64_t high = low ^ flipped;
          if (high >= count) return;
          const bool is_tie = distances[high] == distances[low];
          if (is_tie ? !key(high).wins_tie(key(low)) : !(distances[high] < distances[low])) return;
          Kokkos::kokkos_swap(distances[low], distances[high]);
          Kokkos::kokkos_swap(row.kept[low], row.kept[high]);
        });
      }
    }
  }
};

}  // namespace

void select_kept(const Executor& exec, const NeighbourLists& given, const Array& kept,
                 const Tally& tally) {
  visit_lists(given, kept, [&]<class T, bool Plain>(const Lists<T, Plain>& lists) {
    launch_teams(exec, "xp::neighbours::select", given.lists, {1, lanes_for(given.slots)},
                 SelectTogether<T, Plain>{{lists, tally}});
  });
}

void sort_kept(const Executor& exec, const NeighbourLists& given, const Selection& selection,
               const Array& scratch) {
  visit_float(given.x.dtype(), [&]<class T>(T) {
    launch_teams(
        exec, "xp::neighbours::sort", given.lists, {1, lanes_for(given.slots)},
        SortTogether<T>{
            {given, selection.kept}, data_of<int64_t>(selection.offsets), data_of<T>(scratch)});
  });
}

}  // namespace xp::detail::kernels::device

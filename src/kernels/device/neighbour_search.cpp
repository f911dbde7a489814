// This file searches for neighbours on a device, with one warp for each atom. Its lanes read
// neighbouring candidates, vote on them, and write neighbouring edges.

#include "kernels/device/teams.hpp"

#include "kernels/shared/binned_atoms.hpp"

namespace xp::detail::kernels::device {
namespace {

// One functor serves both passes, so that both run the same instructions, and cannot disagree
// about a distance that rounds at the cutoff. The first pass has a tally, and the second has none.
template <class T>
struct SearchTogether {
  BinnedAtoms binned;
  EdgeTally tally;
  EdgeWriter<T> writer;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t place) const {
    Lanes lanes(team, true);
    const int64_t atom = binned.atoms[place];
    const bool counts = tally.counts != nullptr;
    if (counts && is_hopeless(lanes)) return;

    int64_t edge = counts ? 0 : writer.offsets[atom];
    binned.for_each_run(binned.bin_at(place), [&](const AtomRun& run) {
      for (int64_t first = run.begin; first < run.end; first += 64) {
        const int64_t end = Kokkos::min(first + 64, run.end);
        const auto votes = lanes.sum<uint64_t>(first, end, [&](int64_t other) {
          return uint64_t{binned.is_edge(place, other, run.image)} << (other - first);
        });
        lanes.for_each(first, counts ? first : end, [&](int64_t other) {
          const uint64_t own = uint64_t{1} << (other - first);
          if ((votes & own) != 0)
            writer.write(edge + Kokkos::popcount(votes & (own - 1)), binned, place, other,
                         run.image);
        });
        edge += Kokkos::popcount(votes);
      }
    });
    if (counts && edge > 0) lanes.once([&] { record(atom, edge); });
  }

  // One lane reads the words, which other teams are changing, so that all lanes agree.
  KOKKOS_FUNCTION bool is_hopeless(Lanes& lanes) const {
    int64_t* const words = tally.counts + binned.count;
    return lanes.sum<int>(0, 1, [&](int64_t /*lane*/) {
      return int{words[atoms_from_lost] != 0 ||
                 Kokkos::atomic_load(words + edges_so_far) > tally.most_edges};
    }) != 0;
  }

  KOKKOS_FUNCTION void record(int64_t atom, int64_t edges) const {
    int64_t* const words = tally.counts + binned.count;
    tally.counts[atom] = edges;
    Kokkos::atomic_add(words + edges_so_far, edges);
    if (Kokkos::atomic_load(words + atoms_reached) <= atom)
      Kokkos::atomic_max(words + atoms_reached, atom + 1);
  }
};

}  // namespace

void search_pass(const Executor& exec, const BinnedAtoms& binned, const EdgeTally& tally,
                 const FoundEdges& found) {
  visit_float(found.edges.vectors.dtype(), [&]<class T>(T) {
    launch_teams(exec, "xp::neighbours::search", binned.count, {1, lanes_for(64)},
                 SearchTogether<T>{binned, tally, {found.offsets, found.edges}});
  });
}

}  // namespace xp::detail::kernels::device

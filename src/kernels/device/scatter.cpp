// This file scatters on a device with atomics, with neighbouring threads on neighbouring values.
// Each thread takes a few rows, and folds runs of equal indices before its atomic. Many updates to
// a small table are first summed in team scratch. A deterministic sum of floats goes to
// ordered_sum.cpp instead.

#include "kernels/device/indexed_walk.hpp"

#include "kernels/device/atomics.hpp"
#include "kernels/device/ordered_sum.hpp"
#include "kernels/device/teams.hpp"

namespace xp::detail::kernels::device {
namespace {

// A thread takes this many consecutive rows of one column, and saves atomics where their indices
// repeat.
constexpr int64_t rows_per_thread = pack_size;

// A team's closure has less room than a range's, so the scratch kernel takes fewer axes.
constexpr int most_scratch_axes = 4;

// Reads one thread's updates and combines them into a table, or into a team's copy of it. Table
// offsets count from `table_first`.
template <Combine Kind, class T, int MostAxes, class Values = RealParts<T>>
struct Updates {
  Updates(const IndexedAccess& access, const IndexedLayout& layout, const IndexedWalk& walk,
          int64_t first, Values given)
      : walker(walk.loop, walk.marked_axis),
        indices{access.index.data(), access.index.dtype()},
        values(given),
        step(layout.along.stride),
        rows(layout.along.extent),
        table_first(first),
        rule(access.rule) {}

  KOKKOS_FORCEINLINE_FUNCTION void fold_into(T* table, int64_t thread) const {
    const auto place = walker(thread);
    const auto count =
        static_cast<int>(Kokkos::min(rows - place.coordinate * rows_per_thread, +rows_per_thread));
    Pack<int64_t> targets =
        read_indices(indices, {place.offset[index_role], step.of[index_role], count});
    const Pack<T> updates = read({place.offset[dense_role], step.of[dense_role], count});
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) {
      if (k >= count || rule.resolve(targets[k]) != Target::found) targets[k] = -1;
    }
    combine_runs<Kind>(table + (place.offset[table_role] - table_first), step.of[table_role],
                       targets, updates);
  }

  KOKKOS_FORCEINLINE_FUNCTION Pack<T> read(const Spaced& at) const {
    if constexpr (std::is_pointer_v<Values>) {
      return read_each<T>(values, at);
    } else {
      return read_pack<T, T>(values, at);
    }
  }

  Walker<3, MostAxes> walker;
  IndexReader indices;
  Values values;
  Offsets step;
  int64_t rows;
  int64_t table_first;
  IndexRule rule;
};

template <Combine Kind, class T, class Values = RealParts<T>>
struct ScatterAtomically {
  Updates<Kind, T, max_loop_rank, Values> updates;
  T* table;

  KOKKOS_FUNCTION void operator()(int64_t thread) const { updates.fold_into(table, thread); }
};

// A team sums its share of the updates into scratch bins, one for each element of the table's span,
// and then adds each bin to the table with one atomic. `threads` counts the positions of the walk,
// of which each team takes `threads_per_team`.
template <class T>
struct SumInScratch {
  Updates<Combine::sum, T, most_scratch_axes> updates;
  T* table;
  int64_t threads;
  int span;
  int threads_per_team;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t task) const {
    T* bins = scratch_of<T>(team, span);
    for (int bin = team.team_rank(); bin < span; bin += team.team_size())
      bins[bin] = identity<Combine::sum, T>;
    team.team_barrier();
    const int64_t first = task * threads_per_team;
    const int64_t end = Kokkos::min(first + threads_per_team, threads);
    for (int64_t thread = first + team.team_rank(); thread < end; thread += team.team_size())
      updates.fold_into(bins, thread);
    team.team_barrier();
    for (int bin = team.team_rank(); bin < span; bin += team.team_size()) {
      // An untouched bin may be a gap between the table's elements.
      if (!is_untouched(bins[bin])) Kokkos::atomic_add(table + bin, bins[bin]);
    }
    // The team's next task reuses the bins.
    team.team_barrier();
  }

  static KOKKOS_FUNCTION bool is_untouched(T bin) {
    if constexpr (std::is_floating_point_v<T>) {
      return is_negative_zero(bin);
    } else {
      return bin == 0;
    }
  }
};

// Returns the layout in units of packs, if floats that share an index lie in whole, aligned packs.
std::optional<IndexedLayout> in_packs(const IndexedAccess& access, IndexedLayout layout) {
  const Axis inner = layout.across.inner();
  bool fits = layout.dense_dtype == float32 && inner.extent % pack_size == 0 &&
              inner.stride[dense_role] == 1 && inner.stride[table_role] == 1 &&
              inner.stride[index_role] == 0 && aligns_packs(data_of<float>(access.dense)) &&
              aligns_packs(data_of<float>(access.table));
  const auto shorten_strides = [&](Axis& axis) {
    for (const Role role : {dense_role, table_role}) {
      fits = fits && axis.stride[role] % pack_size == 0;
      axis.stride[role] /= pack_size;
    }
  };
  shorten_strides(layout.along);
  for (int axis = 0; axis + 1 < layout.across.rank; ++axis)
    shorten_strides(layout.across.axes[axis]);
  if (!fits) return std::nullopt;
  layout.across.axes[layout.across.rank - 1].extent /= pack_size;
  return layout;
}

void add_packs(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout) {
  using Floats = Pack<float>;
  const IndexedWalk walk = walk_indexed(layout, rows_per_thread);
  launch_on_device(
      exec, "xp::scatter::packs", walk.loop.size(),
      ScatterAtomically<Combine::sum, Floats, const Floats*>{
          {access, layout, walk, 0, data_of<Floats>(access.dense)}, data_of<Floats>(access.table)});
}

template <Combine Kind, class T>
void scatter_as(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout) {
  const IndexedWalk walk = walk_indexed(layout, rows_per_thread);
  const int64_t threads = walk.loop.size();
  const Span span = table_span(access, layout);
  T* table = data_of<T>(access.table) + span.first;
  const RealParts<T> values(access.dense);
  if constexpr (Kind == Combine::sum && sizeof(T) >= 4) {
    constexpr int64_t most_bins = 16384 / sizeof(T);
    const int64_t threads_per_team = std::max<int64_t>(4 * span.size(), 2048);
    const int64_t teams = ceil_div(threads, threads_per_team);
    // Too few teams would leave most of a GPU idle.
    if (span.size() <= most_bins && teams >= 16 && walk.loop.rank <= most_scratch_axes) {
      const SumInScratch<T> sum{{access, layout, walk, span.first, values},
                                table,
                                threads,
                                static_cast<int>(span.size()),
                                static_cast<int>(threads_per_team)};
      return launch_teams(exec, "xp::scatter::scratch", teams,
                          fitted(exec, {team_width, 1, scratch_bytes<T>(span.size())}, sum), sum);
    }
  }
  if (Kind == Combine::sum && std::is_same_v<T, float> && adds_packs_at_once(exec)) {
    if (const auto packed = in_packs(access, layout)) return add_packs(exec, access, *packed);
  }
  launch_on_device(exec, "xp::scatter::atomic", threads,
                   ScatterAtomically<Kind, T>{{access, layout, walk, span.first, values}, table});
}

}  // namespace

bool scatter(const Executor& exec, Combine kind, const IndexedAccess& access) {
  if (!access.verified && !kernels::summarize(exec, access.index).obeys(access.rule)) return false;
  const IndexedLayout layout = plan_real_indexed(access);
  if (access.deterministic && kind == Combine::sum && is_float(layout.table_dtype)) {
    ordered_sum(exec, access, layout);
  } else {
    visit_combine(kind, layout.table_dtype, [&]<Combine Kind, class T>(CombineTag<Kind>, T) {
      scatter_as<Kind, T>(exec, access, layout);
    });
  }
  return true;
}

}  // namespace xp::detail::kernels::device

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
constexpr int64_t rows_per_thread = 4;

// A team's closure has less room than a range's, so the scratch kernel takes fewer axes.
constexpr int most_scratch_axes = 4;

// Reads one thread's updates and combines them into a table, or into a team's copy of it. Table
// offsets count from the table's lowest element.
template <Combine Kind, class T, int MostAxes>
struct Updates {
  Updates(const IndexedAccess& access, const IndexedLayout& layout, const IndexedWalk& walk)
      : walker(walk.loop, walk.marked_axis),
        indices{access.index.data(), access.index.dtype()},
        values(access.dense),
        step(layout.along.stride),
        rows(layout.along.extent),
        table_first(table_span(access, layout).first),
        rule(access.rule) {}

  KOKKOS_FORCEINLINE_FUNCTION void fold_into(T* table, int64_t thread) const {
    const auto place = walker(thread);
    const int64_t count = Kokkos::min(rows - place.coordinate * rows_per_thread, +rows_per_thread);
    const int64_t column = place.offset[table_role] - table_first;
    int64_t held_row = -1;
    T held{};
    const auto hand_over = [&] {
      if (held_row >= 0)
        combine_atomically<Kind>(table + (column + held_row * step.of[table_role]), held);
    };
    for (int64_t k = 0; k < count; ++k) {
      int64_t row = indices[place.offset[index_role] + k * step.of[index_role]];
      if (rule.resolve(row) != Target::found) continue;
      const T value = values[place.offset[dense_role] + k * step.of[dense_role]];
      if (row == held_row) {
        held = combine<Kind>(held, value);
        continue;
      }
      hand_over();
      held_row = row;
      held = value;
    }
    hand_over();
  }

  Walker<3, MostAxes> walker;
  IndexReader indices;
  RealParts<T> values;
  Offsets step;
  int64_t rows;
  int64_t table_first;
  IndexRule rule;
};

template <Combine Kind, class T>
struct ScatterAtomically {
  Updates<Kind, T, max_loop_rank> updates;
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

template <Combine Kind, class T>
void scatter_as(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout) {
  const IndexedWalk walk = walk_indexed(layout, rows_per_thread);
  const int64_t threads = walk.loop.size();
  const Span span = table_span(access, layout);
  T* table = data_of<T>(access.table) + span.first;
  if constexpr (Kind == Combine::sum && sizeof(T) >= 4) {
    constexpr int64_t most_bins = 16384 / sizeof(T);
    const int64_t threads_per_team = std::max<int64_t>(4 * span.size(), 2048);
    const int64_t teams = ceil_div(threads, threads_per_team);
    // Too few teams would leave most of a GPU idle.
    if (span.size() <= most_bins && teams >= 16 && walk.loop.rank <= most_scratch_axes) {
      const SumInScratch<T> sum{{access, layout, walk},
                                table,
                                threads,
                                static_cast<int>(span.size()),
                                static_cast<int>(threads_per_team)};
      return launch_teams(exec, "xp::scatter::scratch", teams,
                          fitted(exec, {team_width, 1, scratch_bytes<T>(span.size())}, sum), sum);
    }
  }
  launch_on_device(exec, "xp::scatter::atomic", threads,
                   ScatterAtomically<Kind, T>{{access, layout, walk}, table});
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

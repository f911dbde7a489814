// Atomics, with neighbouring threads on neighbouring values. Each thread takes a few rows, and
// folds runs of equal indices before its atomic. A small table is first summed in team scratch.

#include "kernels/device/indexed_walk.hpp"

#include <Kokkos_ScatterView.hpp>

#include "kernels/device/ordered_sum.hpp"

namespace xp::detail::kernels::device {
namespace {

constexpr int64_t rows_per_thread = 4;

// Reads the updates. Table offsets count from the table's lowest element.
template <Combine Kind, class T>
struct Updates {
  Walker<3> walker;
  IndexReader indices;
  const void* values;
  Offsets step;
  int64_t rows;
  int64_t table_first;
  IndexRule rule;
  DType value_dtype;

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void fold_into(int64_t thread, const Sink& sink) const {
    const auto place = walker(thread);
    const int64_t count = Kokkos::min(rows - place.coordinate * rows_per_thread, +rows_per_thread);
    const int64_t column = place.offset[table_role] - table_first;
    int64_t held_row = -1;
    T held{};
    for (int64_t k = 0; k < count; ++k) {
      int64_t row = indices[place.offset[index_role] + k * step.of[index_role]];
      if (rule.resolve(row) != Target::found) continue;
      const T value =
          load_real<T>(values, value_dtype, place.offset[dense_role] + k * step.of[dense_role]);
      if (row == held_row) {
        held = combine<Kind>(held, value);
        continue;
      }
      if (held_row >= 0) sink(column + held_row * step.of[table_role], held);
      held_row = row;
      held = value;
    }
    if (held_row >= 0) sink(column + held_row * step.of[table_role], held);
  }
};

template <class T>
struct SumSink {
  using Flat = Kokkos::View<T*, Kokkos::LayoutRight, DeviceExec::device_type>;
  Kokkos::Experimental::ScatterView<
      T*, Kokkos::LayoutRight, DeviceExec::device_type, Kokkos::Experimental::ScatterSum,
      Kokkos::Experimental::ScatterNonDuplicated, Kokkos::Experimental::ScatterAtomic>
      table;

  SumSink(T* lowest_element, int64_t span)
      : table(Flat(lowest_element, static_cast<std::size_t>(span))) {}
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t offset, T value) const {
    table.access()(offset) += value;
  }
};

template <Combine Kind, class T>
struct AtomicSink {
  T* table;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t offset, T value) const {
    T* slot = table + offset;
    if constexpr (Kind == Combine::sum) {
      Kokkos::atomic_add(slot, value);
    } else if constexpr (std::is_floating_point_v<T>) {
      // Kokkos's atomic_max lets a number overwrite a NaN, and cannot tell the zeros apart.
      using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
      auto* bits = reinterpret_cast<Bits*>(slot);
      for (Bits seen = Kokkos::atomic_load(bits);;) {
        const auto wanted = Kokkos::bit_cast<Bits>(combine<Kind>(Kokkos::bit_cast<T>(seen), value));
        if (wanted == seen) return;
        const Bits found = Kokkos::atomic_compare_exchange(bits, seen, wanted);
        if (found == seen) return;
        seen = found;
      }
    } else if constexpr (Kind == Combine::maximum) {
      Kokkos::atomic_max(slot, value);
    } else {
      Kokkos::atomic_min(slot, value);
    }
  }
};

template <Combine Kind, class T, class Sink>
struct ScatterAtomically {
  Updates<Kind, T> updates;
  Sink sink;

  KOKKOS_FUNCTION void operator()(int64_t thread) const { updates.fold_into(thread, sink); }
};

template <class T>
struct SumInScratch {
  using Policy = Kokkos::TeamPolicy<DeviceExec>;
  Updates<Combine::sum, T> updates;
  T* table;
  int64_t threads;
  int span;
  int threads_per_team;

  KOKKOS_FUNCTION void operator()(const Policy::member_type& team) const {
    auto* bins = static_cast<T*>(team.team_scratch(0).get_shmem_aligned(
        static_cast<std::size_t>(span) * sizeof(T), sizeof(T)));
    for (int bin = team.team_rank(); bin < span; bin += team.team_size())
      bins[bin] = identity<Combine::sum, T>;
    team.team_barrier();
    const int64_t first = int64_t{team.league_rank()} * threads_per_team;
    const int64_t end = Kokkos::min(first + threads_per_team, threads);
    for (int64_t thread = first + team.team_rank(); thread < end; thread += team.team_size()) {
      updates.fold_into(thread, AtomicSink<Combine::sum, T>{bins});
    }
    team.team_barrier();
    for (int bin = team.team_rank(); bin < span; bin += team.team_size()) {
      // An untouched bin may be a gap between the table's elements.
      if (!is_untouched(bins[bin])) Kokkos::atomic_add(table + bin, bins[bin]);
    }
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

template <class T>
bool try_sum_in_scratch(const Executor& exec, const Updates<Combine::sum, T>& updates,
                        int64_t threads, T* table, int64_t span) {
  constexpr int64_t most_bytes = 16384;
  const int64_t threads_per_team = std::max<int64_t>(4 * span, 2048);
  const int64_t teams = ceil_div(threads, threads_per_team);
  // Too few teams would leave most of a GPU idle.
  if (span * int64_t{sizeof(T)} > most_bytes || teams < 16 || teams > highest<int32_t>)
    return false;
  typename SumInScratch<T>::Policy policy(device_instance(exec), static_cast<int>(teams),
                                          Kokkos::AUTO);
  policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<std::size_t>(span + 1) * sizeof(T)));
  Kokkos::parallel_for("xp::scatter::scratch", policy,
                       SumInScratch<T>{updates, table, threads, static_cast<int>(span),
                                       static_cast<int>(threads_per_team)});
  return true;
}

template <Combine Kind, class T>
void scatter_as(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout) {
  const IndexedWalk walk = walk_indexed(layout, rows_per_thread);
  const Span span = table_span(access, layout);
  T* table = data_of<T>(access.table) + span.first;
  const Updates<Kind, T> updates{walk.walker,         {access.index.data(), access.index.dtype()},
                                 access.dense.data(), layout.along.stride,
                                 layout.along.extent, span.first,
                                 access.rule,         layout.dense_dtype};
  const auto run = [&]<class Sink>(const Sink& sink) {
    launch_on_device(exec, "xp::scatter::atomic", walk.threads,
                     ScatterAtomically<Kind, T, Sink>{updates, sink});
  };
  if constexpr (Kind == Combine::sum) {
    if constexpr (sizeof(T) >= 4) {
      if (try_sum_in_scratch(exec, updates, walk.threads, table, span.size())) return;
    }
    run(SumSink<T>(table, span.size()));
  } else {
    run(AtomicSink<Kind, T>{table});
  }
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

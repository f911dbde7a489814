#pragma once

// This header launches kernels whose threads work together.
//
// On SYCL a vector reduction, and the end of a vector loop, are collectives of the whole sub-group,
// which may hold the lanes of several of a team's threads. So every thread of a team must reach the
// same collectives in the same order, and one that has nothing to do goes through empty ranges.

#include "kernels/shared/launch.hpp"

#include <algorithm>
#include <bit>

namespace xp::detail::kernels::device {

/// A team has at most this many lanes, over all of its threads.
inline constexpr int team_width = 256;

// The launch bounds ask for at least one team on a multiprocessor. With no least number, ptxas
// spills registers to fit one more.
using TeamPolicy = Kokkos::TeamPolicy<DeviceExec, Kokkos::LaunchBounds<team_width, 1>>;
using Team = TeamPolicy::member_type;

/// Returns the least power of two that covers `count`, up to a warp and to what the back end
/// allows.
inline int lanes_for(int64_t count) {
  const auto wanted = std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(count, 1, 32)));
  return std::min(static_cast<int>(wanted), TeamPolicy::vector_length_max());
}

struct TeamShape {
  int threads;
  int lanes = 1;
  std::size_t scratch_bytes = 0;
};

/// Returns the team's scratch memory, from its start however often it is asked for.
template <class T>
KOKKOS_INLINE_FUNCTION T* scratch_of(const Team& team, int count) {
  const auto unused = team.team_scratch(0);
  return static_cast<T*>(
      unused.get_shmem_aligned(static_cast<std::size_t>(count) * sizeof(T), alignof(T)));
}

/// Returns how many bytes to ask for, so that `scratch_of` can align `count` elements.
template <class T>
constexpr std::size_t scratch_bytes(int64_t count) {
  return static_cast<std::size_t>(count + 1) * sizeof(T);
}

/// There may be fewer teams than tasks, so each team takes several in turn.
template <class Functor>
struct EachTask {
  Functor functor;
  int64_t tasks;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (int64_t task = team.league_rank(); task < tasks; task += team.league_size())
      functor(team, task);
  }
};

/// Returns the shape with as many of its threads as the back end allows for this functor.
template <class Functor>
TeamShape fitted(const Executor& exec, TeamShape shape, const Functor& functor) {
  TeamPolicy probe(device_instance(exec), 1, 1, shape.lanes);
  probe.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes));
  const int most = probe.team_size_max(EachTask<Functor>{functor, 1}, Kokkos::ParallelForTag());
  shape.threads = std::min(shape.threads, most);
  return shape;
}

/// Calls `functor(team, task)` for each task. Kokkos::AUTO is never used: it takes the largest team
/// that fits, which on some SYCL devices is 8,192 threads and a thousand times too slow.
template <class Functor>
void launch_teams(const Executor& exec, const char* label, int64_t tasks, TeamShape shape,
                  const Functor& functor) {
  // Beside the policy, Kokkos keeps the launch's sizes and scratch pointers in the closure.
  static_assert(travels_with_launch<EachTask<Functor>, sizeof(TeamPolicy) + 80>);
  if (tasks == 0) return;
  // HIP and SYCL count the threads of a launch in 32 bits.
  const auto league = static_cast<int>(std::min<int64_t>(tasks, highest<int32_t> / team_width));
  TeamPolicy policy(device_instance(exec), league, shape.threads, shape.lanes);
  policy.set_scratch_size(0, Kokkos::PerTeam(shape.scratch_bytes));
  Kokkos::parallel_for(label, policy, EachTask<Functor>{functor, tasks});
}

enum class Members : std::uint8_t { lanes, team };

/// A Group is those who share one item: the lanes of one thread, or the threads of a team. A
/// functor must make the same calls of `for_each`, `sum` and `reduce` for every item, and never
/// return early.
template <Members Kind>
class Group {
 public:
  KOKKOS_FUNCTION Group(const Team& team, bool has_item) : team_(team), is_busy_(has_item) {}

  /// From now on every range is empty, and `once` does nothing.
  KOKKOS_FUNCTION void rest() { is_busy_ = false; }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int64_t begin, int64_t end, const Body& body) {
    Kokkos::parallel_for(range(begin, end), body);
  }

  /// Every member gets the result.
  template <class Body, class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void reduce(int64_t begin, int64_t end, const Body& body,
                                          const Reducer& reducer) {
    Kokkos::parallel_reduce(range(begin, end), body, reducer);
  }

  template <class T, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T sum(int64_t begin, int64_t end, const Term& term) {
    T total = 0;
    reduce(begin, end, [&](int64_t k, T& part) { part += term(k); }, Kokkos::Sum<T>(total));
    return total;
  }

  /// One member runs the body.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    Kokkos::single(Kokkos::PerThread(team_), [&] {
      if (is_busy_ && (Kind == Members::lanes || team_.team_rank() == 0)) body();
    });
  }

  /// Aborts on a host if the team's threads made different numbers of collective calls. A host runs
  /// these kernels only in tests, where threads that part ways would otherwise go unnoticed.
  KOKKOS_FUNCTION void check_uniformity() const {
    KOKKOS_IF_ON_HOST((int64_t first = collectives_; team_.team_broadcast(first, 0);
                       if (first != collectives_) Kokkos::abort("xp: a team's threads diverged");))
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION auto range(int64_t begin, int64_t end) {
    ++collectives_;
    if constexpr (Kind == Members::lanes) {
      return Kokkos::ThreadVectorRange(team_, begin, is_busy_ ? end : begin);
    } else {
      return Kokkos::TeamThreadRange(team_, begin, is_busy_ ? end : begin);
    }
  }

  const Team& team_;
  bool is_busy_;
  int64_t collectives_ = 0;
};

using Lanes = Group<Members::lanes>;

template <Members Kind, class Functor>
struct EachItem {
  Functor functor;
  int64_t items;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t task) const {
    const int64_t item = Kind == Members::team ? task : task * team.team_size() + team.team_rank();
    Group<Kind> group(team, item < items);
    // A thread past the end looks at the last item, and changes nothing.
    functor(group, Kokkos::min(item, items - 1));
    group.check_uniformity();
  }
};

/// Calls `functor(lanes, item)` for each item, with several items in a team.
template <class Functor>
void launch_lanes(const Executor& exec, const char* label, int64_t items, int lanes,
                  const Functor& functor) {
  const EachItem<Members::lanes, Functor> each{functor, items};
  const TeamShape shape = fitted(exec, {team_width / lanes, lanes}, each);
  launch_teams(exec, label, ceil_div(items, shape.threads), shape, each);
}

/// Calls `functor(threads, item)` for each item, with a whole team for it.
template <class Functor>
void launch_whole_teams(const Executor& exec, const char* label, int64_t items,
                        const Functor& functor) {
  const EachItem<Members::team, Functor> each{functor, items};
  launch_teams(exec, label, items, fitted(exec, {team_width}, each), each);
}

}  // namespace xp::detail::kernels::device

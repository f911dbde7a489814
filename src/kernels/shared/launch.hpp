#pragma once

// This header launches a functor on the executor's instance, and checks at compile time that no
// device launch has to stage its closure. Functors are named types, as nvcc prefers.

#include "core/kokkos_spaces.hpp"

#include "kernels/shared/readers.hpp"
#include "kernels/shared/tasks.hpp"

namespace xp::detail::kernels {

using DevicePolicy = Kokkos::RangePolicy<DeviceExec, Kokkos::IndexType<int64_t>>;

/// This is true if a launch takes the functor along, so that the host need not wait for a place to
/// stage it. SYCL stages one that is not trivially copyable, such as one that holds a View, and
/// CUDA before Kokkos 5.2 stages a closure of 512 bytes or more. `Beside` is what Kokkos adds to
/// the closure.
template <class Functor, std::size_t Beside>
inline constexpr bool travels_with_launch =
    std::is_trivially_copyable_v<Functor> && sizeof(Functor) + Beside < 512;

/// Kokkos adds this much to the closure of a reduction or a scan, for its pointers to the result
/// and to the scratch.
inline constexpr std::size_t reduction_closure_bytes = 48;

inline DeviceExec device_instance(const Executor& exec) {
  return instance_as<DeviceExec>(exec.instance());
}

inline DevicePolicy device_range(const Executor& exec, int64_t count) {
  return {device_instance(exec), 0, count};
}

template <class Functor>
void launch_on_device(const Executor& exec, const char* label, int64_t count,
                      const Functor& functor) {
  static_assert(travels_with_launch<Functor, sizeof(DevicePolicy)>);
  Kokkos::parallel_for(label, device_range(exec, count), functor);
}

/// Waits for the result. A functor that does not add has its own `init` and `join`, since Kokkos's
/// reducers hold a View, which would keep the closure from travelling with its launch.
template <class Functor, class Value>
void reduce_on_device(const Executor& exec, const char* label, int64_t count,
                      const Functor& functor, Value& result) {
  static_assert(travels_with_launch<Functor, sizeof(DevicePolicy) + reduction_closure_bytes>);
  static_assert(!Kokkos::is_reducer_v<Value>);
  Kokkos::parallel_reduce(label, device_range(exec, count), functor, result);
}

/// Waits only if it is given a place for the total.
template <class Functor, class... Total>
void scan_on_device(const Executor& exec, const char* label, int64_t count, const Functor& functor,
                    Total&... total) {
  static_assert(travels_with_launch<Functor, sizeof(DevicePolicy) + reduction_closure_bytes>);
  Kokkos::parallel_scan(label, device_range(exec, count), functor, total...);
}

/// Calls `functor(i)` for each i in [0, count), for work that has one form on every back end. A
/// device gives each item a thread. The host gives each task a range, of at least `grain` items if
/// there are several.
template <class Functor>
void launch(const Executor& exec, const char* label, int64_t count, const Functor& functor,
            int64_t grain = default_grain) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return launch_on_device(exec, label, count, functor);
  }
  run_ranges(exec, label, count, task_count(exec, count, grain), [&](Range range) {
    const Functor local = functor;  // The stores cannot alias a local copy.
    for (int64_t i = range.begin; i < range.end; ++i) local(i);
  });
}

/// Runs `count` items that share `work` unevenly on the host. It makes many more tasks than threads
/// and hands them out on demand, so that the threads finish at about the same time.
template <class Functor>
void run_uneven(const Executor& exec, const char* label, int64_t count, int64_t work,
                const Functor& functor) {
  const int64_t threads = task_count(exec, std::max(work, count));
  const int64_t tasks = threads == 1 ? 1 : std::clamp<int64_t>(count, 1, 16 * threads);
  const auto run_share = [&](int64_t task) {
    const Functor local = functor;
    const Range range = share_of(count, tasks, task);
    for (int64_t i = range.begin; i < range.end; ++i) local(i);
  };
  run_tasks(exec, label, tasks, run_share, Schedule::on_demand);
}

/// Works as `launch` does, but divides the host's work as run_uneven does.
template <class Functor>
void launch_uneven(const Executor& exec, const char* label, int64_t count, int64_t work,
                   const Functor& functor) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return launch_on_device(exec, label, count, functor);
  }
  run_uneven(exec, label, count, work, functor);
}

}  // namespace xp::detail::kernels

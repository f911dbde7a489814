// This file holds the Kokkos launch behind run_tasks. The task is type-erased, so the launch is
// compiled once for each schedule and not for each kernel.

#include "core/kokkos_spaces.hpp"

#include "kernels/shared/tasks.hpp"

namespace xp::detail::kernels {
namespace {

template <class Order>
void launch_tasks(const Executor& exec, const char* label, int64_t tasks,
                  FunctionRef<void(int64_t)> task) {
  using Policy = Kokkos::RangePolicy<HostExec, Kokkos::IndexType<int64_t>, Kokkos::Schedule<Order>>;
  Kokkos::parallel_for(
      label, Policy(instance_as<HostExec>(exec.instance()), 0, tasks, Kokkos::ChunkSize(1)), task);
}

}  // namespace

void run_tasks(const Executor& exec, const char* label, int64_t tasks,
               FunctionRef<void(int64_t)> task, Schedule schedule) {
  if (tasks == 1 || exec.threads() == 1) {
    for (int64_t next = 0; next < tasks; ++next) task(next);
  } else if (schedule == Schedule::fixed) {
    launch_tasks<Kokkos::Static>(exec, label, tasks, task);
  } else {
    launch_tasks<Kokkos::Dynamic>(exec, label, tasks, task);
  }
}

}  // namespace xp::detail::kernels

// This file gathers on the host. Every dense element has one writer however the work is cut, so the
// cut only has to be even. Tasks take whole slabs if there are many, ranges of columns if there are
// few rows, and otherwise ranges of each slab's rows.

#include <atomic>

#include "kernels/host/slabs.hpp"

namespace xp::detail::kernels::host {

bool gather(const Executor& exec, const IndexedAccess& access) {
  const Slabs slabs(access, plan_indexed(access));
  const auto find_loop = [&](DType index_dtype, const IndexedBlock& shape) {
    return simd::gather_loop(slabs.table_dtype(), index_dtype, shape);
  };
  const int64_t tasks = task_count(exec, slabs.elements());
  const Range all_slabs{0, slabs.count()};
  const Range all_columns{0, slabs.width()};
  // With fewer slabs or rows than this for each task, their shares could be far from equal.
  constexpr int64_t enough_per_task = 8;

  std::atomic<bool> valid = true;
  run_tasks(exec, "xp::gather", tasks, [&](int64_t task) {
    bool found = true;
    if (tasks == 1 || slabs.count() >= enough_per_task * tasks) {
      found = slabs.run(share_of(slabs.count(), tasks, task), all_columns, find_loop);
    } else if (slabs.rows() < enough_per_task * tasks && slabs.width() >= tasks) {
      found = slabs.run(all_slabs, share_of(slabs.width(), tasks, task), find_loop);
    } else {
      const Range rows = share_of(slabs.rows(), tasks, task);
      for (int64_t number = 0; number < slabs.count() && found; ++number) {
        found = slabs.run(slabs.with_rows(slabs.slab(number), rows), find_loop);
      }
    }
    if (!found) valid = false;
  });
  return valid || access.verified;
}

}  // namespace xp::detail::kernels::host

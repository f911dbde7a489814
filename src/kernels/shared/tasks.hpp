#pragma once

// This header gives host parallelism to files that do not include Kokkos. A kernel cuts its work
// into a few tasks, each of which runs a loop. A single task runs on the calling thread, because a
// launch costs more than a small call.

#include <algorithm>
#include <cstdint>

#include "core/executor.hpp"
#include "core/function_ref.hpp"

namespace xp::detail::kernels {

/// A thread is worth starting only for at least this many simple element operations.
inline constexpr int64_t default_grain = 12288;

/// Returns how many threads the work is worth, from 1 to all of the executor's.
inline int64_t task_count(const Executor& exec, int64_t work, int64_t grain = default_grain) {
  return std::clamp<int64_t>(work / grain, 1, exec.threads());
}

struct Range {
  int64_t begin;
  int64_t end;
  int64_t size() const { return end - begin; }
};

/// Returns part `part` of `parts` nearly equal parts of [0, count).
inline Range share_of(int64_t count, int64_t parts, int64_t part) {
  if (parts == 1) return {0, count};
  const auto start = [&](int64_t p) { return count / parts * p + std::min(p, count % parts); };
  return {start(part), start(part + 1)};
}

enum class Schedule : std::uint8_t {
  fixed,     ///< A task goes to the same thread on every run.
  on_demand  ///< A free thread takes the next task, which suits tasks of uneven length.
};

/// Runs the tasks in one Kokkos::parallel_for. `task` must not throw.
void run_tasks(const Executor& exec, const char* label, int64_t tasks,
               FunctionRef<void(int64_t)> task, Schedule schedule = Schedule::fixed);

/// Splits [0, count) into at most `tasks` ranges, and calls `body(range)` for each as a task.
template <class Body>
void run_ranges(const Executor& exec, const char* label, int64_t count, int64_t tasks,
                const Body& body) {
  tasks = std::clamp<int64_t>(count, 1, tasks);
  run_tasks(exec, label, tasks, [&](int64_t task) { body(share_of(count, tasks, task)); });
}

}  // namespace xp::detail::kernels

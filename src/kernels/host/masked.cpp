// This file assigns through a boolean mask on the host. Each task takes a range of the mask's
// entries. When each true entry gets a row of its own, a first pass counts the true entries of each
// range, so that every task knows which row it starts from.

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"

namespace xp::detail::kernels::host {
namespace {

// Writes rows of values where the mask is true.
class MaskedWriter {
 public:
  // `first_row` has the trailing shape of `x`, and the next row is `row_step` elements on. A step
  // of 0 writes the same row everywhere.
  MaskedWriter(const Array& x, const Array& mask, const Array& first_row, int64_t row_step)
      : x_(bytes_of(x)),
        mask_(bytes_of(mask)),
        values_(bytes_of(first_row)),
        item_(itemsize(x.dtype())),
        row_step_(row_step),
        masked_(simd::masked_loop(x.dtype())),
        move_(simd::copy_loop(x.dtype(), x.dtype())) {
    const Array x_row =
        restride(x, first_row.shape(), slice_axes(x.strides(), mask.ndim(), x.ndim()));
    row_ = plan_loop({&x_row, &first_row});
  }

  // Writes one run, whose operands are x and the mask, and returns the next unused row.
  int64_t write(const Run& run, int64_t next_row) const {
    constexpr int64_t widest_by_column = 8;
    return row_.size() <= widest_by_column ? by_column(run, next_row) : by_row(run, next_row);
  }

 private:
  // Writes narrow rows one column at a time, over pieces that stay in the cache.
  int64_t by_column(const Run& run, int64_t next_row) const {
    constexpr int64_t piece = 512;
    for (int64_t done = 0; done < run.count; done += piece) {
      int64_t used = 0;
      for (int64_t column = 0; column < row_.size(); ++column) {
        const Offsets at = row_.offsets(column);
        used = masked_(x_ + (run.offset[0] + done * run.stride[0] + at[0]) * item_, run.stride[0],
                       mask_ + run.offset[1] + done * run.stride[1], run.stride[1],
                       values_ + (next_row * row_step_ + at[1]) * item_, row_step_,
                       std::min(piece, run.count - done));
      }
      next_row += used;
    }
    return next_row;
  }

  int64_t by_row(const Run& run, int64_t next_row) const {
    for (int64_t i = 0; i < run.count; ++i) {
      if (mask_[run.offset[1] + i * run.stride[1]] == 0) continue;
      char* to = x_ + (run.offset[0] + i * run.stride[0]) * item_;
      const char* from = values_ + next_row++ * row_step_ * item_;
      walk_runs(row_, 0, row_.size(), [&](const Run& part) {
        move_(to + part.offset[0] * item_, part.stride[0], from + part.offset[1] * item_,
              part.stride[1], part.count);
      });
    }
    return next_row;
  }

  char* x_;
  const char* mask_;
  const char* values_;
  int64_t item_;
  int64_t row_step_;
  simd::MaskedLoop masked_;
  simd::CopyLoop move_;
  Loop row_;
};

}  // namespace

void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row) {
  Loop entries = loop_over({&x, &mask}, 0, mask.ndim());
  entries.sort();
  entries.merge();
  const MaskedWriter writer(x, mask, row, 0);
  run_ranges(
      exec, "xp::assign_masked", entries.size(), task_count(exec, x.size()), [&](Range range) {
        walk_runs(entries, range.begin, range.end, [&](const Run& run) { writer.write(run, 0); });
      });
}

int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows) {
  Loop entries = loop_over({&x, &mask}, 0, mask.ndim());
  // The axes are not sorted, because the rows are used in row-major order.
  entries.merge();
  const int64_t tasks = task_count(exec, std::max(x.size(), mask.size()));
  const auto walk_share = [&](int64_t task, FunctionRef<void(const Run&)> visit) {
    const Range range = share_of(entries.size(), tasks, task);
    walk_runs(entries, range.begin, range.end, visit);
  };

  std::vector<int64_t> first_rows(static_cast<std::size_t>(tasks) + 1);
  run_tasks(exec, "xp::count_mask", tasks, [&](int64_t task) {
    int64_t count = 0;
    walk_share(task, [&](const Run& run) {
      count += simd::count_true(bytes_of(mask) + run.offset[1], run.stride[1], run.count);
    });
    first_rows[static_cast<std::size_t>(task) + 1] = count;
  });
  std::partial_sum(first_rows.begin(), first_rows.end(), first_rows.begin());
  if (first_rows.back() != rows.shape()[0] || rows.size() == 0) return first_rows.back();

  const MaskedWriter writer(x, mask, first_slice(rows), rows.strides()[0]);
  run_tasks(exec, "xp::assign_masked", tasks, [&](int64_t task) {
    int64_t next_row = first_rows[static_cast<std::size_t>(task)];
    walk_share(task, [&](const Run& run) { next_row = writer.write(run, next_row); });
  });
  return first_rows.back();
}

}  // namespace xp::detail::kernels::host

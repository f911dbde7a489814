// This file reduces and normalizes on the host. A reduction goes by rows, with vector lanes along
// the reduced axis, or by columns, with lanes across neighbouring results. Tasks take whole blocks,
// so the order of the operations depends on shapes and strides alone, never on the threads.

#include <algorithm>
#include <cstdlib>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/map_loops.hpp"

namespace xp::detail::kernels::host {
namespace {

// A row that is strided or must be converted passes through a buffer, this many elements at a time.
constexpr int64_t stretch = 512;
// No block is longer than this, which bounds the buffer for the results of its stretches.
constexpr int64_t longest_row = 16 * stretch;
// Rows with fewer elements than this count as narrow in rows_per_step.
constexpr int64_t narrow_width = 64;

enum Side : std::uint8_t { input, result };

// Returns whether neighbouring results are better computed together, row after row of the input.
bool goes_by_columns(const Axis& along, const Axis& inner) {
  if (inner.extent == 1 || std::abs(inner.stride[input]) > std::abs(along.stride[input]))
    return false;
  return inner.extent >= 8 || along.stride[input] == inner.stride[input] * inner.extent;
}

// Returns how many narrow rows that follow each other in memory are taken as one.
int64_t rows_per_step(const Axis& along, const Axis& inner) {
  const bool follows = along.stride[input] == inner.stride[input] * inner.extent;
  return follows && inner.extent < narrow_width ? stretch / 2 / inner.extent : 1;
}

// A Plan separates the reduced axis, `along`, from the others, which are sorted and merged.
struct Plan {
  Plan(const Array& x, const Array& y, int axis) : others(loop_over({&x, &y}, 0, x.ndim())) {
    along = others.remove(axis);
    others.sort();
    others.merge();
  }
  Loop others;
  Axis along;
};

class Reducer {
 public:
  explicit Reducer(const Reduction& reduction)
      : reduction_(reduction),
        plan_(reduction.x, reduction.y, reduction.axis),
        blocks_(reduction.y.shape()[reduction.axis]),
        item_(itemsize(reduction.y.dtype())),
        converts_(reduction.x.dtype() != reduction.y.dtype()),
        convert_(simd::copy_loop(reduction.y.dtype(), reduction.x.dtype())) {}

  void run(const Executor& exec) const {
    const int64_t tasks = task_count(exec, reduction_.x.size(), 2 * default_grain);
    goes_by_columns(plan_.along, plan_.others.inner()) ? by_columns(exec, tasks)
                                                       : by_rows(exec, tasks);
  }

 private:
  char* x(int64_t offset) const {
    return bytes_of(reduction_.x) + offset * itemsize(reduction_.x.dtype());
  }
  char* y(int64_t offset) const { return bytes_of(reduction_.y) + offset * item_; }
  int64_t length_of(int64_t block) const {
    return std::min(reduction_.block, plan_.along.extent - block * reduction_.block);
  }

  // Reduces each block by itself. The buffers allow 16 bytes an element, the size of the widest
  // dtype.
  void by_rows(const Executor& exec, int64_t tasks) const {
    const simd::ReduceLoop loop = simd::reduce_loop(reduction_.function, reduction_.y.dtype());
    const Axis& along = plan_.along;
    const bool direct = !converts_ && along.stride[input] == 1;
    const auto reduce_run = [&](const Run& run, int64_t block) {
      const int64_t length = length_of(block);
      const int64_t first = run.offset[input] + block * reduction_.block * along.stride[input];
      char* const to = y(run.offset[result] + block * along.stride[result]);
      if (direct)
        return loop(to, run.stride[result], x(first), run.stride[input], run.count, length);
      alignas(64) char staged[stretch * 16];
      alignas(64) char parts[longest_row / stretch * 16];
      for (int64_t row = 0; row < run.count; ++row) {
        for (int64_t done = 0; done < length; done += stretch) {
          const int64_t count = std::min(stretch, length - done);
          convert_(staged, 1, x(first + row * run.stride[input] + done * along.stride[input]),
                   along.stride[input], count);
          loop(parts + done / stretch * item_, 0, staged, 0, 1, count);
        }
        loop(to + row * run.stride[result] * item_, 0, parts, 0, 1, ceil_div(length, stretch));
      }
    };
    run_ranges(exec, "xp::reduce", plan_.others.size() * blocks_, tasks, [&](Range range) {
      if (blocks_ == 1)
        return walk_runs(plan_.others, range.begin, range.end,
                         [&](const Run& run) { reduce_run(run, 0); });
      for (int64_t item = range.begin; item < range.end; ++item)
        reduce_run({plan_.others.offsets(item / blocks_), {}, 1}, item % blocks_);
    });
  }

  // Joins a block's rows into a buffer of running totals. An item of work is one block of one piece
  // of the columns, and a piece is as wide as the buffer allows.
  void by_columns(const Executor& exec, int64_t tasks) const {
    const DType dtype = reduction_.y.dtype();
    const simd::MapLoop join = simd::map_loop(reduction_.function, dtype);
    const simd::CopyLoop move = simd::copy_loop(dtype, dtype);
    const Axis& along = plan_.along;
    Loop outer = plan_.others;
    const Axis inner = outer.remove(outer.rank - 1);
    const int64_t together = rows_per_step(along, inner);
    constexpr int64_t buffer_bytes = 16384;
    const int64_t most_columns =
        ceil_div(inner.extent, ceil_div(inner.extent * item_, buffer_bytes));
    const int64_t pieces = ceil_div(inner.extent, most_columns);
    const bool direct = !converts_ && inner.stride[input] == 1;

    run_ranges(exec, "xp::reduce", outer.size() * blocks_ * pieces, tasks, [&](Range range) {
      alignas(64) char totals[buffer_bytes];
      alignas(64) char staged[buffer_bytes];
      for (int64_t item = range.begin; item < range.end; ++item) {
        const int64_t column = item % pieces * most_columns;
        const int64_t block = item / pieces % blocks_;
        const Offsets origin = outer.offsets(item / pieces / blocks_);
        const int64_t width = std::min(most_columns, inner.extent - column);
        const int64_t length = length_of(block);
        for (int64_t row = 0; row < length; row += together) {
          const int64_t count = std::min(together, length - row) * width;
          const char* from = x(origin[input] + column * inner.stride[input] +
                               (block * reduction_.block + row) * along.stride[input]);
          if (direct && pieces > 1) simd::prefetch_run(from, along.stride[input] * item_, 2048);
          if (row == 0 || !direct)
            convert_(row == 0 ? totals : staged, 1, from, inner.stride[input], count);
          if (row > 0) join(totals, direct ? from : staged, totals, nullptr, count);
        }
        // Rows that were taken as one have separate totals, which are now folded in halves.
        for (int64_t rows = std::min(together, length); rows > 1; rows -= rows / 2)
          join(totals, totals, totals + (rows - rows / 2) * width * item_, nullptr,
               rows / 2 * width);
        move(y(origin[result] + block * along.stride[result] + column * inner.stride[result]),
             inner.stride[result], totals, 1, width);
      }
    });
  }

  const Reduction& reduction_;
  Plan plan_;
  int64_t blocks_;
  int64_t item_;
  bool converts_;
  simd::CopyLoop convert_;
};

}  // namespace

int64_t reduction_block(const Executor& /*exec*/, const Array& x, int axis) {
  const Plan plan(x, x, axis);
  const Axis inner = plan.others.inner();
  if (goes_by_columns(plan.along, inner))
    return std::min(128 * rows_per_step(plan.along, inner), longest_row);
  // Complex sums have one running total, where real ones have a few vectors of them, so their
  // blocks are shorter.
  return is_complex(x.dtype()) ? 256 : longest_row;
}

void reduce(const Executor& exec, const Reduction& reduction) { Reducer(reduction).run(exec); }

// Each task takes a range of whole rows.
void normalize_rows(const Executor& exec, const Array& y, const Normalization& rows,
                    const Array* gradient) {
  const simd::NormalizeLoop loop = simd::normalize_loop(y.dtype());
  const int64_t length = y.extent(-1);
  run_ranges(exec, "xp::normalize", y.size() / length, task_count(exec, y.size()), [&](Range own) {
    const int64_t skipped = own.begin * length * itemsize(y.dtype());
    loop({bytes_of(y) + skipped, bytes_of(rows.x) + skipped,
          gradient != nullptr ? bytes_of(*gradient) + skipped : nullptr,
          rows.weight ? bytes_of(*rows.weight) : nullptr,
          rows.bias ? bytes_of(*rows.bias) : nullptr, own.size(), length, rows.eps, rows.centres});
  });
}

}  // namespace xp::detail::kernels::host

#include <algorithm>
#include <cstdlib>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"

namespace xp::detail::kernels::host {
namespace {

using RunVisitor = FunctionRef<void(const Run&)>;

// Visits two axes in tiles that stay in the cache, with runs along `along`.
void run_tiles(const Executor& exec, const char* label, const Loop& outer, Axis along, Axis beside,
               int64_t run_length, int64_t tasks, RunVisitor visit) {
  constexpr int64_t runs_per_tile = 32;
  const int64_t tiles_along = ceil_div(along.extent, run_length);
  const int64_t tiles_beside = ceil_div(beside.extent, runs_per_tile);
  run_ranges(exec, label, outer.size() * tiles_beside * tiles_along, tasks, [&](Range tiles) {
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const int64_t start = tile % tiles_along * run_length;
      const int64_t first_run = tile / tiles_along % tiles_beside * runs_per_tile;
      const Offsets origin = outer.offsets(tile / tiles_along / tiles_beside);
      Run run{{}, along.stride, std::min(run_length, along.extent - start)};
      for (int64_t r = first_run; r < std::min(first_run + runs_per_tile, beside.extent); ++r) {
        for (int operand = 0; operand < max_operands; ++operand) {
          run.offset[operand] =
              origin[operand] + start * along.stride[operand] + r * beside.stride[operand];
        }
        visit(run);
      }
    }
  });
}

// The axis along which the first input moves fastest.
int fastest_input_axis(const Loop& loop) {
  int fastest = loop.rank - 1;
  for (int axis = 0; axis < loop.rank; ++axis) {
    const int64_t stride = std::abs(loop.axes[axis].stride[1]);
    if (stride != 0 && stride < std::abs(loop.axes[fastest].stride[1])) fastest = axis;
  }
  return fastest;
}

// Visits every element once, in long runs, in no fixed order.
void run_elements(const Executor& exec, const char* label, Loop loop, int64_t grain,
                  RunVisitor visit) {
  constexpr int64_t short_run = 16;
  const int64_t tasks = task_count(exec, loop.size(), grain);
  if (loop.rank >= 2) {
    const int fastest = fastest_input_axis(loop);
    const bool transposed = fastest != loop.rank - 1;
    const int partner = transposed ? fastest : loop.rank - 2;
    const bool too_short = loop.inner().extent < std::min(short_run, loop.axes[partner].extent);
    if (too_short || transposed) {
      const Axis inner = loop.remove(loop.rank - 1);
      const Axis other = loop.remove(partner);
      return too_short ? run_tiles(exec, label, loop, other, inner, 256, tasks, visit)
                       : run_tiles(exec, label, loop, inner, other, 128, tasks, visit);
    }
  }
  run_ranges(exec, label, loop.size(), tasks,
             [&](Range range) { walk_runs(loop, range.begin, range.end, visit); });
}

char* address(const Array& array, int64_t offset) {
  return bytes_of(array) + offset * itemsize(array.dtype());
}

// Through a buffer, so that both arrays are met in runs. Rows a power of two apart would otherwise
// evict each other from the cache.
void transpose(const Executor& exec, const Array& to, const Array& from, Loop outer, int partner) {
  const Axis along = outer.remove(outer.rank - 1);
  const Axis beside = outer.remove(partner);
  const simd::CopyLoop convert = simd::copy_loop(to.dtype(), from.dtype());
  const simd::CopyLoop move = simd::copy_loop(to.dtype(), to.dtype());
  const int64_t item = itemsize(to.dtype());
  const int64_t from_item = itemsize(from.dtype());
  constexpr int64_t side = 64;
  constexpr int64_t line_bytes = 512 + 64;
  const int64_t height = std::min(512 / item, 2 * side);
  const int64_t across = ceil_div(along.extent, side);
  const int64_t down = ceil_div(beside.extent, height);
  const int64_t tasks = task_count(exec, to.size(), default_grain);
  run_ranges(exec, "xp::copy", outer.size() * down * across, tasks, [&](Range tiles) {
    alignas(64) char buffer[side * line_bytes];
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const int64_t column = tile % across * side;
      const int64_t row = tile / across % down * height;
      const Offsets origin = outer.offsets(tile / across / down);
      const int64_t columns = std::min(side, along.extent - column);
      const int64_t rows = std::min(height, beside.extent - row);
      const auto corner = [&](int k) {
        return origin[k] + column * along.stride[k] + row * beside.stride[k];
      };
      constexpr int64_t ahead = 4;
      for (int64_t k = 0; k < columns; ++k) {
        const char* line = address(from, corner(1) + k * along.stride[1]);
        simd::prefetch_run(line, ahead * along.stride[1] * from_item, rows * from_item);
        convert(buffer + k * line_bytes, 1, line, beside.stride[1], rows);
      }
      for (int64_t k = 0; k < rows; ++k) {
        char* line = address(to, corner(0) + k * beside.stride[0]);
        simd::prefetch_run(line, ahead * beside.stride[0] * item, columns * item);
        move(line, along.stride[0], buffer + k * item, line_bytes / item, columns);
      }
    }
  });
}

}  // namespace

void concatenate_rows(const Executor& exec, const Array& y, std::span<const Array> parts,
                      int64_t rows) {
  const int64_t width = y.size() / rows;
  const int64_t together = std::max<int64_t>(2048 / width, 1);
  run_ranges(exec, "xp::concat", rows, task_count(exec, y.size(), 2 * default_grain),
             [&](Range range) {
               for (int64_t first = range.begin; first < range.end; first += together) {
                 const int64_t count = std::min(together, range.end - first);
                 int64_t column = first * width;
                 for (const Array& part : parts) {
                   const simd::CopyLoop loop = simd::copy_loop(y.dtype(), part.dtype());
                   const int64_t own = part.size() / rows;
                   const bool by_column = own < std::min<int64_t>(count, 8);
                   for (int64_t k = 0; k < (by_column ? own : count) && own > 0; ++k) {
                     loop(address(y, column + k * (by_column ? 1 : width)), by_column ? width : 1,
                          address(part, first * own + k * (by_column ? 1 : own)),
                          by_column ? own : 1, by_column ? count : own);
                   }
                   column += own;
                 }
               }
             });
}

void copy(const Executor& exec, const Array& to, const Array& from) {
  const Loop plan = plan_loop({&to, &from});
  const int fastest = fastest_input_axis(plan);
  if (fastest != plan.rank - 1 && std::min(plan.axes[fastest].extent, plan.inner().extent) >= 32)
    return transpose(exec, to, from, plan, fastest);
  const simd::CopyLoop loop = simd::copy_loop(to.dtype(), from.dtype());
  run_elements(exec, "xp::copy", plan, 2 * default_grain, [&](const Run& run) {
    loop(address(to, run.offset[0]), run.stride[0], address(from, run.offset[1]), run.stride[1],
         run.count);
  });
}

void fill(const Executor& exec, const Array& to, const ElementBytes& element) {
  const simd::CopyLoop loop = simd::copy_loop(to.dtype(), to.dtype());
  run_elements(exec, "xp::fill", plan_loop({&to}), 2 * default_grain, [&](const Run& run) {
    loop(address(to, run.offset[0]), run.stride[0], reinterpret_cast<const char*>(element.bytes), 0,
         run.count);
  });
}

}  // namespace xp::detail::kernels::host

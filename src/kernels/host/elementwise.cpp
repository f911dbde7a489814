#include <algorithm>
#include <cstdlib>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/tasks.hpp"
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

}  // namespace

void copy(const Executor& exec, const Array& to, const Array& from) {
  const simd::CopyLoop loop = simd::copy_loop(to.dtype(), from.dtype());
  run_elements(exec, "xp::copy", plan_loop({&to, &from}), 2 * default_grain, [&](const Run& run) {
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

void map(const Executor& exec, Function function, const Array& y, const Array& a, const Array& b) {
  const simd::MapLoop loop = simd::map_loop(function, y.dtype());
  const simd::CopyLoop move = simd::copy_loop(y.dtype(), y.dtype());
  run_elements(exec, "xp::map", plan_loop({&y, &a, &b}), default_grain, [&](const Run& run) {
    // The vector loop wants contiguous data, so strided operands pass through the cache.
    constexpr int64_t piece = 512;
    alignas(64) char staged[2][piece * sizeof(double)];
    const bool contiguous = run.stride[0] == 1 && run.stride[1] == 1 && run.stride[2] == 1;
    const int64_t step = contiguous ? run.count : piece;
    for (int64_t done = 0; done < run.count; done += step) {
      const int64_t count = std::min(step, run.count - done);
      const auto input = [&](const Array& array, int operand) {
        char* source = address(array, run.offset[operand] + done * run.stride[operand]);
        if (run.stride[operand] == 1 || operand > arity(function)) return source;
        move(staged[operand - 1], 1, source, run.stride[operand], count);
        return +staged[operand - 1];
      };
      char* target = address(y, run.offset[0] + done * run.stride[0]);
      loop(run.stride[0] == 1 ? target : staged[0], input(a, 1), input(b, 2), count);
      if (run.stride[0] != 1) move(target, run.stride[0], staged[0], 1, count);
    }
  });
}

}  // namespace xp::detail::kernels::host

// This file implements scans and searches. An item of work is one block of a line, or one value,
// and writes only its own results, so the same functors serve the host and a device. Searches
// compare sort keys, so one kernel takes every real dtype.

#include "kernels/device/walker.hpp"

#include "core/element_functions.hpp"
#include "core/runtime.hpp"
#include "core/sort_key.hpp"
#include "kernels/shared/index_tools.hpp"
#include "kernels/shared/line_tools.hpp"

namespace xp::detail::kernels {
namespace {

using device::Walker;

int64_t grain_for(int64_t work_per_item) {
  return std::max<int64_t>(default_grain / work_per_item, 1);
}

template <Function F, class T>
struct ScanBlocks {
  Walker<3> walker;  // Its operands are x, carries and y.
  T* y;
  const T* x;
  const T* carries;
  int64_t y_stride;
  int64_t x_stride;
  int64_t carry_stride;
  int64_t length;
  int64_t block;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const int64_t first = place.coordinate * block;
    const int64_t count = Kokkos::min(block, length - first);
    const T* from = x + place.offset[0] + first * x_stride;
    T* to = y + place.offset[2] + first * y_stride;
    T total = from[0];
    if (first > 0) total = element::apply<F>(carries[place.offset[1] - carry_stride], total);
    to[0] = total;
    for (int64_t k = 1; k < count; ++k)
      to[k * y_stride] = total = element::apply<F>(total, from[k * x_stride]);
  }
};

struct FindFirst {
  Walker<3> walker;  // Its operands are x, firsts and target.
  int64_t* firsts;
  KeyReader x;
  KeyReader target;
  int64_t stride;
  int64_t length;
  int64_t block;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const uint64_t wanted = target[place.offset[2]];
    int64_t k = place.coordinate * block;
    const int64_t end = Kokkos::min(k + block, length);
    while (k < end && x[place.offset[0] + k * stride] != wanted) ++k;
    firsts[place.offset[1]] = k < end ? k : length;
  }
};

struct ComesAfter {
  KeyReader sorted;
  int64_t stride;
  uint64_t key;
  bool after_equals;

  KOKKOS_FUNCTION bool operator()(int64_t k) const {
    return after_equals ? sorted[k * stride] > key : sorted[k * stride] >= key;
  }
};

struct SearchSorted {
  Walker<2> walker;
  int64_t* places;
  KeyReader values;  // It is null for a number, whose key the test holds already.
  ComesAfter test;
  int64_t length;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    ComesAfter own = test;
    if (values.data != nullptr) own.key = values[place.offset[1]];
    places[place.offset[0]] = first_where(0, length, own);
  }
};

// Writes the positions of one block's true entries. `starts` counts the true entries before each
// block, so the loop ends just after the block's last one.
struct WritePositions {
  const bool* mask;
  const int64_t* starts;
  int64_t* positions;
  int64_t block;

  KOKKOS_FUNCTION void operator()(int64_t number) const {
    const int64_t end = starts[number + 1];
    // There is no branch on the mask: the position of a false entry is overwritten by the next.
    for (int64_t k = number * block, next = starts[number]; next < end; ++k) {
      positions[next] = k;
      next += read_element(mask, k);
    }
  }
};

// Only the last of a run of equal targets writes, so no two threads write one element.
template <class T>
struct AssignSorted {
  Walker<2> walker;  // Its operands are table and values, and the first axis is marked.
  T* table;
  Elements<T> values;
  const int64_t* targets;
  const int64_t* positions;
  int64_t table_step;
  int64_t value_step;
  int64_t count;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const int64_t k = place.coordinate;
    if (k + 1 < count && targets[k + 1] == targets[k]) return;
    table[targets[k] * table_step + place.offset[0]] =
        values[positions[k] * value_step + place.offset[1]];
  }
};

}  // namespace

void scan_blocks(const Executor& exec, Function function, const Array& y, const Array& x, int axis,
                 int64_t block, const Array* carries) {
  const int64_t length = x.shape()[axis];
  const Array starts = carries != nullptr ? *carries : narrow(y, axis, 0, 1);
  const Array lines = spread_along(y, axis, starts.shape()[axis]);
  const BlockLoop blocks(x, starts, axis, &lines);
  element::visit_among<Function::add, Function::multiply>(
      function, y.dtype(), [&]<Function F, class T>(element::FunctionTag<F>, T) {
        launch(exec, "xp::scan", starts.size(),
               ScanBlocks<F, T>{Walker<3>(blocks.loop, blocks.axis), data_of<T>(y), data_of<T>(x),
                                data_of<T>(starts), y.strides()[axis], x.strides()[axis],
                                starts.strides()[axis], length, block},
               grain_for(std::min(block, length)));
      });
}

void find_first(const Executor& exec, const Array& firsts, const Array& x, const Array& target,
                int axis, int64_t block) {
  const BlockLoop blocks(x, firsts, axis, &target);
  launch(exec, "xp::find_first", firsts.size(),
         FindFirst{Walker<3>(blocks.loop, blocks.axis),
                   data_of<int64_t>(firsts),
                   {x.data(), x.dtype()},
                   {target.data(), target.dtype()},
                   x.strides()[axis],
                   x.shape()[axis],
                   block},
         grain_for(std::min(block, x.shape()[axis])));
}

void search_sorted(const Executor& exec, const Array& places, const Array& sorted,
                   const Array& values, bool after_equals) {
  if (places.size() == 0) return;
  const KeyReader keys{values.data(), values.dtype()};
  const bool is_known = is_number(values);
  launch(exec, "xp::search_sorted", places.size(),
         SearchSorted{Walker<2>(plan_loop({&places, &values})),
                      data_of<int64_t>(places),
                      is_known ? KeyReader{} : keys,
                      {{sorted.data(), sorted.dtype()},
                       sorted.strides()[0],
                       is_known ? keys[0] : 0,
                       after_equals},
                      sorted.size()},
         grain_for(32));
}

Array true_positions(const Executor& exec, const Array& mask) {
  if (mask.size() == 0) return exec.allocate({0}, int64);
  const int64_t block = reduction_block(exec, mask, 0);
  const int64_t blocks = ceil_div(mask.size(), block);
  const Array starts = exec.allocate({blocks + 1}, int64);
  fill(exec, narrow(starts, 0, blocks, 1), {});
  reduce(exec, {Function::add, narrow(starts, 0, 0, blocks), mask, 0, block, true});
  counts_to_starts(exec, starts);
  int64_t count = 0;
  runtime::read_back(exec.instance(), &count, data_of<int64_t>(starts) + blocks, sizeof count);
  Array positions = exec.allocate({count}, int64);
  launch(exec, "xp::true_positions", blocks,
         WritePositions{data_of<bool>(mask), data_of<int64_t>(starts), data_of<int64_t>(positions),
                        block},
         grain_for(block));
  return positions;
}

void assign_sorted(const Executor& exec, const Array& table, const Array& targets,
                   const Array& positions, const Array& values) {
  if (values.size() == 0) return;
  Loop loop = loop_over({&table, &values}, 0, table.ndim());
  loop.axes[0] = {targets.size(), {}};
  visit_size(table.dtype(), [&]<class T>(T) {
    launch(exec, "xp::assign", values.size(),
           AssignSorted<T>{Walker<2>(loop, 0), data_of<T>(table), Elements<T>(values),
                           data_of<int64_t>(targets), data_of<int64_t>(positions),
                           table.strides()[0], values.strides()[0], targets.size()});
  });
}

}  // namespace xp::detail::kernels

#pragma once

#include "kernels/device/walker.hpp"

#include <cstdlib>

#include "kernels/indexed_layout.hpp"

namespace xp::detail::kernels::device {

struct IndexedWalk {
  Walker<3> walker;
  int64_t threads;
};

/// One thread for each `rows_per_thread` rows of each column, in the order of the dense operand's
/// memory. The walker's coordinate numbers the group of rows; its table offset lacks the index.
inline IndexedWalk walk_indexed(const IndexedLayout& layout, int64_t rows_per_thread) {
  const Offsets& step = layout.along.stride;
  const Axis groups{ceil_div(layout.along.extent, rows_per_thread),
                    {{step[dense_role] * rows_per_thread, step[index_role] * rows_per_thread, 0}}};
  Loop loop = layout.across;
  int place = loop.rank;
  loop.push(groups);
  const auto is_outside = [&](const Axis& axis) {
    return step[dense_role] == 0 || std::abs(step[dense_role]) > std::abs(axis.stride[dense_role]);
  };
  for (; place > 0 && is_outside(loop.axes[place - 1]); --place)
    std::swap(loop.axes[place - 1], loop.axes[place]);
  return {Walker<3>(loop, place), loop.size()};
}

}  // namespace xp::detail::kernels::device

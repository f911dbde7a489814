#pragma once

// This header lays out the threads of a device's gather or scatter.

#include "kernels/device/packs.hpp"

#include <cstdlib>

#include "kernels/shared/indexed_layout.hpp"

namespace xp::detail::kernels::device {

struct IndexedWalk {
  Loop loop;
  int marked_axis;
};

/// Plans one thread for each `rows_per_thread` rows of each column, in the order of the dense
/// operand's memory. The marked axis numbers the groups of rows. The table's offset lacks the
/// index, which the kernel adds once it has read it.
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
  return {loop, place};
}

}  // namespace xp::detail::kernels::device

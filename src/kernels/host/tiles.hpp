#pragma once

// The host's way through two axes at once: it cuts them into tiles that stay in the cache, and
// moves a tile one line at a time.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/loop.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"

namespace xp::detail::kernels::host {

/// One operand's part of a tile. Its rows are `step` elements apart, and its columns `stride`.
struct TileMemory {
  char* first;
  DType dtype;
  int64_t step;
  int64_t stride;
};

/// A call of a copy loop costs about as much as a dozen elements, so narrow tiles go by columns.
inline bool is_narrow(int64_t rows, int64_t width) { return width < std::min<int64_t>(rows, 12); }

/// Copies a tile in one call if its rows follow each other on both sides, or are short and need no
/// conversion. Any other tile goes line by line.
inline void copy_tile(simd::CopyLoop loop, TileMemory to, TileMemory from, int64_t rows,
                      int64_t width, bool by_columns) {
  if (rows == 1 || (to.step == to.stride * width && from.step == from.stride * width))
    return loop(to.first, to.stride, from.first, from.stride, rows * width);
  if (to.dtype == from.dtype && to.stride == 1) {
    if (const simd::ShortRowsLoop move = simd::short_rows_loop(to.dtype, width, from.stride))
      return move(to.first, to.step, from.first, from.step, rows, width);
  }
  if (by_columns) {
    std::swap(to.step, to.stride);
    std::swap(from.step, from.stride);
    std::swap(rows, width);
  }
  const int64_t to_bytes = to.step * itemsize(to.dtype);
  const int64_t from_bytes = from.step * itemsize(from.dtype);
  for (int64_t row = 0; row < rows; ++row)
    loop(to.first + row * to_bytes, to.stride, from.first + row * from_bytes, from.stride, width);
}

struct Tile {
  Offsets corner;
  int64_t rows;
  int64_t width;
};

/// Cuts the innermost axis of a loop, `along`, and one other, `beside`, into numbered tiles.
class Tiling {
 public:
  /// If `partner` is negative, `beside` is the next axis out. A missing axis has extent 1.
  Tiling(const Loop& loop, int partner) : outer_(loop) {
    if (outer_.rank > 0) along = outer_.remove(outer_.rank - 1);
    if (outer_.rank > 0) beside = outer_.remove(partner >= 0 ? partner : outer_.rank - 1);
  }

  void cut(int64_t most_rows, int64_t most_width) {
    rows_ = most_rows;
    width_ = most_width;
    down_ = ceil_div(beside.extent, rows_);
    across_ = ceil_div(along.extent, width_);
  }
  int64_t count() const { return outer_.size() * down_ * across_; }

  /// Only the first tile of the range needs divisions, and the rest are counted off.
  template <class Visit>
  void for_each(Range numbers, const Visit& visit) const {
    int64_t across = numbers.begin % across_;
    int64_t down = numbers.begin / across_ % down_;
    int64_t plane = numbers.begin / across_ / down_;
    Offsets origin = outer_.offsets(plane);
    for (int64_t number = numbers.begin; number < numbers.end; ++number) {
      const int64_t column = across * width_;
      const int64_t row = down * rows_;
      Tile tile{origin, std::min(rows_, beside.extent - row),
                std::min(width_, along.extent - column)};
      for (int k = 0; k < max_operands; ++k)
        tile.corner[k] += row * beside.stride[k] + column * along.stride[k];
      visit(tile);
      if (++across < across_) continue;
      across = 0;
      if (++down < down_) continue;
      down = 0;
      origin = outer_.offsets(++plane);
    }
  }

  /// Returns the part of a tile that belongs to an operand, whose elements start at `data`.
  TileMemory memory(const Tile& tile, int operand, char* data, DType dtype) const {
    return {data + tile.corner[operand] * itemsize(dtype), dtype, beside.stride[operand],
            along.stride[operand]};
  }

  Axis along;
  Axis beside;

 private:
  Loop outer_;
  int64_t rows_ = 1;
  int64_t width_ = 1;
  int64_t down_ = 1;
  int64_t across_ = 1;
};

/// Returns the outer axis along which an input moves faster than along the innermost one, or -1.
inline int transposed_axis(const Loop& loop, int operand) {
  int fastest = -1;
  int64_t shortest = std::abs(loop.inner().stride[operand]);
  for (int axis = 0; axis + 1 < loop.rank; ++axis) {
    const int64_t stride = std::abs(loop.axes[axis].stride[operand]);
    if (stride == 0 || stride >= shortest) continue;
    fastest = axis;
    shortest = stride;
  }
  return fastest;
}

}  // namespace xp::detail::kernels::host

#pragma once

// The loop planner: the fewest, best ordered axes that visit every element of a few operands.

#include <cstdint>
#include <initializer_list>
#include <span>

#include "core/function_ref.hpp"
#include "xp/array.hpp"

namespace xp::detail {

using std::int64_t;

inline constexpr int max_operands = 4;
/// A loop may have one more axis than an array, for the two parts of a complex number.
inline constexpr int max_loop_rank = max_rank + 1;

/// This holds one value for each operand, in elements.
template <int Count>
struct BasicOffsets {
  int64_t of[Count] = {};
  constexpr int64_t operator[](int operand) const { return of[operand]; }
  constexpr int64_t& operator[](int operand) { return of[operand]; }
};

template <int Count>
struct BasicAxis {
  int64_t extent = 1;
  BasicOffsets<Count> stride;
};

/// A loop lists its axes from the outermost to the innermost, for up to `Count` operands. The
/// library's kernels have room for `max_operands`, and only xp::map takes more.
template <int Count>
struct BasicLoop {
  using Axis = BasicAxis<Count>;

  BasicLoop() {}  // NOLINT(modernize-use-equals-default): the union would delete it.

  /// Returns the axes [begin, end) of operands of one shape, as they are.
  static BasicLoop over(std::span<const Array* const> operands, int begin, int end);
  /// Returns every axis of operands of one shape, sorted and merged.
  static BasicLoop planned(std::span<const Array* const> operands);

  int64_t size() const;
  void push(const Axis& axis) { axes[rank++] = axis; }
  /// Takes an axis out of the loop.
  Axis remove(int axis);
  /// Returns the innermost axis, or one of extent 1 at rank 0.
  Axis inner() const { return rank > 0 ? axes[rank - 1] : Axis{}; }
  /// Returns where each operand is at a position of the loop.
  BasicOffsets<Count> offsets(int64_t position) const;

  /// Puts the first operand's smallest stride innermost.
  void sort();
  /// Drops axes of extent 1 and joins neighbours that are one axis to every operand.
  void merge();

  int rank = 0;
  // Only the first `rank` axes are set. Clearing them all would cost a tenth of a small call.
  union {
    Axis axes[max_loop_rank];
  };
};

using Offsets = BasicOffsets<max_operands>;
using Axis = BasicAxis<max_operands>;
using Loop = BasicLoop<max_operands>;

inline Loop loop_over(std::initializer_list<const Array*> operands, int begin, int end) {
  return Loop::over(operands, begin, end);
}
inline Loop plan_loop(std::initializer_list<const Array*> operands) {
  return Loop::planned(operands);
}

/// This is a loop over `blocks`, which has the shape of `x` but for one entry for each block of an
/// axis. Its operands are where the line starts in `x`, then `blocks` and `third`; its order suits
/// `x`.
struct BlockLoop {
  BlockLoop(const Array& x, const Array& blocks, int block_axis, const Array* third = nullptr);

  Loop loop;
  /// This is where the blocks' axis is in the loop.
  int axis;
  /// Whether `x` moves fastest along it.
  bool is_fastest;
};

/// A run is `count` elements, equally spaced in each operand.
struct Run {
  Offsets offset;
  Offsets stride;
  int64_t count;
};

/// Visits the positions [begin, end) in order.
void walk_runs(const Loop& loop, int64_t begin, int64_t end, FunctionRef<void(const Run&)> visit);

}  // namespace xp::detail

#pragma once

// The loop planner: the fewest, best ordered axes that visit every element of a few operands.

#include <cstdint>
#include <initializer_list>

#include "core/function_ref.hpp"
#include "xp/array.hpp"

namespace xp::detail {

using std::int64_t;

inline constexpr int max_operands = 4;
/// One more than an array has, for the two parts of a complex number.
inline constexpr int max_loop_rank = max_rank + 1;

/// One value per operand, in elements.
struct Offsets {
  int64_t of[max_operands] = {};
  constexpr int64_t operator[](int operand) const { return of[operand]; }
  constexpr int64_t& operator[](int operand) { return of[operand]; }
};

struct Axis {
  int64_t extent = 1;
  Offsets stride;
};

/// Axes from the outermost to the innermost.
struct Loop {
  int rank = 0;
  Axis axes[max_loop_rank];

  int64_t size() const;
  void push(const Axis& axis) { axes[rank++] = axis; }
  /// Takes an axis out of the loop.
  Axis remove(int axis);
  /// The innermost axis, or one of extent 1 at rank 0.
  Axis inner() const { return rank > 0 ? axes[rank - 1] : Axis{}; }
  /// Where each operand is at a position of the loop.
  Offsets offsets(int64_t position) const;

  /// Puts the first operand's smallest stride innermost.
  void sort();
  /// Drops axes of extent 1 and joins neighbours that are one axis to every operand.
  void merge();
};

/// The axes [begin, end) of operands of one shape, as they are.
Loop loop_over(std::initializer_list<const Array*> operands, int begin, int end);

/// Every axis of operands of one shape, sorted and merged.
Loop plan_loop(std::initializer_list<const Array*> operands);

/// A loop over `blocks`, which has the shape of `x` but for one entry for each block of an axis.
/// Its operands are where the line starts in `x`, then `blocks` and `third`; its order suits `x`.
struct BlockLoop {
  BlockLoop(const Array& x, const Array& blocks, int block_axis, const Array* third = nullptr);

  Loop loop;
  /// Where the blocks' axis is in the loop.
  int axis;
  /// Whether `x` moves fastest along it.
  bool is_fastest;
};

/// `count` elements, equally spaced in each operand.
struct Run {
  Offsets offset;
  Offsets stride;
  int64_t count;
};

/// Visits the positions [begin, end) in order.
void walk_runs(const Loop& loop, int64_t begin, int64_t end, FunctionRef<void(const Run&)> visit);

}  // namespace xp::detail

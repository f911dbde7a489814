#pragma once

// Proves, from an operation's kind and types alone, that it acts row by row along a long axis.

#include <optional>

#include "program/graph.hpp"

namespace xp::detail::program {

/// How a value lies along the axis that streams. That axis has `length` positions. The value's
/// own axis may be a multiple of it, as after a reshape from (edges, 64, 3) to (64 * edges, 3).
struct RowLayout {
  /// Each position has this many elements.
  int64_t width() const { return size_of(program_call, row_shape); }

  Extent length;
  int axis;
  /// This is the value's shape if the length were 1.
  Shape row_shape;
  /// Each element is a position of its own, which suits only element-wise work.
  bool is_flat = false;
};

/// This bounds the rows of one value, and so the time to plan them.
inline constexpr int64_t most_rows = int64_t{1} << 16;

/// Returns nothing for a shape with no axis that is symbolic or long, and a flat layout for one
/// whose positions have more elements than `widest`.
std::optional<RowLayout> layout_of(const Shape& shape, int64_t widest = most_rows);
RowLayout flat_layout(const Shape& shape);

/// Says whether an operation can stream.
struct Verdict {
  /// It is unset if the operation cannot stream, and then `reason` says why.
  std::optional<Extent> length = std::nullopt;
  const char* reason = "";
  /// It combines all positions into a result that lacks the axis, and so ends a region.
  bool is_sink = false;
  /// It reads this operand as a whole, even if that has the axis: a table, or a scatter's start.
  int whole_operand = -1;
  /// These estimate, for one position, the rows that it adds to a region and its arithmetic.
  int64_t rows = 0;
  int64_t work = 0;
  /// A product by dense weights does this many for one position.
  int64_t multiply_adds = 0;
};

Verdict verdict_on(const Graph& graph, ValueId value);

/// Whether the operation takes the operand at this position a row at a time.
bool takes_rows(const Graph& graph, ValueId value, const Verdict& verdict, int position);

/// Returns the operand of a matrix product that is best used as one dense matrix for all positions,
/// or -1 if the product is better written out term by term.
int dense_factor(const Graph& graph, ValueId product);

}  // namespace xp::detail::program

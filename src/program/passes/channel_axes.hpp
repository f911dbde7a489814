#pragma once

// Follows an axis of channels through a graph. An operation keeps channels apart if each of its
// results depends only on the same channel of its operands, and on operands that have no channels.

#include <optional>
#include <vector>

#include "program/streaming/analysis.hpp"

namespace xp::detail::program {

/// A reshape can merge the channels with other axes. So they are known by their place in a value's
/// row, whose elements are listed in row-major order.
struct Channels {
  int64_t count = 1;
  /// This many elements of the row lie between one channel and the next.
  int64_t stride = 0;

  explicit operator bool() const { return count > 1; }
  friend bool operator==(const Channels&, const Channels&) = default;
};

/// Returns the layout of a value with exactly one symbolic axis, however wide it is.
std::optional<RowLayout> symbolic_rows_of(const Shape& shape);
/// Returns the shape of one position, which is the whole shape if that is fixed.
Shape row_shape_of(const Shape& shape);

/// Returns the axis that holds the channels, or -1 if they do not lie within one.
int axis_of(Channels channels, const Shape& row_shape);
/// Lists every place within one axis at which a row could have so many channels.
std::vector<Channels> places_for(int64_t count, const Shape& row_shape);

/// Returns the channels of each operand, given those of the result. It returns nothing unless the
/// operation keeps both the channels and the positions apart.
std::optional<std::vector<Channels>> operand_channels(const Graph& graph, ValueId value,
                                                      Channels channels);

}  // namespace xp::detail::program

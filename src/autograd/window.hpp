#pragma once

// The tape follows blocks of memory, and not arrays. Every view that shares the memory of a tracked
// array is a window on its base, so it needs no node, and a write through any view reaches all the
// others. Windows hold concrete sizes, and so never leave this folder. Under capture there is no
// memory to share: every array is a base of its own, and a view is recorded like any other call.

#include <cstdint>

#include "core/call.hpp"

namespace xp::detail {

/// The name of the calls that a backward pass makes on its own account.
inline constexpr const char* gradient_call = "xp::Tape::backward";

/// Where the elements of a view lie. `offset` counts elements from the first one of the base.
struct Window {
  Shape shape;
  Strides strides;
  int64_t offset = 0;

  /// An array of this shape and these strides that has no memory.
  Array layout() const { return ArrayAccess::make({.shape = shape, .strides = strides}); }

  friend bool operator==(const Window&, const Window&) = default;
};

/// The array that a tape follows. No two of its elements overlap.
struct Base {
  /// Whether `part` is the base itself, with the same shape and order.
  bool is(const Window& part) const;
  /// Whether `part` shows each element of the base once, in any order.
  bool is_covered_by(const Window& part) const;
  /// Whether there are no gaps between the elements.
  bool is_compact() const;
  /// The instance that computes its gradient.
  Instance instance() const;

  Window window;
  DType dtype;
  /// The gradient is made on this side, which is the host or the device.
  Space space;
};

/// Takes values in the shape of `from` to the shape of `to`. Both windows cover one base.
Array rearranged(const Array& values, const Window& from, const Window& to);

}  // namespace xp::detail

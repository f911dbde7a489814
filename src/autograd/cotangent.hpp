#pragma once

// The tape knows blocks of memory, and windows on them. Every view of a tracked array is such a
// window, so one rule, here, is the gradient of slicing, reshaping, broadcasting and the rest.

#include <cstdint>
#include <optional>

#include "core/call.hpp"

namespace xp::detail {

inline constexpr const char* backward_name = "xp::Tape::backward";

/// `offset` counts elements from the first of the whole.
struct Window {
  Shape shape;
  Strides strides;
  int64_t offset = 0;

  friend bool operator==(const Window&, const Window&) = default;
};

/// The array that a tape follows. No two of its elements overlap.
struct Whole {
  Window window;
  DType dtype;
  /// The host or the device, where its gradient is made.
  Space space;

  /// Whether `part` has each of its elements once, in any order.
  bool is_covered_by(const Window& part) const;
  bool is(const Window& part) const;
};

/// Where the gradient of a whole is computed.
Executor executor_for(const Whole& whole);

/// The gradient that a backward pass has gathered for a whole. While only one array has arrived,
/// that array is held as it is.
class Cotangent {
 public:
  explicit Cotangent(const Whole& whole) : whole_(whole) {}

  /// `gradient` has the window's shape or broadcasts to it, in any float dtype and memory space.
  void add(const Window& window, Array gradient);
  /// Adds, and empties, the cotangent of the same memory at another time.
  void absorb(Cotangent& other);
  /// The window's part, to add to or change in place. Its elements must not overlap.
  Array writable(const Window& window);
  /// The window's part, which nothing will write.
  Array read(const Window& window);
  /// All of it, in the whole's shape. This leaves the cotangent empty.
  Array take();

 private:
  Array converted(const Array& gradient) const;
  void add_whole(Array gradient);
  void add_overlapping(const Window& window, const Array& gradient);

  const Whole& whole_;
  std::optional<Array> sum_;
  /// Whether `sum_` also owns the gaps between the whole's elements.
  bool has_room_ = false;
};

/// Whether the caller may write to `array` without anyone noticing.
bool is_expendable(const Array& array);

/// Undoes the broadcasting of `shape`. Axes that are not summed may still have extent 1.
Array sum_to(Array gradient, const Shape& shape);

}  // namespace xp::detail

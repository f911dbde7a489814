#pragma once

// Shape and Strides, which hold one integer for each axis, and Int, the type of integer arguments.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <type_traits>

namespace xp {

/// The most axes that an array may have.
inline constexpr int max_rank = 8;

namespace detail {

[[noreturn]] void throw_integer_too_large(std::uint64_t value);
[[noreturn]] void throw_too_many_axes();

/// Inside xp::capture, a symbolic size is coded as one of the 2^32 integers from here on. No extent
/// lies in that range, nor does any number that a caller is likely to pass.
inline constexpr std::int64_t first_size_code = -0x5a5a'5a5a'0000'0000;
constexpr bool is_size_code(std::int64_t value) { return value >> 32 == first_size_code >> 32; }

[[noreturn]] void throw_frozen_size(const char* call, std::int64_t code);
/// Returns a value that must be a number, and not the code of a symbolic size.
constexpr std::int64_t fixed_size(const char* call, std::int64_t value) {
  if (is_size_code(value)) throw_frozen_size(call, value);
  return value;
}

struct ShapeAccess;

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

}  // namespace detail

/// An integer argument, which takes any integer type without narrowing.
class Int {
 public:
  /// Holds `value`. Throws a ValueError if it is above 2^63 - 1.
  template <detail::Integer T>
  constexpr Int(T value) : value_(static_cast<std::int64_t>(value)) {
    if constexpr (std::is_unsigned_v<T>) {
      if (value_ < 0) detail::throw_integer_too_large(value);
    }
  }

  /// Returns the value.
  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

/// Holds one integer per axis, for up to `max_rank` axes: extents, or strides in elements. More
/// than that is a ShapeError. Inside xp::capture an extent may be symbolic: the shape can then be
/// compared, printed and passed on, but reading that extent as an integer is a StateError.
class Shape {
 public:
  /// Makes the shape of rank 0, which has no axes.
  constexpr Shape() = default;

  /// Copies a braced list of integers, whose types may differ.
  constexpr Shape(std::initializer_list<Int> values) {
    for (const Int value : values) push_back(value);
  }

  /// Copies a container of integers, such as a std::vector.
  template <class Container>
    requires detail::Integer<typename Container::value_type> &&
             requires(const Container& c) { c.begin(); }
  constexpr Shape(const Container& values) {
    for (const auto value : values) push_back(value);
  }

  /// Returns the number of axes, not the number of elements.
  constexpr int size() const { return size_; }
  /// Returns whether there are no axes.
  constexpr bool empty() const { return size_ == 0; }
  /// These two return the value for `axis`, which must be in [0, size()) and is not checked.
  constexpr std::int64_t operator[](int axis) const {
    return detail::fixed_size("xp::Shape", values_[axis]);
  }
  constexpr std::int64_t& operator[](int axis) {
    detail::fixed_size("xp::Shape", values_[axis]);
    return values_[axis];
  }
  /// These two return the ends of the range of values, from the first axis to the last.
  constexpr const std::int64_t* begin() const {
    for (int axis = 0; axis < size_; ++axis) detail::fixed_size("xp::Shape", values_[axis]);
    return values_;
  }
  constexpr const std::int64_t* end() const { return values_ + size_; }

  /// Appends an axis. Throws a ShapeError if there are `max_rank` already.
  constexpr void push_back(Int value) {
    if (size_ == max_rank) detail::throw_too_many_axes();
    values_[size_++] = value;
  }

  /// Returns whether both have the same number of axes, and the same value for each.
  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (int axis = 0; axis < a.size_; ++axis) {
      if (a.values_[axis] != b.values_[axis]) return false;
    }
    return true;
  }

 private:
  friend struct detail::ShapeAccess;

  std::int64_t values_[max_rank] = {};
  int size_ = 0;
};

namespace detail {

/// Reaches an extent whether or not it is symbolic.
struct ShapeAccess {
  static constexpr std::int64_t code(const Shape& shape, int axis) { return shape.values_[axis]; }
  static constexpr void set(Shape& shape, int axis, std::int64_t code) {
    shape.values_[axis] = code;
  }
};

}  // namespace detail

/// Holds the step along each axis, in elements.
using Strides = Shape;

/// Writes `shape` as Python prints a tuple: (3, 4), (3,) or (). Returns the stream.
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace xp

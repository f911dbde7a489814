#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <type_traits>

namespace xp {

inline constexpr int max_rank = 8;

namespace detail {

[[noreturn]] void throw_integer_too_large(std::uint64_t value);
[[noreturn]] void throw_too_many_axes();

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

}  // namespace detail

/// An integer argument. Takes any integer type without narrowing; above 2^63 - 1 it is a
/// ValueError.
class Int {
 public:
  template <detail::Integer T>
  constexpr Int(T value) : value_(static_cast<std::int64_t>(value)) {
    if constexpr (std::is_unsigned_v<T>) {
      if (value_ < 0) detail::throw_integer_too_large(value);
    }
  }

  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

/// One integer per axis, for up to `max_rank` axes: extents, or strides in elements.
class Shape {
 public:
  constexpr Shape() = default;

  constexpr Shape(std::initializer_list<Int> values) {
    for (const Int value : values) push_back(value);
  }

  /// From a container of integers, such as a std::vector.
  template <class Container>
    requires detail::Integer<typename Container::value_type> &&
             requires(const Container& c) { c.begin(); }
  constexpr Shape(const Container& values) {
    for (const auto value : values) push_back(value);
  }

  constexpr int size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr std::int64_t operator[](int axis) const { return values_[axis]; }
  constexpr std::int64_t& operator[](int axis) { return values_[axis]; }
  constexpr const std::int64_t* begin() const { return values_; }
  constexpr const std::int64_t* end() const { return values_ + size_; }

  constexpr void push_back(Int value) {
    if (size_ == max_rank) detail::throw_too_many_axes();
    values_[size_++] = value;
  }

  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (int axis = 0; axis < a.size_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  std::int64_t values_[max_rank] = {};
  int size_ = 0;
};

using Strides = Shape;

/// Prints as a Python tuple does: (3, 4), (3,) or ().
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace xp

#pragma once

// Size, an extent that may be symbolic.

#include <cstdint>
#include <iosfwd>

#include "xp/shape.hpp"

namespace xp {

/// An integer or, inside xp::capture, a formula in the program's named sizes. It goes wherever an
/// extent, a subscript or a number does. Array::symbolic_extent gives one.
class Size {
 public:
  /// These two hold a number.
  template <detail::Integer T>
  constexpr Size(T number) : code_(Int(number)) {}
  constexpr explicit Size(Int number) : code_(number) {}

  /// Returns whether its value is known only when the program runs.
  constexpr bool is_symbolic() const { return detail::is_size_code(code_); }
  /// Returns the number. Throws a StateError if the size is symbolic.
  constexpr std::int64_t value() const { return detail::fixed_size("xp::Size::value", code_); }
  /// Lets it stand for any integer argument.
  constexpr operator Int() const { return code_; }

  /// The arithmetic is that of Python's integers, so a quotient rounds down. An overflow, and a
  /// divisor that is not positive, are ValueErrors.
  friend Size operator+(Size a, Size b);
  friend Size operator-(Size a, Size b);
  friend Size operator*(Size a, Size b);
  friend Size operator/(Size a, Size b);
  friend Size operator%(Size a, Size b);
  friend Size operator-(Size a) { return 0 - a; }

  /// A comparison whose answer depends on a symbolic size throws a StateError.
  friend bool operator==(Size a, Size b);
  friend bool operator<(Size a, Size b);
  friend bool operator>(Size a, Size b) { return b < a; }
  friend bool operator<=(Size a, Size b) { return !(b < a); }
  friend bool operator>=(Size a, Size b) { return !(a < b); }

  /// Writes the number or the formula, such as 3 * atoms + 1, and returns the stream.
  friend std::ostream& operator<<(std::ostream& stream, Size size);

 private:
  std::int64_t code_;
};

}  // namespace xp

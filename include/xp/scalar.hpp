#pragma once

// Scalar, the type of a parameter that takes a number of any C++ type.

#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "xp/dtype.hpp"
#include "xp/size.hpp"

namespace xp {

/// A C++ number that adopts the dtype of the array it meets. One that does not fit is an
/// OverflowError, which is a ValueError.
class Scalar;

namespace detail {
struct ScalarAccess;

/// An integer beyond 64 bits, as Python has them, by its nearest double or an infinity. It promotes
/// as an integer does, but fits only floating dtypes.
constexpr Scalar huge_integer(double nearest);
}  // namespace detail

/// A C++ number that adopts the dtype of the array it meets. One that does not fit is a ValueError.
class Scalar {
 public:
  /// Holds a bool, an integer, a float or a complex number, without loss.
  template <detail::Element T>
  constexpr Scalar(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      kind_ = std::is_same_v<T, bool> ? bool_ : (std::is_signed_v<T> ? int64 : uint64);
      bits_ = static_cast<std::uint64_t>(+value);
      real_ = static_cast<double>(value);
    } else if constexpr (detail::RealNumber<T>) {
      real_ = value;
    } else {
      kind_ = complex128;
      real_ = value.real();
      imag_ = value.imag();
    }
  }

  /// Holds a size as an int64. A symbolic one takes its value when the program runs.
  constexpr Scalar(Size size) : Scalar(std::int64_t{Int(size)}) {
    is_symbolic_ = size.is_symbolic();
  }

  /// Returns the widest dtype of the value's kind: bool, int64, uint64, float64 or complex128.
  constexpr DType kind() const { return kind_; }

  /// Returns the value as a T. Throws an OverflowError unless it fits: floats may round, but
  /// nothing wraps or truncates.
  template <detail::Element T>
  T as() const {
    T value{};
    store("xp::Scalar::as", "the value", dtype_of<T>, &value);
    return value;
  }

  /// Writes the value to `stream`, a complex one as (real, imag), and returns the stream.
  friend std::ostream& operator<<(std::ostream& stream, const Scalar& scalar);

 private:
  friend class Array;
  friend struct detail::ScalarAccess;
  friend constexpr Scalar detail::huge_integer(double nearest);

  bool try_store(DType dtype, void* element) const;
  void store(const char* call, const char* argument, DType dtype, void* element) const;

  DType kind_ = float64;
  bool is_huge_ = false;
  bool is_symbolic_ = false;
  std::uint64_t bits_ = 0;  // an integer's value, in two's complement
  double real_ = 0;
  double imag_ = 0;
};

constexpr Scalar detail::huge_integer(double nearest) {
  Scalar number = nearest;
  number.kind_ = int64;
  number.is_huge_ = true;
  return number;
}

}  // namespace xp

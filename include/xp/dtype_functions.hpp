#pragma once

// The functions of the Array API standard that answer questions about dtypes.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "xp/array.hpp"

namespace xp {

/// An argument that is a dtype, an array that stands for its dtype, or a number, which adopts the
/// others' dtype. Each converts to it implicitly.
struct DTypeLike {
  DTypeLike(DType given) : dtype(given) {}
  DTypeLike(const Array& array) : dtype(array.dtype()) {}
  template <detail::AnyView V>
  DTypeLike(const V& /*view*/) : dtype(dtype_of<typename V::value_type>) {}
  DTypeLike(const Scalar& number) : dtype(number.kind()), is_number(true) {}
  template <detail::Element T>
  DTypeLike(const T& number) : DTypeLike(Scalar(number)) {}

  /// For a number, this is the widest dtype of its kind.
  DType dtype;
  bool is_number = false;
};

/// Returns the dtype that the operands promote to, by the standard's table, and by NumPy's where
/// that is silent. Throws a ValueError unless one of them at least is an array or a dtype.
DType result_type(const std::vector<DTypeLike>& operands);

/// Returns the promoted dtype of operands that are passed one by one.
template <std::convertible_to<DTypeLike>... Operands>
DType result_type(const Operands&... operands) {
  return xp::result_type(std::vector<DTypeLike>{DTypeLike(operands)...});
}

/// Returns whether the standard promotes `from` to `to`, which never loses a value. It is false
/// between bool, integer and floating dtypes.
bool can_cast(const DTypeLike& from, DType to);

/// Returns whether `dtype` is of this `kind`: "bool", "signed integer", "unsigned integer",
/// "integral", "real floating", "complex floating" or "numeric". Any other name is a ValueError.
bool isdtype(DType dtype, std::string_view kind);

/// Returns whether `dtype` equals `kind`.
bool isdtype(DType dtype, DType kind);

/// Returns whether `dtype` is of any of the named `kinds`. An unknown name is a ValueError.
bool isdtype(DType dtype, std::initializer_list<std::string_view> kinds);

/// The width and limits of a real floating dtype. `eps` is the gap between 1 and the next number,
/// `max` and `min` are the highest and lowest finite numbers, and `smallest_normal` is positive.
struct FloatInfo {
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  DType dtype;
};

/// Returns the limits of a floating dtype; for a complex one, those of its parts. Any other dtype
/// is a TypeError.
FloatInfo finfo(const DTypeLike& type);

/// The width of an integer dtype, and its highest and lowest values.
struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

/// Returns the limits of an integer dtype. Any other dtype, bool included, is a TypeError.
IntegerInfo iinfo(const DTypeLike& type);

}  // namespace xp

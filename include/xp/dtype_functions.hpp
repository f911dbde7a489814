#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "xp/array.hpp"

namespace xp {

/// A dtype, an array that stands for its dtype, or a number, which adopts the others' dtype.
struct DTypeLike {
  DTypeLike(DType given) : dtype(given) {}
  DTypeLike(const Array& array) : dtype(array.dtype()) {}
  template <detail::AnyView V>
  DTypeLike(const V& /*view*/) : dtype(dtype_of<typename V::value_type>) {}
  DTypeLike(const Scalar& number) : dtype(number.kind()), is_number(true) {}
  template <detail::Element T>
  DTypeLike(const T& number) : DTypeLike(Scalar(number)) {}

  DType dtype;
  bool is_number = false;
};

/// By the standard's table, and by NumPy's where that is silent.
DType result_type(const std::vector<DTypeLike>& operands);
template <std::convertible_to<DTypeLike>... Operands>
DType result_type(const Operands&... operands) {
  return xp::result_type(std::vector<DTypeLike>{DTypeLike(operands)...});
}

/// Whether the standard promotes `from` to `to`.
bool can_cast(const DTypeLike& from, DType to);

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating",
/// "complex floating" or "numeric".
bool isdtype(DType dtype, std::string_view kind);
bool isdtype(DType dtype, DType kind);
bool isdtype(DType dtype, std::initializer_list<std::string_view> kinds);

struct FloatInfo {
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  DType dtype;
};
/// For a complex dtype, of its parts.
FloatInfo finfo(const DTypeLike& type);

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};
IntegerInfo iinfo(const DTypeLike& type);

}  // namespace xp

// This file converts between a Scalar and an element of any dtype. A Scalar fits an integer dtype
// only if it is kept exactly. It fits a floating dtype after rounding, unless a finite value would
// become infinite.

#include <charconv>
#include <cmath>
#include <complex>
#include <cstring>
#include <optional>
#include <utility>

#include "core/element.hpp"
#include "core/message.hpp"
#include "core/scalar_access.hpp"

namespace xp {
namespace detail {
namespace {

// Returns the shortest digits that read back as the value.
std::string shortest(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, value).ptr};
}

template <class T, class From>
std::optional<T> fit_integer(From value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    // The unary plus promotes a bool, which these comparisons do not accept.
    if (std::cmp_less(value, +lowest<T>) || std::cmp_greater(value, +highest<T>)) return {};
    return static_cast<T>(value);
  }
}

template <class T>
std::optional<T> fit_real(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    const auto rounded = static_cast<T>(value);
    if (std::isinf(rounded) && !std::isinf(value)) return {};
    return rounded;
  } else {
    if (!(value >= -0x1p63 && value < 0x1p64) || std::trunc(value) != value) return {};
    return value < 0 ? fit_integer<T>(static_cast<int64_t>(value))
                     : fit_integer<T>(static_cast<uint64_t>(value));
  }
}

}  // namespace

Scalar ScalarAccess::load(DType dtype, const void* element) {
  return visit_dtype<true>(dtype, [&]<class T>(T value) -> Scalar {
    std::memcpy(&value, element, sizeof value);
    if constexpr (is_complex_type<T>) {
      return std::complex(value.real, value.imag);
    } else {
      return read_element(&value, 0);
    }
  });
}

std::string ScalarAccess::text(const Scalar& scalar) {
  if (const auto size = symbolic(scalar)) return size->text();
  if (scalar.is_huge_)
    return std::isinf(scalar.real_) ? "an integer above 2^1024 in size" : shortest(scalar.real_);
  switch (scalar.kind_) {
    case bool_:
      return scalar.bits_ != 0 ? "true" : "false";
    case int64:
      return std::to_string(static_cast<int64_t>(scalar.bits_));
    case uint64:
      return std::to_string(scalar.bits_);
    case float64:
      return shortest(scalar.real_);
    default:
      return join({"(", shortest(scalar.real_), ", ", shortest(scalar.imag_), ")"});
  }
}

}  // namespace detail

bool Scalar::try_store(DType dtype, void* element) const {
  using namespace detail;
  if (is_huge_ && (!is_inexact(dtype) || std::isinf(real_))) return false;
  return visit_real<true>(real_part(dtype), [&]<class T>(T) {
    const std::optional<T> real = is_inexact(kind_) || is_huge_ ? fit_real<T>(real_)
                                  : kind_ == int64 ? fit_integer<T>(static_cast<int64_t>(bits_))
                                                   : fit_integer<T>(bits_);
    const std::optional<T> imag = fit_real<T>(imag_);
    if (!real || !imag || (imag_ != 0 && !is_complex(dtype))) return false;
    const T parts[] = {*real, *imag};
    std::memcpy(element, parts, is_complex(dtype) ? sizeof parts : sizeof(T));
    return true;
  });
}

void Scalar::store(const char* call, const char* argument, DType dtype, void* element) const {
  if (is_symbolic_) detail::throw_frozen_size(call, static_cast<std::int64_t>(bits_));
  if (!try_store(dtype, element))
    detail::fail<OverflowError>(call, argument, " = ", *this, " does not fit ", dtype);
}

}  // namespace xp

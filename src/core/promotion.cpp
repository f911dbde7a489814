// This file implements type promotion and the public functions that ask about dtypes.

#include "core/promotion.hpp"

#include <algorithm>
#include <limits>

#include "core/message.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

// The kinds rise from bool through integer and real to complex.
int kind_rank(DType dtype) {
  if (is_inexact(dtype)) return is_complex(dtype) ? 3 : 2;
  return is_bool(dtype) ? 0 : 1;
}

// Single precision holds every integer of up to 16 bits exactly, but not every wider one.
bool needs_double(DType dtype) { return itemsize(real_part(dtype)) > (is_inexact(dtype) ? 4 : 2); }

template <class T>
FloatInfo float_info() {
  using Limits = std::numeric_limits<T>;
  return {8 * sizeof(T),    Limits::epsilon(), Limits::max(),
          Limits::lowest(), Limits::min(),     dtype_of<T>};
}

}  // namespace

DType promote(DType a, DType b) {
  if (is_bool(a) || widens_to(a, b)) return b;
  if (is_bool(b) || widens_to(b, a)) return a;
  if (is_integer(a) && is_integer(b)) {
    for (const DType wider : {int16, int32, int64}) {
      if (widens_to(a, wider) && widens_to(b, wider)) return wider;
    }
  }
  const bool wide = needs_double(a) || needs_double(b);
  if (is_complex(a) || is_complex(b)) return wide ? complex128 : complex64;
  return wide ? float64 : float32;
}

void Promotion::include(const DTypeLike& operand) {
  std::optional<DType>& known = operand.is_number ? of_numbers_ : of_arrays_;
  if (!known) {
    known = operand.dtype;
  } else {
    known = operand.is_number ? std::max(*known, operand.dtype) : promote(*known, operand.dtype);
  }
}

DType Promotion::dtype() const {
  if (!of_numbers_) return *of_arrays_;
  if (of_arrays_ && kind_rank(*of_numbers_) <= kind_rank(*of_arrays_)) return *of_arrays_;
  // A complex number makes a real array complex, and keeps the array's precision.
  if (of_arrays_ && is_float(*of_arrays_)) return promote(*of_arrays_, complex64);
  return default_of_kind(*of_numbers_);
}

DType at_least_float(DType dtype) { return is_inexact(dtype) ? dtype : default_float(); }

}  // namespace detail

DType result_type(const std::vector<DTypeLike>& operands) {
  if (std::ranges::all_of(operands, &DTypeLike::is_number))
    detail::fail<ValueError>("xp::result_type", "one operand at least must be an array or a dtype");
  // The floating operands go first, because a pair of integers that needs float64 must not widen a
  // float32 beside it.
  detail::Promotion promotion;
  for (const bool inexact : {true, false}) {
    for (const DTypeLike& operand : operands) {
      if (detail::is_inexact(operand.dtype) == inexact) promotion.include(operand);
    }
  }
  return promotion.dtype();
}

bool can_cast(const DTypeLike& from, DType to) { return detail::widens_to(from.dtype, to); }

bool isdtype(DType dtype, std::string_view kind) {
  if (kind == "bool") return detail::is_bool(dtype);
  if (kind == "signed integer") return detail::is_signed(dtype);
  if (kind == "unsigned integer") return detail::is_unsigned(dtype);
  if (kind == "integral") return detail::is_integer(dtype);
  if (kind == "real floating") return detail::is_float(dtype);
  if (kind == "complex floating") return detail::is_complex(dtype);
  if (kind == "numeric") return detail::is_numeric(dtype);
  detail::fail<ValueError>("xp::isdtype", "'", std::string(kind), "' is not a kind of dtype");
}

bool isdtype(DType dtype, DType kind) { return dtype == kind; }

bool isdtype(DType dtype, std::initializer_list<std::string_view> kinds) {
  return std::ranges::count_if(kinds, [&](std::string_view kind) { return isdtype(dtype, kind); }) >
         0;
}

FloatInfo finfo(const DTypeLike& type) {
  if (!detail::is_inexact(type.dtype))
    detail::fail<TypeError>("xp::finfo", type.dtype, " is not a floating dtype");
  return detail::real_part(type.dtype) == float32 ? detail::float_info<float>()
                                                  : detail::float_info<double>();
}

IntegerInfo iinfo(const DTypeLike& type) {
  if (!detail::is_integer(type.dtype))
    detail::fail<TypeError>("xp::iinfo", type.dtype, " is not an integer dtype");
  const int bits = 8 * itemsize(type.dtype);
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - bits);
  if (detail::is_unsigned(type.dtype)) return {bits, all_bits, 0, type.dtype};
  return {bits, all_bits / 2, -static_cast<std::int64_t>(all_bits / 2) - 1, type.dtype};
}

}  // namespace xp

#pragma once

// This header gives the C++ type of each dtype, and the arithmetic on one element that the host
// loops and the device kernels share. A file with device code must include Kokkos before this
// header, because XP_INLINE marks a function for the device only if Kokkos's macros are already
// defined.

#include <cstdint>
#include <limits>
#include <type_traits>

#include "xp/detail/divider.hpp"
#include "xp/dtype.hpp"

// CMake turns fast maths off for the compilers that it knows. This check stops any other compiler
// that announces fast maths.
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "xp needs IEEE arithmetic, but is being compiled with fast maths"
#endif

#ifdef KOKKOS_INLINE_FUNCTION
#define XP_INLINE KOKKOS_INLINE_FUNCTION
#else
#define XP_INLINE inline
#endif

namespace xp::detail {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// This is how a complex element lies in memory. It has no arithmetic: element::unpack converts it
/// to the mathematics library's type for that.
template <class T>
struct Complex {
  T real;
  T imag;
};

template <class T>
inline constexpr bool is_complex_type = false;
template <class T>
inline constexpr bool is_complex_type<Complex<T>> = true;

/// `highest` and `lowest` bound every value of T, so for a float they are the infinities.
template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest =
    std::numeric_limits<T>::has_infinity ? static_cast<T>(-std::numeric_limits<T>::infinity())
                                         : std::numeric_limits<T>::min();

#ifndef XP_OMITTED_DTYPES
#define XP_OMITTED_DTYPES 0
#endif

/// Returns false for a dtype that the build leaves out. No call lets an array of such a dtype reach
/// a kernel.
constexpr bool is_built(DType dtype) {
  return (XP_OMITTED_DTYPES >> static_cast<int>(dtype) & 1) == 0;
}

#define XP_VISIT(name, T)                   \
  if constexpr (Every || is_built(name)) {  \
    if (dtype == name) return visitor(T{}); \
  }

/// Calls `visitor(T{})` with the C++ type of a dtype that is not complex. Unless `Every` is set,
/// the dtype must be one that is built, since any other falls through to bool.
template <bool Every = false, class Visitor>
decltype(auto) visit_real(DType dtype, Visitor&& visitor) {
  if (dtype == float64) return visitor(double{});
  XP_VISIT(float32, float)
  XP_VISIT(int64, int64_t)
  XP_VISIT(int32, int32_t)
  XP_VISIT(uint64, uint64_t)
  XP_VISIT(uint32, uint32_t)
  XP_VISIT(int16, std::int16_t)
  XP_VISIT(uint16, std::uint16_t)
  XP_VISIT(int8, std::int8_t)
  XP_VISIT(uint8, std::uint8_t)
  return visitor(bool{});
}

/// Works as visit_real does, but also takes the complex dtypes.
template <bool Every = false, class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  XP_VISIT(complex64, Complex<float>)
  XP_VISIT(complex128, Complex<double>)
  return visit_real<Every>(dtype, visitor);
}

#undef XP_VISIT

/// The dtype must be float32 or float64.
template <class Visitor>
decltype(auto) visit_float(DType dtype, Visitor&& visitor) {
  return dtype == float32 ? visitor(float{}) : visitor(double{});
}

/// Calls `visitor(T{})` with a type of the same size, for work that only moves elements.
template <class Visitor>
decltype(auto) visit_size(DType dtype, Visitor&& visitor) {
  switch (itemsize(dtype)) {
    case 1:
      return visitor(std::uint8_t{});
    case 2:
      return visitor(std::uint16_t{});
    case 4:
      return visitor(uint32_t{});
    case 8:
      return visitor(uint64_t{});
    default:
      return visitor(Complex<uint64_t>{});
  }
}

/// Another library may store true as any byte but 0, which a C++ bool must not hold. Every kernel
/// that computes with bools therefore reads them through this function.
template <class T>
XP_INLINE T read_element(const T* data, int64_t offset) {
  if constexpr (std::is_same_v<T, bool>) {
    return reinterpret_cast<const unsigned char*>(data)[offset] != 0;
  } else {
    return data[offset];
  }
}

/// Converts an element, with a defined result for every input. A float saturates when it becomes an
/// integer, and NaN gives 0. A complex number loses its imaginary part, except that it is true if
/// either part is not zero.
template <class To, class From>
XP_INLINE To cast(From value) {
  if constexpr (is_complex_type<To>) {
    using Real = decltype(To::real);
    if constexpr (is_complex_type<From>) {
      return {static_cast<Real>(value.real), static_cast<Real>(value.imag)};
    } else {
      return {static_cast<Real>(value), 0};
    }
  } else if constexpr (is_complex_type<From>) {
    return cast<To>(std::is_same_v<To, bool> && value.real == 0 ? value.imag : value.real);
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (value >= static_cast<From>(highest<To>)) return highest<To>;
    if (value <= static_cast<From>(lowest<To>)) return lowest<To>;
    return value == value ? static_cast<To>(value) : To{0};  // NOLINT(misc-redundant-expression)
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

/// Converts an index of any integer dtype to int64. A huge unsigned value saturates, so that it
/// stays out of every range and does not turn into a negative index.
template <class From>
XP_INLINE int64_t widen_index(From value) {
  if constexpr (std::is_same_v<From, uint64_t>) {
    if (value > static_cast<uint64_t>(highest<int64_t>)) return highest<int64_t>;
  }
  return cast<int64_t>(value);
}

/// Finds by bisection the first position in [begin, end) that passes the test, or returns `end` if
/// none does. Once the test is true, it must stay true for all later positions.
template <class Test>
XP_INLINE int64_t first_where(int64_t begin, int64_t end, const Test& test) {
  while (begin < end) {
    const int64_t middle = begin + ((end - begin) >> 1);
    if (test(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

}  // namespace xp::detail

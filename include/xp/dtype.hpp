#pragma once

// DType, which names an element type at run time, and its mapping from C++ types.

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <type_traits>

namespace xp {

/// The 13 dtypes of the Array API standard.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,
  complex128
};

/// Each dtype is also a constant of the namespace, as in xp::float32.
inline constexpr DType bool_ = DType::bool_;
inline constexpr DType int8 = DType::int8;
inline constexpr DType int16 = DType::int16;
inline constexpr DType int32 = DType::int32;
inline constexpr DType int64 = DType::int64;
inline constexpr DType uint8 = DType::uint8;
inline constexpr DType uint16 = DType::uint16;
inline constexpr DType uint32 = DType::uint32;
inline constexpr DType uint64 = DType::uint64;
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;
inline constexpr DType complex64 = DType::complex64;
inline constexpr DType complex128 = DType::complex128;

/// Returns the standard's name for `dtype`, such as "float32".
const char* name(DType dtype);

/// Writes name(dtype) to `stream`, and returns the stream.
std::ostream& operator<<(std::ostream& stream, DType dtype);

/// Returns the number of bytes in one element of `dtype`.
constexpr int itemsize(DType dtype) {
  constexpr int bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16};
  return bytes[static_cast<int>(dtype)];
}

namespace detail {

constexpr bool is_bool(DType dtype) { return dtype == bool_; }
constexpr bool is_signed(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_float(DType dtype) { return dtype == float32 || dtype == float64; }
constexpr bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }
constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }
constexpr bool is_ordered(DType dtype) { return !is_complex(dtype); }
constexpr bool is_numeric(DType dtype) { return !is_bool(dtype); }

/// The dtype of a complex number's parts; any other dtype is its own.
constexpr DType real_part(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == complex64 ? float32 : float64;
}

/// Whether the standard promotes `from` to `to`, which never loses a value.
constexpr bool widens_to(DType from, DType to) {
  if (from == to) return true;
  if (is_integer(from) && is_integer(to)) {
    return itemsize(from) < itemsize(to) && (is_unsigned(from) || is_signed(to));
  }
  return is_inexact(from) && is_inexact(to) && (is_float(from) || is_complex(to)) &&
         itemsize(real_part(from)) <= itemsize(real_part(to));
}

/// Whether an explicit cast exists: none drops an imaginary part.
constexpr bool casts_to(DType from, DType to) {
  return !is_complex(from) || is_complex(to) || is_bool(to);
}

template <class T>
concept RealNumber = std::same_as<T, float> || std::same_as<T, double>;

/// Kokkos::complex and std::complex, recognised without their headers.
template <class T>
concept ComplexNumber = RealNumber<typename T::value_type> && requires(const T& z) {
  z.real();
  z.imag();
} && sizeof(T) == 2 * sizeof(typename T::value_type);

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::integral<T> && sizeof(T) <= 8) || RealNumber<T> || ComplexNumber<T>;

template <class T>
constexpr DType find_dtype() {
  static_assert(Element<T>,
                "xp: the element type must be bool, an integer, float, double or complex");
  if constexpr (std::is_same_v<T, bool>) {
    return bool_;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int log_size = (sizeof(T) >= 2) + (sizeof(T) >= 4) + (sizeof(T) >= 8);
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? int8 : uint8) + log_size);
  } else if constexpr (RealNumber<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}

}  // namespace detail

/// The dtype of the C++ element type T, const or not. It does not compile unless T is bool, an
/// integer of up to 64 bits, float, double, or a complex number of floats or doubles.
template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

}  // namespace xp

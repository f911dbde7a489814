#pragma once

// This header lets kernels read operands whose dtype is known only at run time, or which may be
// numbers (see core/number.hpp). A reader copies a number into itself, and so into the closure.

#include "core/kokkos_spaces.hpp"

#include <cstring>

#include "core/element.hpp"
#include "core/geometry.hpp"
#include "core/number.hpp"

namespace xp::detail::kernels {

/// Reads a real element of any dtype. Every thread takes the same branch, which costs a kernel
/// that waits for memory nothing, and saves one instantiation for each dtype.
template <class To>
KOKKOS_INLINE_FUNCTION To load_real(const void* data, DType dtype, int64_t offset) {
  switch (dtype) {
    case DType::float64:
      return cast<To>(static_cast<const double*>(data)[offset]);
    case DType::float32:
      return cast<To>(static_cast<const float*>(data)[offset]);
    case DType::int64:
      return cast<To>(static_cast<const int64_t*>(data)[offset]);
    case DType::int32:
      return cast<To>(static_cast<const int32_t*>(data)[offset]);
    case DType::int16:
      return cast<To>(static_cast<const std::int16_t*>(data)[offset]);
    case DType::int8:
      return cast<To>(static_cast<const std::int8_t*>(data)[offset]);
    case DType::uint64:
      return cast<To>(static_cast<const uint64_t*>(data)[offset]);
    case DType::uint32:
      return cast<To>(static_cast<const uint32_t*>(data)[offset]);
    case DType::uint16:
      return cast<To>(static_cast<const std::uint16_t*>(data)[offset]);
    case DType::uint8:
      return cast<To>(static_cast<const std::uint8_t*>(data)[offset]);
    default:
      return cast<To>(read_element(static_cast<const bool*>(data), offset));
  }
}

/// Works as load_real does, but also takes the complex dtypes.
template <class To>
KOKKOS_INLINE_FUNCTION To load_element(const void* data, DType dtype, int64_t offset) {
  if (dtype == DType::complex64) return cast<To>(static_cast<const Complex<float>*>(data)[offset]);
  if (dtype == DType::complex128)
    return cast<To>(static_cast<const Complex<double>*>(data)[offset]);
  return load_real<To>(data, dtype, offset);
}

/// Reads indices of any integer dtype as int64.
struct IndexReader {
  const void* data;
  DType dtype;

  KOKKOS_INLINE_FUNCTION int64_t operator[](int64_t offset) const {
    if (dtype == DType::int32) return static_cast<const int32_t*>(data)[offset];
    if (dtype == DType::int64) return static_cast<const int64_t*>(data)[offset];
    if (dtype == DType::uint64) return widen_index(static_cast<const uint64_t*>(data)[offset]);
    return load_real<int64_t>(data, dtype, offset);
  }

  /// Returns the memory if its elements have this dtype, and else null.
  KOKKOS_INLINE_FUNCTION const void* data_if(DType wanted) const {
    return dtype == wanted ? data : nullptr;
  }
};

/// Reads the indices of a rank-1 array by position, whatever its stride.
struct IndexVector {
  explicit IndexVector(const Array& vector)
      : reader{vector.data(), vector.dtype()}, stride(vector.strides()[0]) {}
  /// A null array gives a reader whose `data` is null.
  explicit IndexVector(const Array* vector) : IndexVector(vector != nullptr ? *vector : Array()) {}

  KOKKOS_INLINE_FUNCTION int64_t operator[](int64_t position) const {
    return reader[position * stride];
  }

  IndexReader reader;
  int64_t stride;
};

/// Reads the elements of an array whose dtype has the bits of T, or gives a number at every offset.
template <class T>
struct Elements {
  explicit Elements(const Array& array) : data(is_number(array) ? nullptr : data_of<T>(array)) {
    if (is_number(array)) std::memcpy(&number, array.data(), sizeof number);
  }
  /// Gives the same number at every offset.
  explicit Elements(T constant) : number(constant) {}

  KOKKOS_FORCEINLINE_FUNCTION T operator[](int64_t offset) const {
    return data != nullptr ? data[offset] : number;
  }

  const T* data = nullptr;
  T number{};
};

/// Reads the elements of an array of any dtype, or a number at every offset, converted to T.
template <class T>
class Converted {
 public:
  explicit Converted(const Array& array)
      : data_(array.data()), dtype_(array.dtype()), is_number_(is_number(array)) {
    if (is_number_) number_ = load_element<T>(array.data(), dtype_, 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator[](int64_t offset) const {
    return is_number_ ? number_ : load_element<T>(data_, dtype_, offset);
  }

  /// Returns whether an element is true in its own dtype, which its conversion may no longer show.
  KOKKOS_FORCEINLINE_FUNCTION bool is_true(int64_t offset) const {
    return is_number_ ? cast<bool>(number_) : load_element<bool>(data_, dtype_, offset);
  }

  KOKKOS_FORCEINLINE_FUNCTION const void* data_if(DType wanted) const {
    return !is_number_ && dtype_ == wanted ? data_ : nullptr;
  }

 private:
  // The pointer and the number share their bytes, because a closure must stay small.
  union {
    const void* data_;
    T number_;
  };
  DType dtype_;
  bool is_number_;
};

/// Works as Converted does, but with offsets that count reals, so that a complex element counts as
/// two. A number has its real part at offset 0 and its imaginary part at any other.
template <class T>
class RealParts {
 public:
  explicit RealParts(const Array& array)
      : data_(is_number(array) ? nullptr : array.data()), dtype_(real_part(array.dtype())) {
    if (!is_number(array)) return;
    real_ = load_real<T>(array.data(), dtype_, 0);
    if (is_complex(array.dtype())) imaginary_ = load_real<T>(array.data(), dtype_, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator[](int64_t offset) const {
    if (data_ != nullptr) return load_real<T>(data_, dtype_, offset);
    return offset == 0 ? real_ : imaginary_;
  }

  KOKKOS_FORCEINLINE_FUNCTION const void* data_if(DType wanted) const {
    return dtype_ == wanted ? data_ : nullptr;
  }

 private:
  const void* data_;
  T real_{};
  T imaginary_{};
  DType dtype_;
};

}  // namespace xp::detail::kernels

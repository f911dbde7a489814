#pragma once

// This header gives the library access to the private parts of a Scalar.

#include <string>

#include "xp/scalar.hpp"

namespace xp::detail {

/// These bytes have room for one element of any dtype.
struct ElementBytes {
  alignas(8) unsigned char bytes[16] = {};
};

struct ScalarAccess {
  /// Returns the element of `dtype` with this value. If the value does not fit, it throws an
  /// OverflowError, which is a ValueError, that names `argument`.
  static ElementBytes element(const Scalar& scalar, const char* call, const char* argument,
                              DType dtype) {
    ElementBytes element;
    scalar.store(call, argument, dtype, element.bytes);
    return element;
  }

  static bool fits(const Scalar& scalar, DType dtype) {
    ElementBytes element;
    return scalar.try_store(dtype, element.bytes);
  }

  static bool is_nonzero(const Scalar& scalar) { return scalar.real_ != 0 || scalar.imag_ != 0; }
  static bool is_negative(const Scalar& scalar) { return scalar.real_ < 0; }

  static Scalar load(DType dtype, const void* element);
  static std::string text(const Scalar& scalar);
};

}  // namespace xp::detail

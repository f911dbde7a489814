#pragma once

// This header gives the library access to the private parts of a Scalar.

#include <optional>
#include <string>

#include "core/extent.hpp"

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

  /// Returns the size that a scalar stands for, if that is symbolic.
  static std::optional<Extent> symbolic(const Scalar& scalar) {
    if (!scalar.is_symbolic_) return std::nullopt;
    return static_cast<std::int64_t>(scalar.bits_);
  }

  /// A symbolic size is taken to fit, and is checked when the program runs.
  static bool fits(const Scalar& scalar, DType dtype) {
    ElementBytes element;
    return scalar.is_symbolic_ || scalar.try_store(dtype, element.bytes);
  }

  static bool is_nonzero(const Scalar& scalar) {
    if (scalar.is_symbolic_) throw_frozen_size("xp::Scalar", symbolic(scalar)->code());
    return scalar.real_ != 0 || scalar.imag_ != 0;
  }
  static bool is_negative(const Scalar& scalar) { return scalar.real_ < 0; }

  static Scalar load(DType dtype, const void* element);
  static std::string text(const Scalar& scalar);
};

}  // namespace xp::detail

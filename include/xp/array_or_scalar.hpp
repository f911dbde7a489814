#pragma once

// ArrayOrScalar, the type of a parameter that takes either an array or a number.

#include <optional>
#include <utility>

#include "xp/array.hpp"

namespace xp {

/// An operand that may be a View, an Array or a C++ number. A number adopts the dtype of the array
/// that it meets.
class ArrayOrScalar {
 public:
  /// These two hold an Array or a View, and share its memory.
  ArrayOrScalar(Array array) : array_(std::move(array)) {}
  template <detail::AnyView V>
  ArrayOrScalar(const V& view) : array_(Array(view)) {}
  /// These four hold a number.
  ArrayOrScalar(const Scalar& scalar) : scalar_(scalar) {}
  template <detail::Element T>
  ArrayOrScalar(const T& number) : scalar_(number) {}
  ArrayOrScalar(Int number) : scalar_(Size(number)) {}
  ArrayOrScalar(Size size) : scalar_(size) {}

  /// Returns the array, or null for a number.
  const Array* array() const { return array_ ? &*array_ : nullptr; }
  /// Returns the number, or 0 for an array.
  const Scalar& scalar() const { return scalar_; }

 private:
  std::optional<Array> array_;
  Scalar scalar_ = 0;
};

}  // namespace xp

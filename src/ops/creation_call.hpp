#pragma once

#include "primitives/composition.hpp"
#include "primitives/creation.hpp"
#include "xp/detail/creation_ops.hpp"
#include "xp/precision.hpp"

namespace xp::detail {

/// A call that makes an array from no operand.
class CreationCall : public Call {
 public:
  /// `kind` picks the default dtype, where nothing else names one.
  CreationCall(const Creation& creation, DType kind)
      : Call(creation.name, {{"x", creation.like}}, creation.destination),
        creation_(creation),
        dtype_(default_of_kind(kind)) {
    if (creation.destination.out != nullptr) dtype_ = creation.destination.out->dtype();
    if (creation.like != nullptr) dtype_ = creation.like->dtype();
    dtype_ = creation.dtype.value_or(dtype_);
    size_of(name(), creation.shape, dtype_);
  }

  DType dtype() const { return dtype_; }

  void require_dtype(bool is_supported, const char* supported) const {
    if (!is_supported) fail<TypeError>(name(), "the dtype must be ", supported, ", not ", dtype_);
  }

  /// Throws an error that names `argument` unless the value fits the dtype.
  ElementBytes element(const char* argument, const Scalar& value) const {
    return ScalarAccess::element(value, name(), argument, dtype_);
  }

  Order order() const {
    return creation_.like != nullptr ? order_of(*creation_.like) : Order::row_major;
  }

  template <class Definition>
  Array make(const Definition& primitive) const {
    return apply(*this, primitive, {}, creation_.destination);
  }
  /// Hands over a result that was composed of other calls, in the dtype of this one.
  Array composed(const Array& y) const {
    return deliver(*this, dense_copy(y, dtype_), creation_.destination);
  }
  /// Without an element, the memory is left uninitialised.
  Array full(const Shape& shape, std::optional<ElementBytes> element = std::nullopt) const {
    return make(primitives::Full{shape, dtype_, element, order()});
  }

 private:
  const Creation& creation_;
  DType dtype_;
};

}  // namespace xp::detail

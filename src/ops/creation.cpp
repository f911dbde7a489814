#include <algorithm>

#include "ops/creation_call.hpp"

namespace xp::detail {
namespace {

Array filled(const Creation& creation, DType kind, const Scalar& value) {
  const CreationCall call(creation, kind);
  if (ScalarAccess::symbolic(value))
    return call.composed(filled_with(call, creation.shape, call.dtype(), value));
  return call.full(creation.shape, call.element("value", value));
}

}  // namespace

Array make_empty(const Creation& creation) {
  return CreationCall(creation, float64).full(creation.shape);
}
Array make_zeros(const Creation& creation) { return filled(creation, float64, 0); }
Array make_ones(const Creation& creation) { return filled(creation, float64, 1); }
Array make_full(const Creation& creation, const Scalar& value) {
  return filled(creation, value.kind(), value);
}

Array make_empty_strided(const Creation& creation, const Strides& strides) {
  const CreationCall call(creation, float64);
  if (is_capturing())
    fail<StateError>(call.name(),
                     "it cannot be captured, since a program's arrays have no strides");
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) {
    fail<ValueError>(call.name(), "the strides ", strides, " must not be negative");
  }
  const Span span = checked_span(call.name(), creation.shape, strides, call.dtype());
  return restride(call.full({span.size()}), creation.shape, strides);
}

Array make_eye(const Creation& creation, int64_t k) {
  const CreationCall call(creation, float64);
  return call.make(primitives::Eye{creation.shape, call.dtype(), k});
}

}  // namespace xp::detail

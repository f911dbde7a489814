#include <algorithm>

#include "ops/creation_call.hpp"

namespace xp::detail {
namespace {

Array filled(const Creation& creation, DType kind, const Scalar& value) {
  const CreationCall call(creation, kind);
  const ElementBytes element = call.element("value", value);
  Array y = call.make();
  kernels::fill(call, y, element);
  return y;
}

}  // namespace

Array make_empty(const Creation& creation) { return CreationCall(creation, float64).make(); }
Array make_zeros(const Creation& creation) { return filled(creation, float64, 0); }
Array make_ones(const Creation& creation) { return filled(creation, float64, 1); }
Array make_full(const Creation& creation, const Scalar& value) {
  return filled(creation, value.kind(), value);
}

Array make_empty_strided(const Creation& creation, const Strides& strides) {
  const CreationCall call(creation, float64);
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) {
    fail<ValueError>(call.name(), "the strides ", strides, " must not be negative");
  }
  const Span span = checked_span(call.name(), creation.shape, strides, call.dtype());
  return restride(call.make({span.size()}), creation.shape, strides);
}

Array make_eye(const Creation& creation, int64_t k) {
  const CreationCall call(creation, float64);
  if (creation.shape.size() != 2)
    fail<ShapeError>(call.name(), "the shape must have two axes, but is ", creation.shape);
  Array y = call.make();
  kernels::fill(call, y, {});
  const int64_t rows = y.shape()[0];
  const int64_t columns = y.shape()[1];
  if (y.size() == 0 || k <= -rows || k >= columns) return y;
  const int64_t row = std::max<int64_t>(-k, 0);
  const int64_t column = std::max<int64_t>(k, 0);
  const Array diagonal =
      restride(y, {std::min(rows - row, columns - column)}, {y.strides()[0] + y.strides()[1]},
               row * y.strides()[0] + column * y.strides()[1]);
  kernels::fill(call, diagonal, call.element("one", 1));
  return y;
}

}  // namespace xp::detail

#include <algorithm>

#include "primitives/composition.hpp"
#include "primitives/products.hpp"

namespace xp {
namespace detail {
namespace {

// Returns the operand with the axis last.
Array along_last(const Call& call, const char* argument, const Array& x, int64_t axis, int rank) {
  require_axes(call, argument, x);
  const int from_end = resolve_axis(call.name(), "axis", axis, rank) - rank;
  return moveaxis(x, resolve_axis(call.name(), "axis", from_end, x.ndim()), -1);
}

}  // namespace

}  // namespace detail

using namespace detail;

Array matmul(const Array& x1, const Array& x2) {
  const Call call("xp::matmul", {{"x1", &x1}, {"x2", &x2}});
  require_axes(call, "x1", x1);
  require_axes(call, "x2", x2);
  if (x1.ndim() > 1 && x2.ndim() > 1) return apply(call, primitives::MatrixProduct{}, {&x1, &x2});
  primitives::require_multipliable(call.name(), x1.shape(), x2.shape());
  if (x2.ndim() == 1) return squeeze(matmul(x1, expand_dims(x2, 1)), -1);
  return squeeze(matmul(expand_dims(x1, 0), x2), -2);
}

Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options) {
  const Call call("xp::tensordot", {{"x1", &x1}, {"x2", &x2}});
  Shape of_x1 = options.axes.first;
  Shape of_x2 = options.axes.second;
  const int64_t count = options.axes.count.value_or(of_x1.size());
  if (count < 0 || count > std::min(x1.ndim(), x2.ndim()) || of_x1.size() != of_x2.size()) {
    fail<ShapeError>(call.name(), "axes must name equally many axes of x1, of shape ", x1.shape(),
                     ", and of x2, of shape ", x2.shape());
  }
  Shape leading;
  Shape trailing;
  for (int k = 0; k < count; ++k) {
    leading.push_back(k);
    trailing.push_back(k - count);
  }
  const Array a = moveaxis(x1, options.axes.count ? trailing : of_x1, trailing);
  const Array b = moveaxis(x2, options.axes.count ? leading : of_x2, leading);
  const int kept = a.ndim() - leading.size();
  const Shape summed = slice_axes(a.shape(), kept, a.ndim());
  if (summed != slice_axes(b.shape(), 0, leading.size())) {
    fail<ShapeError>(call.name(), "the contracted extents ", summed, " and ",
                     slice_axes(b.shape(), 0, leading.size()), " differ");
  }
  const Shape rows = slice_axes(a.shape(), 0, kept);
  const Shape columns = slice_axes(b.shape(), leading.size(), b.ndim());
  const Shape shape = joined(rows, columns);
  const int64_t inner = size_of(call.name(), summed);
  return reshape(matmul(reshape(a, {size_of(call.name(), rows), inner}),
                        reshape(b, {inner, size_of(call.name(), columns)})),
                 shape);
}

Array vecdot(const Array& x1, const Array& x2, const AxisOption<-1>& options) {
  const Call call("xp::vecdot", {{"x1", &x1}, {"x2", &x2}});
  const int rank = std::max(x1.ndim(), x2.ndim());
  const Array a = along_last(call, "x1", x1, options.axis, rank);
  const Array b = along_last(call, "x2", x2, options.axis, rank);
  if (extent_of(a, -1) != extent_of(b, -1))
    fail<ShapeError>(call.name(), "the vectors have lengths ", extent_of(a, -1), " and ",
                     extent_of(b, -1));
  const Array products = (is_complex(a.dtype()) ? conj(a) : a) * b;
  return sum(products, {.axis = -1, .dtype = products.dtype()});
}

Array linalg::cross(const Array& x1, const Array& x2, const AxisOption<-1>& options) {
  const Call call("xp::linalg::cross", {{"x1", &x1}, {"x2", &x2}});
  const int rank = std::max(x1.ndim(), x2.ndim());
  const Array a = along_last(call, "x1", x1, options.axis, rank);
  const Array b = along_last(call, "x2", x2, options.axis, rank);
  if (extent_of(a, -1) != 3 || extent_of(b, -1) != 3)
    fail<ShapeError>(call.name(), "the vectors have lengths ", extent_of(a, -1), " and ",
                     extent_of(b, -1), ", not 3");
  const auto component = [&](int i, int j) {
    return a(ellipsis, i) * b(ellipsis, j) - a(ellipsis, j) * b(ellipsis, i);
  };
  return stack({component(1, 2), component(2, 0), component(0, 1)}, {options.axis});
}

Array linalg::outer(const Array& x1, const Array& x2) {
  const Call call("xp::linalg::outer", {{"x1", &x1}, {"x2", &x2}});
  require_rank(call, "x1", x1, 1);
  require_rank(call, "x2", x2, 1);
  return x1(ellipsis, newaxis) * x2;
}

}  // namespace xp

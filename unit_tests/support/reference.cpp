#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace xp_test::reference {
namespace {

using Positions = std::vector<int64_t>;

int64_t integer(const Tensor& x, int64_t position) {
  return static_cast<int64_t>(x.real(position));
}

/// Negative for padding.
int64_t slot(const Tensor& indices, int64_t position, int64_t extent, xp::Indices mode) {
  const int64_t value = integer(indices, position);
  return value < 0 && mode == xp::Indices::wrap ? value + extent : value;
}

int64_t size_after(const Shape& shape, int axis) { return product(shape, axis + 1, shape.size()); }

Number combined(Combine combine, Number a, Number b) {
  if (combine == Combine::sum) return {a.real + b.real, a.imag + b.imag};
  if (std::isnan(a.real) || std::isnan(b.real)) return {not_a_number};
  const bool a_is_lower = a.real == b.real ? std::signbit(a.real) : a.real < b.real;
  return a_is_lower == (combine == Combine::minimum) ? a : b;
}

void softmax_over(const Positions& group, const Tensor& x, bool masked_to_zero, Tensor& y) {
  Number top{-infinity};
  for (const int64_t i : group) top = combined(Combine::maximum, top, x.get(i));
  if (masked_to_zero && top.real == -infinity) return;
  Values terms;
  terms.reserve(group.size());
  for (const int64_t i : group) terms.push_back(std::exp(x.real(i) - top.real));
  const long double total = std::accumulate(terms.begin(), terms.end(), 0.0L);
  for (std::size_t k = 0; k < group.size(); ++k) y.set_real(group[k], terms[k] / total);
}

/// Visits the positions of each row's entries, in each batch.
template <class Visit>
void for_each_row(const Tensor& offsets, const Tensor& data, const Visit& visit) {
  const int64_t entries = data.shape()[data.shape().size() - 1];
  for (int64_t start = 0; start < data.size(); start += entries) {
    for (int64_t row = 0; row + 1 < offsets.size(); ++row) {
      const int64_t length = integer(offsets, row + 1) - integer(offsets, row);
      Positions group(static_cast<std::size_t>(length));
      std::iota(group.begin(), group.end(), start + integer(offsets, row));
      visit(group);
    }
  }
}

}  // namespace

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  const Strides own = row_major(x.shape());
  const int added = shape.size() - own.size();
  Strides strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(axis < added || x.shape()[axis - added] == 1 ? 0 : own[axis - added]);
  }
  Tensor y(x.dtype(), shape);
  y.load(x.bytes().data(), strides);
  return y;
}

Tensor sorted(const Tensor& x) {
  Values values;
  values.reserve(static_cast<std::size_t>(x.size()));
  for (int64_t i = 0; i < x.size(); ++i) values.push_back(x.real(i));
  std::sort(values.begin(), values.end());
  return {x.dtype(), x.shape(), values};
}

Tensor astype(const Tensor& x, DType dtype) {
  const bool saturates = xp::detail::is_float(x.dtype()) && xp::detail::is_integer(dtype);
  const long double low = lowest(dtype);
  const long double high = highest(dtype);
  Tensor y(dtype, x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    Number value = x.get(i);
    if (saturates) {
      value.real = std::isnan(value.real) ? 0 : std::clamp(std::trunc(value.real), low, high);
    }
    y.set(i, value);
  }
  return y;
}

Tensor sigmoid(const Tensor& x) {
  Tensor y(x.dtype(), x.shape());
  for (int64_t i = 0; i < x.size(); ++i) y.set_real(i, 1 / (1 + std::exp(-x.real(i))));
  return y;
}

Tensor take(const Tensor& x, const Tensor& indices, int axis, xp::Indices mode) {
  Shape aligned;
  for (int a = 0; a < x.shape().size(); ++a) aligned.push_back(a == axis ? indices.size() : 1);
  Tensor reshaped(indices.dtype(), aligned);
  reshaped.load(indices.bytes().data(), row_major(aligned));
  return take_along_axis(x, reshaped, axis, mode);
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis, xp::Indices mode) {
  Shape shape = indices.shape();
  for (int a = 0; a < shape.size(); ++a) {
    if (a != axis && shape[a] == 1) shape[a] = x.shape()[a];
  }
  const int64_t extent = x.shape()[axis];
  const int64_t inner = size_after(shape, axis);
  const Tensor source = broadcast_to(x, with_extent(shape, axis, extent));
  const Tensor full = broadcast_to(indices, shape);
  Tensor y(x.dtype(), shape);
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t outer = i / inner / shape[axis];
    const int64_t from = slot(full, i, extent, mode);
    if (from >= 0) y.set(i, source.get((outer * extent + from) * inner + i % inner));
  }
  return y;
}

Tensor combine_at(Combine combine, Tensor x, const Tensor& indices, const Tensor& values,
                  xp::Indices mode) {
  const int64_t width = size_after(x.shape(), 0);
  for (int64_t k = 0; k < indices.size(); ++k) {
    const int64_t row = slot(indices, k, x.shape()[0], mode);
    if (row < 0) continue;
    for (int64_t j = 0; j < width; ++j) {
      const Number value = values.get(values.shape().empty() ? 0 : k * width + j);
      x.set(row * width + j, combined(combine, x.get(row * width + j), value));
    }
  }
  return x;
}

Tensor scatter_sum(Tensor input, int dim, const Tensor& index, const Tensor& src,
                   xp::Indices mode) {
  const Tensor full = broadcast_to(index, src.shape());
  const int64_t extent = input.shape()[dim];
  const int64_t inner = size_after(src.shape(), dim);
  for (int64_t i = 0; i < src.size(); ++i) {
    const int64_t row = slot(full, i, extent, mode);
    if (row < 0) continue;
    const int64_t to = (i / inner / src.shape()[dim] * extent + row) * inner + i % inner;
    input.set(to, combined(Combine::sum, input.get(to), src.get(i)));
  }
  return input;
}

Tensor setitem_at(Tensor x, const Tensor& mask, const Tensor& values) {
  const int64_t width = size_after(x.shape(), mask.shape().size() - 1);
  int64_t next = 0;
  for (int64_t row = 0; row < mask.size(); ++row) {
    if (mask.real(row) == 0) continue;
    // A scalar or a single row repeats.
    for (int64_t j = 0; j < width; ++j) x.set(row * width + j, values.get(next++ % values.size()));
  }
  return x;
}

Tensor bincount(const Tensor& x, const Tensor& weights, int64_t minlength) {
  int64_t length = minlength;
  for (int64_t i = 0; i < x.size(); ++i) length = std::max(length, integer(x, i) + 1);
  return combine_at(Combine::sum, Tensor(weights.dtype(), {length}), x, weights,
                    xp::Indices::skip_negative);
}

Tensor segment_sum(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode) {
  return combine_at(Combine::sum, Tensor(data.dtype(), with_extent(data.shape(), 0, count)), ids,
                    data, mode);
}

Tensor segment_max(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode) {
  const Tensor start(data.dtype(), {}, {lowest(data.dtype())});
  return combine_at(Combine::maximum, broadcast_to(start, with_extent(data.shape(), 0, count)), ids,
                    data, mode);
}

Tensor segment_mean(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode) {
  const Tensor members =
      combine_at(Combine::sum, Tensor(xp::int64, {count}), ids, Tensor(xp::int64, {}, {1}), mode);
  const int64_t width = size_after(data.shape(), 0);
  Tensor y = segment_sum(data, ids, count, mode);
  for (int64_t i = 0; i < y.size(); ++i) {
    y.set_real(i, y.real(i) / std::max(members.real(i / width), 1.0L));
  }
  return y;
}

Tensor segment_softmax(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode) {
  const int64_t width = size_after(data.shape(), 0);
  std::vector<Positions> groups(static_cast<std::size_t>(count * width));
  for (int64_t i = 0; i < data.size(); ++i) {
    const int64_t segment = slot(ids, i / width, count, mode);
    const int64_t group = segment * width + i % width;
    if (segment >= 0) groups[static_cast<std::size_t>(group)].push_back(i);
  }
  Tensor y(data.dtype(), data.shape());
  for (const Positions& group : groups) softmax_over(group, data, false, y);
  return y;
}

Tensor sparse_softmax(const Tensor& offsets, const Tensor& logits, bool masked_rows_to_zero) {
  Tensor y(logits.dtype(), logits.shape());
  for_each_row(offsets, logits,
               [&](const Positions& row) { softmax_over(row, logits, masked_rows_to_zero, y); });
  return y;
}

Tensor sparse_softmax_backward(const Tensor& offsets, const Tensor& y, const Tensor& dy) {
  Tensor dx(y.dtype(), y.shape());
  for_each_row(offsets, y, [&](const Positions& row) {
    long double dot = 0;
    for (const int64_t i : row) dot += y.real(i) * dy.real(i);
    for (const int64_t i : row) dx.set_real(i, y.real(i) * (dy.real(i) - dot));
  });
  return dx;
}

Tensor rows_by_length(const Tensor& offsets) {
  const int64_t rows = offsets.size() - 1;
  std::vector<std::pair<int64_t, int64_t>> keys;
  keys.reserve(static_cast<std::size_t>(rows));
  for (int64_t row = 0; row < rows; ++row) {
    keys.emplace_back(integer(offsets, row) - integer(offsets, row + 1), row);
  }
  std::sort(keys.begin(), keys.end());
  Tensor order(xp::int64, {rows});
  int64_t next = 0;
  for (const auto& key : keys) order.set_real(next++, static_cast<long double>(key.second));
  return order;
}

}  // namespace xp_test::reference

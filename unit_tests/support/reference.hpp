#pragma once

// Plain serial definitions of the operations. They take valid input and non-negative axes.

#include <cstdint>

#include "support/tensor.hpp"

namespace xp_test::reference {

enum class Combine : std::uint8_t { sum, maximum, minimum };

Tensor broadcast_to(const Tensor& x, const Shape& shape);
Tensor sorted(const Tensor& x);
Tensor astype(const Tensor& x, DType dtype);
Tensor sigmoid(const Tensor& x);

Tensor take(const Tensor& x, const Tensor& indices, int axis, xp::Indices mode);
Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis, xp::Indices mode);

/// `values` may have rank 0.
Tensor combine_at(Combine combine, Tensor x, const Tensor& indices, const Tensor& values,
                  xp::Indices mode);
Tensor scatter_sum(Tensor input, int dim, const Tensor& index, const Tensor& src, xp::Indices mode);
Tensor setitem_at(Tensor x, const Tensor& mask, const Tensor& values);

/// Negative values are padding. Weights of rank 0 apply to every value.
Tensor bincount(const Tensor& x, const Tensor& weights, int64_t minlength);

Tensor segment_sum(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode);
Tensor segment_max(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode);
Tensor segment_mean(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode);
Tensor segment_softmax(const Tensor& data, const Tensor& ids, int64_t count, xp::Indices mode);

Tensor sparse_softmax(const Tensor& offsets, const Tensor& logits, bool masked_rows_to_zero);
Tensor sparse_softmax_backward(const Tensor& offsets, const Tensor& y, const Tensor& dy);
Tensor rows_by_length(const Tensor& offsets);

}  // namespace xp_test::reference

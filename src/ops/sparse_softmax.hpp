#pragma once

#include "primitives/indices.hpp"

namespace xp::detail {

/// Returns a scale, weights or a denominator in `dtype`. It must have one of `shapes`.
Array softmax_term(const Call& call, const char* argument, const ArrayOrScalar& given, DType dtype,
                   std::initializer_list<Shape> shapes);

/// This is segment_softmax with a scale, weights or a denominator. The ids must have been verified.
Array general_segment_softmax(const Call& call, const Array& data, const Indexer& ids,
                              const SegmentSoftmaxOptions& options);
/// This is the same under capture. It sorts nothing, so that a program can stream it.
Array captured_segment_softmax(const Call& call, const Array& data, const IndexOperand& ids,
                               Extent segments, const SegmentSoftmaxOptions& options);

/// Multiplies logits of shape (entries) or (batch, entries) by a scale. Masked ones stay masked.
Array scaled_logits(const Call& call, const Array& x, const ArrayOrScalar& given);

}  // namespace xp::detail

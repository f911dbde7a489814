// The general softmax of segments is that of CRS rows, once the data is in the order of its ids.

#include "kernels/shared/index_tools.hpp"
#include "ops/sparse_softmax.hpp"
#include "primitives/composition.hpp"
#include "primitives/row_softmax.hpp"
#include "primitives/subscripts.hpp"

namespace xp::detail {
namespace {

// Holds the checked terms of the softmax. Padding goes to one more segment, which nothing reads.
struct SegmentTerms {
  SegmentTerms(const Call& call, const Array& data, Extent segments,
               const SegmentSoftmaxOptions& options) {
    const Shape row = slice_axes(data.shape(), 1, data.ndim());
    columns = size_of(call.name(), row);
    const auto term = [&](const char* argument, const ArrayOrScalar& given,
                          std::initializer_list<Shape> shapes) {
      return softmax_term(call, argument, given, data.dtype(), shapes);
    };
    if (options.scale) {
      const Array given = term("scale", *options.scale, {{}, row});
      scale = given.ndim() == 0 ? given : reshape(given, {columns});
    }
    if (options.weights)
      weights = term("weights", *options.weights, {{extent_of(data, 0)}, data.shape()});
    Array extra = term("denominator", options.denominator.value_or(0),
                       {{}, {segments}, joined({segments}, row)});
    if (extra.ndim() == 0) extra = broadcast_to(extra, {segments});
    denominator = columns_first(
        concat({extra, filled_with(call, with_extent(extra.shape(), 0, 1), data.dtype(), 1)}));
  }

  Array columns_first(const Array& array) const {
    if (array.ndim() < 2) return array;
    return matrix_transpose(reshape(array, {extent_of(array, 0), columns}));
  }

  int64_t columns;
  std::optional<ArrayOrScalar> scale;
  std::optional<Array> weights;
  Array denominator;
};

Array rows_first(const Array& y, const Shape& shape) {
  return y.ndim() == 1 ? y : reshape(matrix_transpose(y), shape);
}

}  // namespace

Array general_segment_softmax(const Call& call, const Array& data, const Indexer& ids,
                              const SegmentSoftmaxOptions& options) {
  const int64_t entries = data.shape()[0];
  const int64_t segments = ids.rule().extent;
  const SegmentTerms terms(call, data, segments, options);

  // Padding sorts last, and its entries hold zeros.
  Array targets = ids.indices();
  std::optional<Array> sources;
  std::optional<Array> places;
  if (!ids.ascending()) {
    const Array resolved = kernels::resolve_indices(call, targets, ids.rule());
    const kernels::SortedIndex sorted = kernels::sort_indices(call, resolved, segments);
    targets = sorted.targets;
    sources = where(targets == segments, -1, sorted.positions);
    places = where(resolved < 0, -1, kernels::claim_rows(call, sorted.positions, entries));
  }
  const auto reordered = [](const Array& array, const std::optional<Array>& order) {
    return order ? take(array, {*order}, 0, {Indices::skip_negative}, {}) : array;
  };

  SoftmaxOptions general{.check = false, .scale = terms.scale, .denominator = terms.denominator};
  if (terms.weights) general.weights = terms.columns_first(reordered(*terms.weights, sources));
  const Array y = sparse_softmax({kernels::offsets_of_segments(call, targets, segments + 1)},
                                 terms.columns_first(reordered(data, sources)), general, {});
  return reordered(rows_first(y, data.shape()), places);
}

Array captured_segment_softmax(const Call& call, const Array& data, const IndexOperand& ids,
                               Extent segments, const SegmentSoftmaxOptions& options) {
  const SegmentTerms terms(call, data, segments, options);
  const bool pads = ids.plan != nullptr || options.indices == Indices::skip_negative;
  const Array is_padding = pads ? ids.array < 0 : filled_with(call, {}, bool_, false);
  const auto padded = [&](const Array& array) {
    return pads ? where(is_padding, 0, array) : array;
  };
  // An id that is too large must stay out of range, and not land in the padding's segment.
  const Array given = pads ? cast_to(ids.array, int64) : ids.array;
  const Array rows = pads ? where(is_padding, scalar_of(segments),
                                  where(given < scalar_of(segments), given, given + 1))
                          : apply(call, primitives::ResolveIndices{segments.code(), 0}, {&given});

  Array x = padded(terms.columns_first(data));
  if (terms.scale) x = scaled_logits(call, x, *terms.scale);
  std::optional<Array> weights;
  if (terms.weights) weights = padded(terms.columns_first(*terms.weights));
  return rows_first(padded(primitives::softmax_by_rows(rows, segments + 1, x, or_null(weights),
                                                       &terms.denominator)),
                    data.shape());
}

}  // namespace xp::detail

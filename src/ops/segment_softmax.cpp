// The general softmax of segments is that of CRS rows, once the data is in the order of its ids.

#include "kernels/shared/index_tools.hpp"
#include "ops/sparse_softmax.hpp"
#include "primitives/composition.hpp"

namespace xp::detail {

Array general_segment_softmax(const Call& call, const Array& data, const Indexer& ids,
                              const SegmentSoftmaxOptions& options) {
  const int64_t entries = data.shape()[0];
  const int64_t segments = ids.rule().extent;
  const Shape row = slice_axes(data.shape(), 1, data.ndim());
  const int64_t columns = size_of(call.name(), row);
  const auto term = [&](const char* argument, const ArrayOrScalar& given,
                        std::initializer_list<Shape> shapes) {
    return softmax_term(call, argument, given, data.dtype(), shapes);
  };
  const auto columns_first = [&](const Array& array) {
    return array.ndim() < 2 ? array : matrix_transpose(reshape(array, {array.shape()[0], columns}));
  };

  // Padding sorts last, into a row of its own that holds zeros and that nothing reads.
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

  SoftmaxOptions general{.check = false};
  if (options.scale) {
    const Array scale = term("scale", *options.scale, {{}, row});
    general.scale = scale.ndim() == 0 ? scale : reshape(scale, {columns});
  }
  if (options.weights)
    general.weights = columns_first(
        reordered(term("weights", *options.weights, {{entries}, data.shape()}), sources));
  Array extra = term("denominator", options.denominator.value_or(0),
                     {{}, {segments}, joined({segments}, row)});
  if (extra.ndim() == 0) extra = stretch_to(extra, {segments});
  general.denominator = columns_first(
      concat({extra, filled_with(call, with_extent(extra.shape(), 0, 1), data.dtype(), 1)}));

  const Array y = sparse_softmax({kernels::offsets_of_segments(call, targets, segments + 1)},
                                 columns_first(reordered(data, sources)), general, {});
  return reordered(y.ndim() == 1 ? y : reshape(matrix_transpose(y), data.shape()), places);
}

}  // namespace xp::detail

#include <algorithm>

#include "kernels/shared/index_tools.hpp"
#include "ops/saved_indices.hpp"
#include "sparse/softmax.hpp"

namespace xp::detail {
namespace {

const char* name_of(Segment kind) {
  constexpr const char* names[] = {"xp::segment_sum", "xp::segment_max", "xp::segment_mean",
                                   "xp::segment_softmax"};
  return names[static_cast<int>(kind)];
}

Array zeroed(const Call& call, const Shape& shape, DType dtype, Order order) {
  Array array = call.allocate(shape, dtype, order);
  kernels::fill(call, array, {});
  return array;
}

// Calls `work(y, data)` on a few columns at a time, so that its tables stay small.
template <class Work>
void by_columns(Indexer& ids, const Array& y, const Array& data, const Work& work) {
  constexpr int64_t table_elements = int64_t{2} << 20;
  if (y.ndim() < 2 || y.size() == 0) return work(y, data);
  const int64_t columns = y.shape()[1];
  const int64_t per_column = y.size() / y.shape()[0] / columns;
  const int64_t step =
      std::max<int64_t>(table_elements / per_column / std::max<int64_t>(ids.rule().extent, 1), 1);
  for (int64_t first = 0; first < columns; first += step) {
    const int64_t count = std::min(step, columns - first);
    work(narrow(y, 1, first, count), narrow(data, 1, first, count));
  }
}

void mean_into(const Call& call, Indexer& ids, const Array& y, const Array& data) {
  // In double, where a count is exact and a long sum does not stall.
  const Array counts = zeroed(call, {y.shape()[0]}, float64, Order::row_major);
  ids.scatter(Combine::sum, counts,
              stretch_to(number_operand(call, "a count", 1, float64), {data.shape()[0]}));
  by_columns(ids, y, data, [&](const Array& means, const Array& values) {
    const Array sums = zeroed(call, means.shape(), float64, order_of(y));
    ids.scatter(Combine::sum, sums, values);
    kernels::map(call, Function::divide_or_zero, sums, sums, spread_leading(counts, sums.shape()));
    kernels::copy(call, means, sums);
  });
}

// The (columns, rows) form that the CRS softmax takes, if the trailing axes are one axis in memory.
std::optional<Array> as_batches(const Array& array) {
  const Array row = first_slice(array);
  if (row.ndim() == 1)
    return restride(array, {row.size(), array.shape()[0]}, {row.strides()[0], array.strides()[0]});
  if (!is_dense(row)) return std::nullopt;
  return restride(array, {row.size(), array.shape()[0]}, {1, array.strides()[0]});
}

// y[k] = function(x[k], table[ids[k]]), in pieces whose gathered rows stay in the cache.
void map_with_segments(const Call& call, const Indexer& ids, Function function, const Array& y,
                       const Array& x, const Array& table) {
  const int64_t rows = y.shape()[0];
  const int64_t piece_elements =
      call.uses_device_kernels() ? int64_t{1} << 22 : int64_t{call.threads()} << 15;
  const int64_t piece = std::clamp<int64_t>(piece_elements / (y.size() / rows), 1, rows);
  const Array scratch = call.allocate(with_extent(y.shape(), 0, piece), y.dtype(), order_of(y));
  for (int64_t first = 0; first < rows; first += piece) {
    const int64_t count = std::min(piece, rows - first);
    const Array gathered = narrow(scratch, 0, 0, count);
    const Array index = along_axis(narrow(ids.indices(), 0, first, count), gathered.shape(), 0);
    kernels::gather(
        call,
        {.table = table, .index = index, .dense = gathered, .rule = ids.rule(), .verified = true});
    kernels::map(call, function, narrow(y, 0, first, count), narrow(x, 0, first, count), gathered);
  }
}

// Streaming the data a few times beats sorting it. Padding gathers a sum of 0, which gives 0.
void unsorted_softmax_into(const Call& call, Indexer& ids, const Array& y, const Array& data) {
  const Array table =
      call.allocate(with_extent(data.shape(), 0, ids.rule().extent), data.dtype(), order_of(data));
  kernels::fill(call, table, kernels::identity_element(Combine::maximum, data.dtype()));
  ids.scatter(Combine::maximum, table, data);
  map_with_segments(call, ids, Function::exp_of_difference, y, data, table);
  const Array sums = zeroed(call, table.shape(), float64, order_of(data));
  ids.scatter(Combine::sum, sums, y);
  kernels::copy(call, table, sums);
  map_with_segments(call, ids, Function::divide_or_zero, y, y, table);
}

void softmax_into(const Call& call, Indexer& ids, const Array& y, const Array& data) {
  ids.verify();
  if (y.size() == 0) return;
  const int64_t segments = ids.rule().extent;
  const std::optional<Array> logits = as_batches(data);
  const std::optional<Array> result = as_batches(y);
  if (ids.ascending() && logits && result) {
    const PlanState* plan = ids.plan();
    const Array offsets = plan != nullptr && plan->offsets
                              ? *plan->offsets
                              : kernels::offsets_of_segments(call, ids.indices(), segments);
    return kernels::softmax(call, {.offsets = offsets, .logits = *logits, .result = *result});
  }

  by_columns(ids, y, data, [&](const Array& weights, const Array& values) {
    unsorted_softmax_into(call, ids, weights, values);
  });
}

Rule segment_rule(Segment kind, Step& step, const SavedIndices& ids, int64_t segments,
                  const Array& data, const Array& y) {
  if (kind == Segment::max) return extreme_rule(step, ids, data, nullptr, y);
  if (kind == Segment::sum) return [ids](Pass& pass) { pass.add(0, ids.gather(pass.gradient())); };
  if (kind == Segment::softmax) {
    return [ids, segments, shares = step.save(y)](Pass& pass) {
      const Array& g = pass.gradient();
      pass.add(0, shares * (g - ids.gather(ids.sums(shares * g, segments))));
    };
  }
  return [ids, segments, rows = data.shape()[0]](Pass& pass) {
    const Array& g = pass.gradient();
    const Array one = filled_with(Call(backward_name, {{"a gradient", &g}}), {}, int64, 1);
    const Array counts = cast_to(ids.sums(stretch_to(one, {rows}), segments), g.dtype());
    pass.add(0, ids.gather(g / spread_leading(counts, g.shape())));
  };
}

void require_segments(const Call& call, Segment kind, const Array& data, const Array& ids,
                      int64_t num_segments) {
  require_axes(call, "data", data);
  if (kind == Segment::max) require_ordered(call, "data", data);
  if (kind == Segment::mean || kind == Segment::softmax) require_floats(call, "data", data);
  if (ids.shape() != Shape{data.shape()[0]}) {
    fail<ShapeError>(call.name(), "ids has shape ", ids.shape(), ", but data of shape ",
                     data.shape(), " needs one id for each row");
  }
  if (num_segments < 0)
    fail<ValueError>(call.name(), "num_segments = ", num_segments, " is negative");
}

}  // namespace

Array segment_softmax_with(const Array& data, const IndexOperand& given_ids, int64_t num_segments,
                           const SegmentSoftmaxOptions& options, Destination destination) {
  const IndexOptions indexing{options.indices, options.deterministic};
  if (!options.scale && !options.weights && !options.denominator)
    return segment(Segment::softmax, data, given_ids, num_segments, indexing, destination);
  const Call call(name_of(Segment::softmax), {{"data", &data}, {"ids", &given_ids.array}},
                  destination);
  require_segments(call, Segment::softmax, data, given_ids.array, num_segments);
  Indexer ids(call, "ids", given_ids, indexing, "the segments", 0, num_segments);
  ids.verify();
  return deliver(call, general_segment_softmax(call, data, ids, options), destination);
}

Array segment(Segment kind, const Array& given_data, const IndexOperand& given_ids,
              int64_t num_segments, const IndexOptions& options, Destination destination) {
  const Call call(name_of(kind), {{"data", &given_data}, {"ids", &given_ids.array}}, destination);
  require_segments(call, kind, given_data, given_ids.array, num_segments);
  Indexer ids(call, "ids", given_ids, options, "the segments", 0, num_segments);

  const Shape shape = kind == Segment::softmax ? given_data.shape()
                                               : with_extent(given_data.shape(), 0, num_segments);
  Step step(call.name(), {&given_data}, destination);
  Array y = call.result(step.destination(), shape, given_data.dtype(), order_of(given_data));
  if (may_overlap(given_data, y) || may_overlap(given_ids.array, y))
    ids.verify();  // before an input changes
  ids.keep_apart_from(y);
  if (kind == Segment::softmax) {
    softmax_into(call, ids, y, apart_from_or_same(call, given_data, y));
  } else if (kind == Segment::mean) {
    mean_into(call, ids, y, apart_from(call, given_data, y));
  } else {
    const Array data = apart_from(call, given_data, y);
    const Combine combine = kind == Segment::sum ? Combine::sum : Combine::maximum;
    kernels::fill(
        call, y,
        kind == Segment::sum ? ElementBytes{} : kernels::identity_element(combine, y.dtype()));
    ids.scatter(combine, y, data);
  }
  if (!step) return y;
  return step.result(y, segment_rule(kind, step, SavedIndices(step, given_ids, options),
                                     num_segments, given_data, y));
}

}  // namespace xp::detail

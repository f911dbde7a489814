#include "primitives/segments.hpp"

#include <algorithm>

#include "kernels/shared/index_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/scatters.hpp"

namespace xp::detail::primitives {
namespace {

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
  // This is done in double, where a count is exact and a long sum does not stall.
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

// Returns the (columns, rows) form that the CRS softmax takes, if the trailing axes are one axis in
// memory.
std::optional<Array> as_batches(const Array& array) {
  const Array row = first_slice(array);
  if (row.ndim() == 1)
    return restride(array, {row.size(), array.shape()[0]}, {row.strides()[0], array.strides()[0]});
  if (!is_dense(row)) return std::nullopt;
  return restride(array, {row.size(), array.shape()[0]}, {1, array.strides()[0]});
}

// Sets y[k] = function(x[k], table[ids[k]]), in pieces whose gathered rows stay in the cache.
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

}  // namespace

Attributes BySegment::attributes() const {
  constexpr const char* kinds[] = {"sum", "max", "mean", "softmax"};
  return indexing.appended_to(
      {{"kind", kinds[static_cast<int>(kind)]}, {"segments", Extent(segments)}});
}

ArrayType BySegment::infer(const char* call, Operands operands) const {
  const Array& data = operands[0];
  const Array& ids = operands[1];
  require_axes(call, "data", data);
  if (kind == Segment::max) require_ordered(call, "data", data);
  if (kind == Segment::mean || kind == Segment::softmax) require_floats(call, "data", data);
  if (ids.shape() != Shape{extent_of(data, 0)}) {
    fail<ShapeError>(call, "ids has shape ", ids.shape(), ", but data of shape ", data.shape(),
                     " needs one id for each row");
  }
  if (Extent(segments).is_negative())
    fail<ValueError>(call, "num_segments = ", segments, " is negative");
  require_integers(call, "ids", ids);
  return {data.dtype(),
          kind == Segment::softmax ? data.shape() : with_extent(data.shape(), 0, segments)};
}

Array BySegment::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& data = operands[0];
  Indexer ids(call, "ids", operands[1], indexing, "the segments", 0, segments);
  Array y = evaluation.result(order_of(data));
  ids.protect_from(y, {&data});
  if (kind == Segment::softmax) {
    softmax_into(call, ids, y, apart_from_or_same(call, data, y));
  } else if (kind == Segment::mean) {
    mean_into(call, ids, y, apart_from(call, data, y));
  } else {
    const Array rows = apart_from(call, data, y);
    const Combine combine = kind == Segment::sum ? Combine::sum : Combine::maximum;
    kernels::fill(
        call, y,
        kind == Segment::sum ? ElementBytes{} : kernels::identity_element(combine, y.dtype()));
    ids.scatter(combine, y, rows);
  }
  return y;
}

Saves BySegment::saves(OperandSet /*needs*/) const {
  return indexing.saving(1, {.operands = OperandSet().with(0, kind == Segment::max),
                             .result = kind == Segment::max || kind == Segment::softmax});
}

void BySegment::vjp(Pass& pass) const {
  if (kind == Segment::max) return share_among_extremes(pass, indexing, 0, 1, std::nullopt);
  const IndexOperand ids = indexing.operand(pass.operand(1));
  const auto gathered = [&](const Array& table) {
    return take(table, ids, 0, indexing.options, {});
  };
  const auto sums = [&](const Array& rows) {
    return segment(Segment::sum, rows, ids, segments, indexing.options, {});
  };
  const Array& g = pass.gradient();
  if (kind == Segment::sum) return pass.add(0, gathered(g));
  if (kind == Segment::softmax) {
    const Array shares = pass.result();
    return pass.add(0, shares * (g - gathered(sums(shares * g))));
  }
  Shape column = pass.shape(0);
  for (int axis = 1; axis < column.size(); ++axis) column = with_extent(column, axis, 1);
  const Array counts = sums(broadcast_to(filled_beside(g, {}, int64, 1), column));
  pass.add(0, gathered(ratio_or_zero(g, cast_to(counts, g.dtype()))));
}

}  // namespace xp::detail::primitives

#include "ops/indices.hpp"

namespace xp::detail {

Array take(const Array& x, const IndexOperand& indices, std::optional<int64_t> given_axis,
           const IndexOptions& options, Destination destination) {
  const Call call("xp::take", {{"x", &x}, {"indices", &indices.array}}, destination);
  if (!given_axis && x.ndim() != 1)
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), ", so an axis must be given");
  const int axis = resolve_axis(call.name(), "axis", given_axis.value_or(0), x.ndim());
  require_rank(call, "indices", indices.array, 1);
  Indexer indexer(call, "indices", indices, options, "x", axis, x.shape()[axis]);

  Array y = call.result(with_extent(x.shape(), axis, indices.array.size()), x.dtype(), order_of(x));
  if (may_overlap(x, y) || may_overlap(indices.array, y))
    indexer.verify();  // before an input changes
  indexer.keep_apart_from(y);
  indexer.gather(y, apart_from(call, x, y));
  return y;
}

Array take_along_axis(const Array& x, const Array& indices, int64_t given_axis,
                      const IndexOptions& options, Destination destination) {
  const Call call("xp::take_along_axis", {{"x", &x}, {"indices", &indices}}, destination);
  const int axis = resolve_axis(call.name(), "axis", given_axis, x.ndim());
  require_rank(call, "indices", indices, x.ndim());
  Indexer indexer(call, "indices", {indices}, options, "x", axis, x.shape()[axis]);

  Shape shape = indices.shape();
  for (int other = 0; other < x.ndim(); ++other) {
    if (other == axis || x.shape()[other] == 1) continue;
    if (shape[other] != 1 && shape[other] != x.shape()[other]) {
      fail<ShapeError>(call.name(), "x of shape ", x.shape(), " and indices of shape ",
                       indices.shape(), " do not broadcast along axis ", other);
    }
    shape[other] = x.shape()[other];
  }

  Array y = call.result(shape, x.dtype(), order_of(x));
  if (may_overlap(x, y) || may_overlap(indices, y)) indexer.verify();
  indexer.keep_apart_from(y);
  indexer.gather(y, stretch_to(apart_from(call, x, y), with_extent(shape, axis, x.shape()[axis])),
                 stretch_to(indexer.indices(), shape));
  return y;
}

}  // namespace xp::detail

#include "ops/saved_indices.hpp"

namespace xp::detail {
namespace {

// The axes along which `table` was broadcast join `axis`, so that one scatter sums over them too.
void add_along_axis(const Array& table, const Array& indices, const Array& values, int axis,
                    const IndexOptions& options) {
  Shape merged;
  Shape trailing;
  Shape kept;
  for (int other = 0; other < table.ndim(); ++other) {
    const bool joins = other == axis || table.shape()[other] == 1;
    joins ? merged.push_back(other) : kept.push_back(table.shape()[other]);
  }
  for (int k = 0; k < merged.size(); ++k) trailing.push_back(k - merged.size());
  const auto lines = [&](const Array& array) {
    return reshape(moveaxis(array, merged, trailing), joined(kept, {-1}));
  };
  const Array sums = lines(table);
  scatter_sum(sums, -1, lines(stretch_to(indices, values.shape())), lines(values), options,
              {.out = &sums});
}

}  // namespace

Array take(const Array& x, const IndexOperand& indices, std::optional<int64_t> given_axis,
           const IndexOptions& options, Destination destination) {
  const Call call("xp::take", {{"x", &x}, {"indices", &indices.array}}, destination);
  if (!given_axis && x.ndim() != 1)
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), ", so an axis must be given");
  const int axis = resolve_axis(call.name(), "axis", given_axis.value_or(0), x.ndim());
  require_rank(call, "indices", indices.array, 1);
  Indexer indexer(call, "indices", indices, options, "x", axis, x.shape()[axis]);

  Step step(call.name(), {&x}, destination);
  Array y = call.result(step.destination(), with_extent(x.shape(), axis, indices.array.size()),
                        x.dtype(), order_of(x));
  if (may_overlap(x, y) || may_overlap(indices.array, y))
    indexer.verify();  // before an input changes
  indexer.keep_apart_from(y);
  indexer.gather(y, apart_from(call, x, y));
  if (!step) return y;
  return step.result(y, [axis, saved = SavedIndices(step, indices, options)](Pass& pass) {
    pass.add_with(0, [&](const Array& total) { saved.add_to(total, pass.gradient(), axis); });
  });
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

  Step step(call.name(), {&x}, destination);
  Array y = call.result(step.destination(), shape, x.dtype(), order_of(x));
  if (may_overlap(x, y) || may_overlap(indices, y)) indexer.verify();
  indexer.keep_apart_from(y);
  indexer.gather(y, stretch_to(apart_from(call, x, y), with_extent(shape, axis, x.shape()[axis])),
                 stretch_to(indexer.indices(), shape));
  if (!step) return y;
  return step.result(y, [axis, options, saved = step.save(indices)](Pass& pass) {
    pass.add_with(0, [&](const Array& total) {
      add_along_axis(total, saved, pass.gradient(), axis, options);
    });
  });
}

}  // namespace xp::detail

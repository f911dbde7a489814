#include "primitives/gathers.hpp"

#include "primitives/composition.hpp"
#include "primitives/scatters.hpp"

namespace xp::detail::primitives {

ArrayType Gather::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const Array& indices = operands[1];
  require_rank(call, "indices", indices, 1);
  require_integers(call, "indices", indices);
  return {x.dtype(), with_extent(x.shape(), axis, extent_of(indices, 0))};
}

Array Gather::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  Indexer indexer(call, "indices", operands[1], indexing, "x", axis, x.shape()[axis]);
  Array y = evaluation.result(order_of(x));
  indexer.protect_from(y, {&x});
  indexer.gather(y, apart_from(call, x, y));
  return y;
}

void Gather::vjp(Pass& pass) const {
  pass.add_with(0, [&](const Array& total) {
    combine_at(Combine::sum, swapaxes(total, 0, axis), indexing.operand(pass.operand(1)),
               {swapaxes(pass.gradient(), 0, axis)}, indexing.options);
  });
}

ArrayType GatherAlong::infer(const char* call, Operands operands) const {
  const Array& x = operands[0];
  const Array& indices = operands[1];
  require_rank(call, "indices", indices, x.ndim());
  require_integers(call, "indices", indices);
  Shape shape = indices.shape();
  for (int other = 0; other < x.ndim(); ++other) {
    if (other == axis || extent_of(x, other) == 1) continue;
    if (extent_of(shape, other) != 1 && extent_of(shape, other) != extent_of(x, other)) {
      fail<ShapeError>(call, "x of shape ", x.shape(), " and indices of shape ", indices.shape(),
                       " do not broadcast along axis ", other);
    }
    shape = with_extent(shape, other, extent_of(x, other));
  }
  return {x.dtype(), shape};
}

Array GatherAlong::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  Indexer indexer(call, "indices", operands[1], indexing, "x", axis, x.shape()[axis]);
  Array y = evaluation.result(order_of(x));
  indexer.protect_from(y, {&x});
  const Shape of_table = with_extent(y.shape(), axis, x.shape()[axis]);
  indexer.gather(y, stretch_to(apart_from(call, x, y), of_table),
                 stretch_to(indexer.indices(), y.shape()));
  return y;
}

// The axes along which x was broadcast join `axis`, so that one scatter sums over them too.
void GatherAlong::vjp(Pass& pass) const {
  const Shape& shape = pass.shape(0);
  Shape merged;
  Shape trailing;
  Shape kept;
  for (int other = 0; other < shape.size(); ++other) {
    const bool joins = other == axis || extent_of(shape, other) == 1;
    joins ? merged.push_back(other) : kept.push_back(extent_of(shape, other));
  }
  for (int k = 0; k < merged.size(); ++k) trailing.push_back(k - merged.size());
  const auto lines = [&](const Array& array) {
    const Array moved = moveaxis(array, merged, trailing);
    const int64_t length =
        size_of(gradient_call, slice_axes(moved.shape(), kept.size(), moved.ndim()));
    return reshape(moved, joined(kept, {length}));
  };
  pass.add_with(0, [&](const Array& total) {
    const Array sums = lines(total);
    const Array indices = lines(broadcast_to(pass.operand(1), pass.gradient().shape()));
    const Array terms = lines(pass.gradient());
    const Call call(gradient_call, {{"a gradient", &terms}, {"the indices", &indices}});
    apply(call, ScatterAlong{kept.size(), indexing}, {&sums, &indices, &terms}, in_place_of(sums));
  });
}

}  // namespace xp::detail::primitives

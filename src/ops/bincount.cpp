#include <algorithm>

#include "ops/saved_indices.hpp"

namespace xp::detail {
namespace {

// Floats accumulate in double, so that a full bin does not stall.
DType accumulator_for(DType dtype) {
  if (dtype == float32) return float64;
  return dtype == complex64 ? complex128 : dtype;
}

}  // namespace

Array bincount(const IndexOperand& x, const Array* weights, const BincountOptions& options,
               Destination destination) {
  const Call call("xp::bincount", {{"x", &x.array}, {"weights", weights}}, destination);
  require_rank(call, "x", x.array, 1);
  require_integers(call, "x", x.array);
  const int64_t minlength = options.minlength;
  if (minlength < 0) fail<ValueError>(call.name(), "minlength = ", minlength, " is negative");
  if (weights != nullptr) {
    if (weights->dtype() == bool_)
      fail<TypeError>(call.name(), "weights must be numbers, but has dtype bool");
    if (weights->shape() != x.array.shape()) {
      fail<ShapeError>(call.name(), "weights has shape ", weights->shape(), ", but x has shape ",
                       x.array.shape());
    }
  }

  std::optional<IndexSummary> summary;
  int64_t length = minlength;
  if (destination.out != nullptr) {
    require_rank(call, "out", *destination.out, 1);
    length = destination.out->size();
    if (length < minlength)
      fail<ShapeError>(call.name(), "out has ", length,
                       " bins, fewer than minlength = ", minlength);
  } else {
    summary = x.plan != nullptr ? x.plan->summary : kernels::summarize(call, x.array);
    if (summary->highest == highest<int64_t>) {
      fail<ValueError>(
          call.name(),
          "x holds a value of 2^63 - 1 or more, and that many bins cannot be allocated");
    }
    length = std::max(minlength, summary->highest + 1);
  }
  Indexer indexer(call, "x", x, {options.indices, options.deterministic}, nullptr, 0, length);
  indexer.refuse_negatives();
  if (summary) indexer.verify(*summary);

  const DType dtype = weights != nullptr ? weights->dtype() : int64;
  Step step(call.name(), {weights}, destination);
  Array bins = call.result(step.destination(), {length}, dtype, Order::row_major);
  if (may_overlap(x.array, bins) || (weights != nullptr && may_overlap(*weights, bins)))
    indexer.verify();
  indexer.keep_apart_from(bins);
  const Array updates =
      weights != nullptr ? apart_from(call, *weights, bins)
                         : stretch_to(number_operand(call, "a count", 1, int64), x.array.shape());
  const Array sums =
      accumulator_for(dtype) == dtype ? bins : call.allocate({length}, accumulator_for(dtype));
  kernels::fill(call, sums, {});
  indexer.scatter(Combine::sum, sums, updates);
  kernels::copy(call, bins, sums);
  if (!step) return bins;
  return step.result(bins, [saved = SavedIndices(step, {x.array}, {Indices::skip_negative})](
                               Pass& pass) { pass.add(0, saved.gather(pass.gradient())); });
}

}  // namespace xp::detail

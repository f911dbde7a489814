// The gathers and scatters. Each is one primitive, which holds its checks.

#include "primitives/composition.hpp"
#include "primitives/gathers.hpp"
#include "primitives/scatters.hpp"
#include "primitives/subscripts.hpp"

namespace xp::detail {
namespace {

const char* name_of(Combine kind) {
  if (kind == Combine::sum) return "xp::add_at";
  return kind == Combine::maximum ? "xp::maximum_at" : "xp::minimum_at";
}

Array operand_of(const Call& call, const ValueOperand& values, DType dtype) {
  return values.scalar ? number_operand(call, "values", *values.scalar, dtype) : values.array;
}

}  // namespace

Array take(const Array& x, const IndexOperand& indices, std::optional<int64_t> given_axis,
           const IndexOptions& options, Destination destination) {
  const Call call("xp::take", {{"x", &x}, {"indices", &indices.array}}, destination);
  if (!given_axis && x.ndim() != 1)
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), ", so an axis must be given");
  const int axis = resolve_axis(call.name(), "axis", given_axis.value_or(0), x.ndim());
  return apply(call, primitives::Gather{axis, {indices, options}}, {&x, &indices.array},
               destination);
}

Array take_along_axis(const Array& x, const Array& indices, int64_t given_axis,
                      const IndexOptions& options, Destination destination) {
  const Call call("xp::take_along_axis", {{"x", &x}, {"indices", &indices}}, destination);
  const int axis = resolve_axis(call.name(), "axis", given_axis, x.ndim());
  return apply(call, primitives::GatherAlong{axis, options}, {&x, &indices}, destination);
}

void combine_at(Combine kind, const Array& x, const IndexOperand& indices,
                const ValueOperand& values, const IndexOptions& options) {
  const Call call(name_of(kind), {{"x", &x},
                                  {"indices", &indices.array},
                                  {"values", values.scalar ? nullptr : &values.array}});
  call.require_writable("x", x);
  const Array updates = operand_of(call, values, x.dtype());
  apply(call, primitives::Scatter{kind, {indices, options}}, {&x, &indices.array, &updates},
        in_place_of(x));
}

Array scatter_sum(const Array& input, int64_t dim, const Array& index, const Array& src,
                  const IndexOptions& options, Destination destination) {
  const Call call("xp::scatter_sum", {{"input", &input}, {"index", &index}, {"src", &src}},
                  destination);
  const int axis = resolve_axis(call.name(), "dim", dim, input.ndim());
  return apply(call, primitives::ScatterAlong{axis, options}, {&input, &index, &src}, destination);
}

Array bincount(const IndexOperand& x, const Array* weights, const BincountOptions& options,
               Destination destination) {
  const Call call("xp::bincount", {{"x", &x.array}, {"weights", weights}}, destination);
  std::optional<int64_t> bins;
  if (destination.out != nullptr) {
    require_rank(call, "out", *destination.out, 1);
    bins = extent_of(*destination.out, 0).code();
  }
  const Indexing indexing(x, {options.indices, options.deterministic});
  return apply(call, primitives::Bincount{options.minlength, bins, indexing}, {&x.array, weights},
               destination);
}

void setitem_at(const Array& x, const Array& mask, const ValueOperand& values) {
  const Call call(
      "xp::setitem_at",
      {{"x", &x}, {"mask", &mask}, {"values", values.scalar ? nullptr : &values.array}});
  call.require_writable("x", x);
  const Array updates = operand_of(call, values, x.dtype());
  apply(call, primitives::PutMasked{}, {&x, &mask, &updates}, in_place_of(x));
}

}  // namespace xp::detail

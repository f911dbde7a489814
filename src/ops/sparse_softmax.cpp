#include "ops/sparse_softmax.hpp"

#include <limits>

#include "ops/promoting.hpp"
#include "ops/sparse_rows.hpp"

namespace xp::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

void check_entries(const Call& call, const Rows& rows, const char* argument, const Array& input,
                   const SoftmaxOptions& options) {
  require_floats(call, argument, input);
  if (input.ndim() != 1 && input.ndim() != 2) {
    fail<ShapeError>(call.name(), argument,
                     " must have shape (nnz,) or (batch, nnz), but has shape ", input.shape());
  }
  if (rows.entries && *rows.entries != extent_of(input, -1)) {
    fail<ShapeError>(call.name(), argument, " has shape ", input.shape(), ", but the graph has ",
                     *rows.entries, " entries");
  }
  check_rows(call, rows.offsets, extent_of(input, -1).code(), or_null(options.row_order),
             options.check && (!rows.is_checked || options.row_order));
}

// Returns the scale in a shape that broadcasts to that of `x`.
Array scale_for(const Call& call, const Array& x, const ArrayOrScalar& given) {
  const Array scale =
      softmax_term(call, "scale", given, x.dtype(), {{}, slice_axes(x.shape(), 0, x.ndim() - 1)});
  return scale.ndim() == 1 ? scale(ellipsis, newaxis) : scale;
}

}  // namespace

Array scaled_logits(const Call& call, const Array& x, const ArrayOrScalar& given) {
  const Array scale = scale_for(call, x, given);
  if (given.array() == nullptr && !is_placeholder(scale) && given.scalar().as<double>() > 0)
    return x * scale;
  // A masked logit stays masked, and does not give the scale a gradient of 0 times infinity.
  const Array masked = x == -infinity;
  return where(masked, -infinity, where(masked, 0, x) * scale);
}

Array softmax_term(const Call& call, const char* argument, const ArrayOrScalar& given, DType dtype,
                   std::initializer_list<Shape> shapes) {
  if (const Array* array = given.array()) {
    const Call reaches(call.name(), {{argument, array}});
    if (reaches.space() != call.space() && !is_capturing() && array->size() > 0)
      fail<TypeError>(call.name(), argument, " is in ", array->space(),
                      " memory, unlike the other operands");
    require_ordered(call, argument, *array);
    if (std::ranges::count(shapes, array->shape()) == 0) {
      std::string allowed;
      for (const Shape& shape : shapes)
        allowed = join({allowed, allowed.empty() ? "" : " or ", shape});
      fail<ShapeError>(call.name(), argument, " has shape ", array->shape(),
                       ", but must have shape ", allowed);
    }
  }
  return as_array(call, argument, given, dtype);
}

Array sparse_softmax(const Rows& rows, const Array& logits, const SoftmaxOptions& options,
                     Destination destination) {
  const Array* row_order = or_null(options.row_order);
  const Call call("xp::sparse_softmax",
                  {{"logits", &logits}, {"row_offsets", &rows.offsets}, {"row_order", row_order}},
                  destination);
  check_entries(call, rows, "logits", logits, options);
  const DType dtype = logits.dtype();
  const int64_t count = row_count(rows.offsets);
  const Array x = options.scale ? scaled_logits(call, logits, *options.scale) : logits;
  std::optional<Array> weights;
  std::optional<Array> denominator;
  if (options.weights)
    weights =
        softmax_term(call, "weights", *options.weights, dtype, {{extent_of(x, -1)}, x.shape()});
  if (options.denominator)
    denominator = softmax_term(call, "denominator", *options.denominator, dtype,
                               {{}, {count}, with_extent(x.shape(), x.ndim() - 1, count)});
  return apply(call, primitives::RowSoftmax{options.masked_rows_to_zero},
               {&rows.offsets, &x, or_null(weights), or_null(denominator), row_order}, destination);
}

Array sparse_softmax_backward(const Rows& rows, const Array& y, const Array& dy,
                              const SoftmaxOptions& options, Destination destination) {
  const Array* row_order = or_null(options.row_order);
  const Call call(
      "xp::sparse_softmax_backward",
      {{"y", &y}, {"dy", &dy}, {"row_offsets", &rows.offsets}, {"row_order", row_order}},
      destination);
  check_entries(call, rows, "y", y, options);
  // A scale would broadcast with `dy`, and so hide a wrong shape.
  primitives::RowSoftmaxSlope::infer(call.name(), {&rows.offsets, &y, &dy});
  const Array scaled = options.scale ? dy * scale_for(call, dy, *options.scale) : dy;
  return apply(call, primitives::RowSoftmaxSlope{}, {&rows.offsets, &y, &scaled, row_order},
               destination);
}

}  // namespace xp::detail

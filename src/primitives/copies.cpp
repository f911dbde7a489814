#include "primitives/copies.hpp"

#include <algorithm>
#include <vector>

#include "primitives/composition.hpp"

namespace xp::detail::primitives {

ArrayType Convert::infer(const char* call, Operands operands) const {
  require_casts(call, operands[0].dtype(), dtype);
  return {dtype, operands[0].shape()};
}

Array Convert::evaluate(Evaluation& evaluation, Operands operands) const {
  Array y = evaluation.result(order.value_or(order_of(operands[0])));
  copy_across(evaluation.call(), y, operands[0]);
  return y;
}

ArrayType Assign::infer(const char* call, Operands operands) {
  const Array& x = operands[0];
  if (operands[1].shape() != x.shape())
    fail<ShapeError>(call, "values has shape ", operands[1].shape(), ", but x has ", x.shape());
  return {x.dtype(), x.shape()};
}

Array Assign::evaluate(Evaluation& evaluation, Operands operands) {
  Array y = evaluation.result(order_of(operands[0]));
  copy_across(evaluation.call(), y, operands[1]);
  return y;
}

ArrayType Concatenate::infer(const char* call, Operands operands) const {
  const Shape& first = operands[0].shape();
  Promotion promotion;
  Extent length = 0;
  for (int k = 0; k < operands.size(); ++k) {
    const Shape& shape = operands[k].shape();
    if (shape.size() != first.size() ||
        with_extent(shape, axis, 0) != with_extent(first, axis, 0)) {
      fail<ShapeError>(call, "array ", k, " has shape ", shape,
                       ", but must match array 0, of shape ", first, ", on every axis but ", axis);
    }
    if (length.code() > 0 && extent_of(shape, axis).code() > highest<int64_t> - length.code())
      fail<ValueError>(call, "the extent of the result overflows");
    length = length + extent_of(shape, axis);
    promotion.include(operands[k]);
  }
  return {promotion.dtype(), with_extent(first, axis, length.code())};
}

Array Concatenate::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  Array y = evaluation.result(order_of(operands[0]));
  const int64_t rows = y.size() > 0 ? size_of(call.name(), slice_axes(y.shape(), 0, axis)) : 0;
  const auto dense = [](const Array* array) { return is_dense(*array); };
  if (!call.uses_device_kernels() && rows >= 4 * call.threads() && is_dense(y) &&
      std::ranges::all_of(operands, dense)) {
    std::vector<Array> parts;
    for (const Array* part : operands) parts.push_back(*part);
    kernels::host::concatenate_rows(call, y, parts, rows);
    return y;
  }
  int64_t begin = 0;
  for (const Array* part : operands) {
    kernels::copy(call, narrow(y, axis, begin, part->shape()[axis]), *part);
    begin += part->shape()[axis];
  }
  return y;
}

void Concatenate::vjp(Pass& pass) const {
  Extent begin = 0;
  for (int k = 0; k < pass.operand_count(); ++k) {
    const Extent end = begin + extent_of(pass.shape(k), axis);
    if (pass.needs(k)) {
      // A slice clamps its bounds, so its formula may differ from the operand's at equal values.
      const Array part = slice_along(pass.gradient(), axis, slice(begin, end));
      pass.add(k, part.shape() == pass.shape(k) ? part : reshape(part, pass.shape(k)));
    }
    begin = end;
  }
}

Array result_holding(Evaluation& evaluation, const Array& x) {
  Array y = evaluation.result(order_of(x));
  if (!same_elements(x, y))
    kernels::copy(evaluation.call(), y, apart_from(evaluation.call(), x, y));
  return y;
}

}  // namespace xp::detail::primitives

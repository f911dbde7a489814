#include "ops/composition.hpp"

namespace xp::detail {

void setitem_at(const Array& x, const Array& given_mask, const ValueOperand& values) {
  const Call call(
      "xp::setitem_at",
      {{"x", &x}, {"mask", &given_mask}, {"values", values.scalar ? nullptr : &values.array}});
  call.require_writable("x", x);
  if (given_mask.dtype() != bool_)
    fail<TypeError>(call.name(), "mask must hold bool, but has dtype ", given_mask.dtype());
  if (given_mask.ndim() > x.ndim() ||
      slice_axes(x.shape(), 0, given_mask.ndim()) != given_mask.shape()) {
    fail<ShapeError>(call.name(), "mask of shape ", given_mask.shape(),
                     " does not match the leading axes of x, of shape ", x.shape());
  }
  if (!values.scalar) require_widens(call, "values", values.array, "x", x);
  if (is_tracked(&x) || (!values.scalar && is_tracked(&values.array))) {
    return assign_chosen(
        call, x,
        values.scalar ? number_operand(call, "values", *values.scalar, x.dtype()) : values.array,
        [&](const Array& places, const Array& numbers) {
          setitem_at(places, given_mask, {numbers});
        });
  }
  const Shape row = slice_axes(x.shape(), given_mask.ndim(), x.ndim());
  const Array mask = apart_from(call, given_mask, x);
  if (values.scalar) {
    return kernels::assign_row(
        call, x, mask, stretch_to(number_operand(call, "values", *values.scalar, x.dtype()), row));
  }

  const Array& given = values.array;

  const bool is_one_row = given.ndim() == 0 || given.shape() == row;
  if (!is_one_row && slice_axes(given.shape(), 1, given.ndim()) != row) {
    fail<ShapeError>(call.name(), "values has shape ", given.shape(),
                     ", but must be a scalar, one row of shape ", row,
                     " or one such row for each true entry");
  }
  const Array rows =
      given.dtype() == x.dtype() ? apart_from(call, given, x) : copy_of(call, given, x.dtype());
  if (is_one_row) return kernels::assign_row(call, x, mask, stretch_to(rows, row));
  if (rows.shape()[0] == 1) return kernels::assign_row(call, x, mask, first_slice(rows));
  const int64_t selected = kernels::assign_rows(call, x, mask, rows);
  if (selected != rows.shape()[0]) {
    fail<ShapeError>(call.name(), "mask has ", selected, " true entries, but values of shape ",
                     given.shape(), " has ", rows.shape()[0], " rows");
  }
}

}  // namespace xp::detail

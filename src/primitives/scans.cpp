#include "primitives/scans.hpp"

#include "core/loop.hpp"
#include "kernels/shared/line_tools.hpp"
#include "primitives/composition.hpp"

namespace xp::detail::primitives {
namespace {

// Lines are cut into blocks only for parallelism or for the cache, and by their shape alone.
int64_t scan_block(const Call& call, const Array& x, int axis) {
  const int64_t length = x.shape()[axis];
  const int64_t lines = x.size() / length;
  const bool along_fastest = BlockLoop(x, x, axis).is_fastest;
  const bool whole =
      call.uses_device_kernels() ? !along_fastest && lines >= 8192 : along_fastest && lines >= 64;
  if (whole) return length;
  // Each of a device's threads reads a block of neighbours, so only short blocks coalesce. They
  // take more passes, which pays in a large array.
  if (call.uses_device_kernels() && along_fastest && x.size() >= int64_t{1} << 20) return 4;
  return std::min(kernels::reduction_block(call, x, axis), along_fastest ? length : 64);
}

void scan_into(const Call& call, Function function, const Array& y, const Array& x, int axis) {
  const int64_t block = scan_block(call, x, axis);
  const int64_t blocks = ceil_div(x.shape()[axis], block);
  if (blocks == 1) return kernels::scan_blocks(call, function, y, x, axis, block, nullptr);
  const Array carries = call.allocate(with_extent(x.shape(), axis, blocks), x.dtype(), order_of(x));
  kernels::reduce(call, {function, carries, x, axis, block, true});
  scan_into(call, function, carries, carries, axis);
  kernels::scan_blocks(call, function, y, x, axis, block, &carries);
}

Array sum_from_each(const Array& x, int axis) {
  return flip(cumulative_sum(flip(x, {axis}), {axis}), {axis});
}

// A line's first zero has the gradient of the products without it, and what follows has none.
// The masks make this fast formula wrong to differentiate at a zero.
Array product_gradient(const Array& g, const Array& x, int axis) {
  const Array zeros = cumulative_sum(x == 0, {axis});
  const Array first_zero = logical_and(x == 0, zeros == 1);
  const Array terms = g * cumulative_prod(where(first_zero, 1, x), {axis});
  return where(zeros == 0, sum_from_each(where(zeros == 0, terms, 0), axis) / x,
               where(first_zero, sum_from_each(terms, axis), 0));
}

// Moves every entry one place along the axis, and puts 0 first.
Array shifted(const Array& x, int axis) {
  const Array first = filled_beside(x, with_extent(x.shape(), axis, 1), x.dtype(), 0);
  return slice_along(concat({first, x}, {axis}), axis, slice(-1));
}

// Returns s, where s[i] = g[i] + a[i + 1] s[i + 1].
Array backward_recurrence(const Array& a, const Array& g, int axis) {
  const Call call(gradient_call, {{"a gradient", &g}, {"a saved value", &a}});
  const Array factors = shifted(flip(cast_to(a, g.dtype()), {axis}), axis);
  const Array terms = flip(g, {axis});
  return flip(apply(call, Recurrence{axis}, {&factors, &terms}), {axis});
}

}  // namespace

Array products_before(const Array& x, int axis) {
  return slice_along(cumulative_prod(x, {.axis = axis, .include_initial = true}), axis, slice(-1));
}

ArrayType Scan::infer(const char* /*call*/, Operands operands) const {
  const Shape& shape = operands[0].shape();
  return {dtype, with_extent(shape, axis, extent_of(shape, axis) + (includes_initial ? 1 : 0))};
}

Array Scan::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  const int64_t initial = includes_initial ? 1 : 0;
  Array y = evaluation.result(order_of(x));
  kernels::fill(call, narrow(y, axis, 0, initial),
                ScalarAccess::element(function == Function::multiply, name, "the start", dtype));
  if (x.size() == 0) return y;
  const Array rest = narrow(y, axis, initial, x.shape()[axis]);
  if (x.dtype() != dtype) kernels::copy(call, rest, x);
  scan_into(call, function, rest, x.dtype() == dtype ? x : rest, axis);
  return y;
}

Saves Scan::saves(OperandSet /*needs*/) const {
  return {.operands = OperandSet().with(0, function == Function::multiply)};
}

void Scan::vjp(Pass& pass) const {
  const Array g = slice_along(pass.gradient(), axis, slice(includes_initial ? 1 : 0, {}));
  if (function == Function::add) return pass.add(0, sum_from_each(g, axis));
  const Array x = pass.operand(0);
  pass.add(0, is_tracked(&x) ? products_before(x, axis) * backward_recurrence(x, g, axis)
                             : product_gradient(g, x, axis));
}

ArrayType Recurrence::infer(const char* call, Operands operands) {
  const Array& a = operands[0];
  const Array& b = operands[1];
  if (a.shape() != b.shape())
    fail<ShapeError>(call, "the shapes ", a.shape(), " and ", b.shape(), " differ");
  return {promote(a.dtype(), b.dtype()), b.shape()};
}

// After the round with a given reach, each entry has the terms of twice as many entries before it,
// and `factors` has the product that carries a term over that distance.
Array Recurrence::evaluate(Evaluation& evaluation, Operands operands) const {
  Array r = dense_copy(operands[1], evaluation.type().dtype);
  const Array factors = dense_copy(operands[0], r.dtype());
  const int64_t length = r.shape()[axis];
  for (int64_t reach = 1; reach < length; reach *= 2) {
    const Array later = narrow(r, axis, reach, length - reach);
    const Array carriers = narrow(factors, axis, reach, length - reach);
    later += carriers * narrow(r, axis, 0, length - reach);
    carriers *= narrow(factors, axis, 0, length - reach);
  }
  return r;
}

void Recurrence::vjp(Pass& pass) const {
  Array of_terms = backward_recurrence(pass.operand(0), pass.gradient(), axis);
  if (pass.needs(0)) pass.add(0, of_terms * shifted(pass.result(), axis));
  pass.add(1, std::move(of_terms));
}

}  // namespace xp::detail::primitives

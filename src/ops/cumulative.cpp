#include "core/loop.hpp"
#include "kernels/shared/line_tools.hpp"
#include "ops/composition.hpp"

namespace xp {
namespace detail {
namespace {

// Lines are cut into blocks only for parallelism or for the cache, and by their shape alone.
int64_t scan_block(const Call& call, const Array& x, int axis) {
  const int64_t length = x.shape()[axis];
  const int64_t lines = x.size() / length;
  const bool along_fastest = BlockLoop(x, x, axis).is_fastest;
  const bool whole =
      call.uses_device_kernels() ? !along_fastest && lines >= 8192 : along_fastest && lines >= 64;
  if (whole) return length;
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
Array product_gradient(const Array& g, const Array& x, int axis) {
  const Array zeros = cumulative_sum(x == 0, {axis});
  const Array first_zero = logical_and(x == 0, zeros == 1);
  const Array terms = g * cumulative_prod(where(first_zero, 1, x), {axis});
  return where(zeros == 0, sum_from_each(where(zeros == 0, terms, 0), axis) / x,
               where(first_zero, sum_from_each(terms, axis), 0));
}

Array cumulative(const char* name, Function function, const Array& x,
                 const CumulativeOptions& options) {
  const Call call(name, {{"x", &x}});
  require_axes(call, "x", x);
  if (!options.axis && x.ndim() != 1)
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), ", so an axis must be given");
  const int axis = resolve_axis(call.name(), "axis", options.axis.value_or(0), x.ndim());
  const DType dtype = summed_dtype(call, x, options.dtype);
  const int64_t length = x.shape()[axis];
  const int64_t initial = options.include_initial ? 1 : 0;
  Array y = call.allocate(with_extent(x.shape(), axis, length + initial), dtype, order_of(x));
  kernels::fill(call, narrow(y, axis, 0, initial),
                ScalarAccess::element(function == Function::multiply, name, "the start", dtype));
  if (x.size() > 0) {
    const Array rest = narrow(y, axis, initial, length);
    if (x.dtype() != dtype) kernels::copy(call, rest, x);
    scan_into(call, function, rest, x.dtype() == dtype ? x : rest, axis);
  }
  Step step(name, {&x});
  if (!step) return y;
  const bool sums = function == Function::add;
  return step.result(y, [=, input = sums ? Array() : step.save(x)](Pass& pass) {
    const Array g = narrow(pass.gradient(), axis, initial, length);
    pass.add(0, sums ? sum_from_each(g, axis) : product_gradient(g, input, axis));
  });
}

}  // namespace
}  // namespace detail

using namespace detail;

Array cumulative_sum(const Array& x, const CumulativeOptions& options) {
  return cumulative("xp::cumulative_sum", Function::add, x, options);
}

Array cumulative_prod(const Array& x, const CumulativeOptions& options) {
  return cumulative("xp::cumulative_prod", Function::multiply, x, options);
}

Array diff(const Array& x, const DiffOptions& options) {
  const Call call("xp::diff", {{"x", &x}});
  const int axis = resolve_axis(call.name(), "axis", options.axis, x.ndim());
  if (options.n < 0) fail<ValueError>(call.name(), "n = ", int64_t{options.n}, " is negative");
  std::vector<Array> parts;
  if (options.prepend) parts.push_back(*options.prepend);
  parts.push_back(x);
  if (options.append) parts.push_back(*options.append);
  Array y = parts.size() > 1 || options.n == 0 ? concat(parts, {axis}) : x;
  if (options.n >= y.shape()[axis] || y.size() == 0) {
    return dense_copy(narrow(y, axis, 0, std::max<int64_t>(y.shape()[axis] - options.n, 0)),
                      y.dtype());
  }
  for (int64_t pass = 0; pass < options.n; ++pass) {
    const Array later = narrow(y, axis, 1, y.shape()[axis] - 1);
    const Array earlier = narrow(y, axis, 0, y.shape()[axis] - 1);
    y = is_bool(y.dtype()) ? later != earlier : later - earlier;
  }
  return y;
}

}  // namespace xp

#include "ops/reductions.hpp"
#include "primitives/scans.hpp"

namespace xp {
namespace detail {
namespace {

Array cumulative(const char* name, Function function, const Array& x,
                 const CumulativeOptions& options) {
  const Call call(name, {{"x", &x}});
  require_axes(call, "x", x);
  if (!options.axis && x.ndim() != 1)
    fail<ShapeError>(call.name(), "x has shape ", x.shape(), ", so an axis must be given");
  const int axis = resolve_axis(call.name(), "axis", options.axis.value_or(0), x.ndim());
  const DType dtype = summed_dtype(call, x, options.dtype);
  return apply(call, primitives::Scan{function, axis, dtype, options.include_initial}, {&x});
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
  if (fixed_size(call.name(), options.n) < 0)
    fail<ValueError>(call.name(), "n = ", int64_t{options.n}, " is negative");
  std::vector<Array> parts;
  if (options.prepend) parts.push_back(*options.prepend);
  parts.push_back(x);
  if (options.append) parts.push_back(*options.append);
  Array y = parts.size() > 1 || options.n == 0 ? concat(parts, {axis}) : x;
  if ((Extent(options.n) - extent_of(y, axis)).is_never_negative() || is_empty(y.shape())) {
    return dense_copy(slice_along(y, axis, slice(options.n, {})), y.dtype());
  }
  for (int64_t pass = 0; pass < options.n; ++pass) {
    const Array later = slice_along(y, axis, slice(1, {}));
    const Array earlier = slice_along(y, axis, slice(-1));
    y = is_bool(y.dtype()) ? later != earlier : later - earlier;
  }
  return y;
}

}  // namespace xp

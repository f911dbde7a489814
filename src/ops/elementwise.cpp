#include "ops/operands.hpp"

namespace xp::detail {

Array sigmoid(const Array& x, Destination destination) {
  const Call call("xp::sigmoid", {{"x", &x}}, destination);
  require_floats(call, "x", x);
  Array y = call.result(x.shape(), x.dtype(), order_of(x));
  const Array input = apart_from_or_same(call, x, y);
  kernels::map(call, Function::sigmoid, y, input, input);
  return y;
}

}  // namespace xp::detail

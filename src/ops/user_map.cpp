// The part of xp::map that does not depend on the user's functor: its checks, result and loop.

#include <algorithm>

#include "core/capture.hpp"
#include "core/loop.hpp"
#include "kernels/shared/tasks.hpp"
#include "primitives/operands.hpp"
#include "xp/detail/map_plan.hpp"

namespace xp::detail {

Array run_map(std::span<const Array> inputs, DType dtype, Destination destination,
              void (*launch)(const void* functor, const MapPlan& plan), const void* functor) {
  Argument arguments[max_map_inputs];
  for (std::size_t k = 0; k < inputs.size(); ++k) arguments[k] = {"an operand", &inputs[k]};
  const Call call("xp::map", std::span(arguments, inputs.size()), destination);
  if (is_capturing()) {
    fail<StateError>(call.name(),
                     "it cannot be captured, since a program holds no code; write the function "
                     "in xp's calls");
  }
  Shape shape;
  for (const Array& input : inputs) shape = broadcast_pair(call.name(), shape, input.shape());
  Array operands[max_map_inputs + 1] = {call.result(shape, dtype)};
  const Array& y = operands[0];
  if (y.size() == 0) return y;

  const Array* addresses[max_map_inputs + 1] = {&y};
  for (std::size_t k = 1; k <= inputs.size(); ++k) {
    operands[k] = apart_from_or_same(call, stretch_to(inputs[k - 1], shape), y);
    addresses[k] = &operands[k];
  }
  const auto loop = BasicLoop<max_map_inputs + 1>::planned({addresses, inputs.size() + 1});
  MapPlan plan{call.instance(),
               call.uses_device_kernels(),
               kernels::task_count(call, y.size()),
               y.size(),
               std::max(loop.rank, 1),
               {1},
               {},
               {}};
  std::ranges::transform(operands, plan.data, &Array::data);
  for (int axis = 0; axis < loop.rank; ++axis) {
    const auto& from_inside = loop.axes[loop.rank - 1 - axis];
    plan.extents[axis] = from_inside.extent;
    std::ranges::copy(from_inside.stride.of, plan.strides[axis]);
  }
  launch(functor, plan);
  return y;
}

}  // namespace xp::detail

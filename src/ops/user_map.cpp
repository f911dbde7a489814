#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "kernels/shared/tasks.hpp"
#include "primitives/composition.hpp"
#include "xp/detail/map_plan.hpp"

namespace xp::detail {

Array run_map(std::span<const Array> inputs, DType dtype, Destination destination,
              void (*launch)(const void* functor, const MapPlan& plan), const void* functor) {
  const std::size_t count = inputs.size() + 1;
  Argument arguments[max_map_inputs];
  for (std::size_t k = 0; k < inputs.size(); ++k) arguments[k] = {"an operand", &inputs[k]};
  const Call call("xp::map", std::span(arguments, inputs.size()), destination);
  Shape shape;
  for (const Array& input : inputs) shape = broadcast_pair(call.name(), shape, input.shape());
  Array operands[max_map_inputs + 1] = {call.result(shape, dtype)};
  const Array& y = operands[0];
  if (y.size() == 0) return y;

  MapPlan plan{call.instance(),
               call.uses_device_kernels(),
               kernels::task_count(call, y.size()),
               y.size(),
               0,
               {1},
               {},
               {}};
  for (std::size_t k = 0; k < count; ++k) {
    if (k > 0) operands[k] = apart_from_or_same(call, stretch_to(inputs[k - 1], shape), y);
    plan.data[k] = operands[k].data();
  }
  int order[max_rank];
  std::iota(order, order + y.ndim(), 0);
  // GCC 12 sees a read past the array in the branch of std::sort that takes more than 16 elements.
  std::ranges::partial_sort(order, order + y.ndim(), order + y.ndim(), {},
                            [&](int axis) { return std::pair(std::abs(y.strides()[axis]), axis); });
  for (const int axis : std::span(order, y.ndim())) {
    if (shape[axis] == 1) continue;
    bool continues = plan.rank > 0;
    for (std::size_t k = 0; k < count && continues; ++k)
      continues = operands[k].strides()[axis] ==
                  plan.strides[plan.rank - 1][k] * plan.extents[plan.rank - 1];
    if (continues) {
      plan.extents[plan.rank - 1] *= shape[axis];
      continue;
    }
    for (std::size_t k = 0; k < count; ++k)
      plan.strides[plan.rank][k] = operands[k].strides()[axis];
    plan.extents[plan.rank++] = shape[axis];
  }
  plan.rank = std::max(plan.rank, 1);
  launch(functor, plan);
  return y;
}

}  // namespace xp::detail

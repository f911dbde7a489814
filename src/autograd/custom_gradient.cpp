#include "xp/custom_gradient.hpp"

#include <algorithm>

#include "autograd/step.hpp"
#include "ops/composition.hpp"

namespace xp::detail {
namespace {

constexpr const char* custom_name = "xp::custom_gradient";

void run_adjoint(Pass& pass, const CustomFunction& function, const std::vector<Shape>& shapes,
                 std::vector<Array> arguments) {
  // The user's kernel gets dense rows, and may work in them.
  Array gradient = pass.take_gradient();
  if (!is_expendable(gradient) || !is_dense(gradient))
    gradient = dense_copy(gradient, gradient.dtype());
  arguments.insert(arguments.begin(), std::move(gradient));
  std::vector<Array> gradients = function.adjoint(arguments);
  arguments.clear();
  if (gradients.size() != shapes.size()) {
    fail<ValueError>(custom_name, "the adjoint returned ", gradients.size(), " gradients for ",
                     shapes.size(), " inputs");
  }
  for (int k = 0; k < std::ssize(shapes); ++k) {
    if (!pass.needs(k)) continue;
    const Call call(custom_name, {{"a gradient", &gradients[k]}});
    require_floats(call, "a gradient", gradients[k]);
    if (gradients[k].shape() != shapes[k]) {
      fail<ShapeError>(custom_name, "the adjoint returned shape ", gradients[k].shape(),
                       " for input ", k, ", which has shape ", shapes[k]);
    }
    // The adjoint may return a buffer that it fills again on its next call.
    pass.add(k, is_expendable(gradients[k]) ? std::move(gradients[k])
                                            : copy_of(call, gradients[k], gradients[k].dtype()));
  }
}

}  // namespace

Array apply_custom(const CustomFunction& function, const std::vector<Array>& inputs) {
  require_initialized(custom_name);
  std::vector<Array> detached = inputs;
  for (Array& input : detached) input = input.detach();
  std::forward_list<Watch> watches;
  for (const Array& input : inputs) {
    if (is_tracked(&input)) watches.emplace_front(region_of(input));
  }
  Array y = function.forward(detached);
  for (const Watch& watch : watches) {
    if (watch.writer() != nullptr)
      fail<StateError>(custom_name, "the forward function changed a tracked input, with ",
                       watch.writer(), "; work on xp::tensor of it");
  }
  if (is_tracked(&y)) {
    fail<StateError>(custom_name,
                     "the forward function used a tracked array that is not one of its inputs, "
                     "whose gradient would be lost");
  }

  const std::vector<const Array*> operands = addresses_of(inputs);
  Step step(custom_name, operands);
  if (!step) return y;
  // The result must not be an input, or a buffer that the next call fills again.
  const auto& storage = ArrayAccess::storage(y);
  const auto overlaps = [&](const Array& input) { return may_overlap(input, y); };
  if (storage.use_count() != 1 || ArrayAccess::storage(unaliased(y)) != storage ||
      !storage->own_region() || overlaps_itself(y) || std::ranges::any_of(inputs, overlaps))
    y = dense_copy(y, y.dtype());

  std::vector<Shape> shapes;
  std::vector<Array> saved;
  for (const Array& input : inputs) {
    shapes.push_back(input.shape());
    if (function.saves != CustomFunction::Saves::nothing) saved.push_back(step.save(input));
  }
  if (function.saves == CustomFunction::Saves::inputs_and_result) saved.push_back(step.save(y));
  return step.result(y, [own = CustomFunction{{}, function.adjoint}, shapes, saved](Pass& pass) {
    run_adjoint(pass, own, shapes, saved);
  });
}

}  // namespace xp::detail

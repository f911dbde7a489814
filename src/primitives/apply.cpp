#include "primitives/apply.hpp"

#include "autograd/recorder.hpp"
#include "primitives/composition.hpp"
#include "xp/tape.hpp"

namespace xp::detail {
namespace {

// A kernel may be composed of other primitives, and those must not be recorded as well.
Array evaluate_unrecorded(const Primitive& primitive, Evaluation& evaluation, Operands operands) {
  const NoGrad untracked;
  return primitive.evaluate(evaluation, operands);
}

// A view that shares memory is a window on its operand's base, and needs no node.
Array apply_view(const Primitive& view, Evaluation& evaluation, Operands operands) {
  Array y = evaluate_unrecorded(view, evaluation, operands);
  if (ArrayAccess::storage(y) != ArrayAccess::storage(operands[0]))
    return adopt_result(evaluation.name(), view, operands, y);
  return finished_view(std::move(y));
}

}  // namespace

Array adopt_result(const char* name, const Primitive& primitive, Operands operands,
                   const Array& y) {
  if (!is_inexact(y.dtype()) || std::ranges::none_of(operands, is_tracked)) return y;
  return Recorder(name, primitive.clone(), operands).result(y);
}

Array apply_erased(Caller caller, const Primitive& primitive, Operands operands, Placing placing) {
  if (Capture* capture = Capture::current())
    return capture->apply(caller, primitive, operands, placing);
  const ArrayType type = primitive.infer(caller.name, operands);
  const Traits traits = primitive.traits();
  Evaluation plain(caller, type, placing);
  if (traits.is_view) return apply_view(primitive, plain, operands);
  if (placing.destination.out != nullptr) rejoin(*placing.destination.out);
  if (std::ranges::none_of(operands, is_tracked)) return primitive.evaluate(plain, operands);
  if (!is_inexact(type.dtype)) return evaluate_unrecorded(primitive, plain, operands);
  const Destination destination = placing.destination;
  if (primitive.is_fused() && !primitive.has_gradient())
    return deliver(*caller.call, primitive.composed(operands), destination);

  Recorder recorder(caller.name, primitive.clone(), operands, destination);
  if (placing.is_in_place && traits.update != Update::none) {
    evaluate_unrecorded(primitive, plain, operands);
    recorder.updated(operands[0], traits.update);
    return operands[0];
  }

  // The result goes to new memory first, so that a later write to `out` cannot spoil what is saved.
  Evaluation apart(caller, type, {}, recorder.needs());
  Array y = evaluate_unrecorded(primitive, apart, operands);
  y = recorder.result(y, apart.kept());
  if (destination.out == nullptr && destination.factory == nullptr) return y;
  Array out = [&] {
    const NoGrad only_checks;
    return plain.result(y.shape());
  }();
  assign(*caller.call, out, y);
  return out;
}

}  // namespace xp::detail

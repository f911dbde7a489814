#include <memory>

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::detail::CustomFunction;

// A Python function that xp may call, and drop, without the GIL.
class Callback {
 public:
  explicit Callback(nb::callable function)
      : function_(function.release().ptr(), [](PyObject* held) {
          release_with_gil([](void* object) { Py_DECREF(object); }, held);
        }) {}

  std::vector<Array> operator()(const std::vector<Array>& arguments) const {
    const WithGil gil;
    const nb::object result = call_python(function_.get(), as_tuple(arguments));
    const bool several = nb::isinstance<nb::tuple>(result) || nb::isinstance<nb::list>(result);
    std::vector<Array> arrays;
    for (const nb::handle each : several ? nb::tuple(result) : nb::make_tuple(result)) {
      if (each.is_none()) {
        throw xp::TypeError(
            "xp::custom_gradient: a function returned None in place of an array; an input that "
            "has no gradient takes zeros");
      }
      arrays.push_back(to_array(each));
    }
    return arrays;
  }

 private:
  std::shared_ptr<PyObject> function_;
};

Array apply_custom(nb::callable forward, nb::callable adjoint, int saves, bool differentiable,
                   const std::vector<Array>& inputs) {
  const CustomFunction function{
      [call = Callback(std::move(forward))](const std::vector<Array>& arrays) {
        const std::vector<Array> results = call(arrays);
        if (results.size() != 1)
          throw xp::ValueError("xp::custom_gradient: the forward function must return one array");
        return results[0];
      },
      Callback(std::move(adjoint)), static_cast<CustomFunction::Saves>(saves), differentiable};
  return run_in_xp([&] { return xp::detail::apply_custom(function, inputs); });
}

std::vector<std::unique_ptr<xp::detail::RecordingSwitch>>& recording_switches() {
  thread_local std::vector<std::unique_ptr<xp::detail::RecordingSwitch>> switches;
  return switches;
}

}  // namespace

void bind_gradients(nb::module_& m) {
  nb::class_<Tape>(
      m, "Tape",
      "Records what is computed from its leaves. Once it is gone, they are ordinary arrays.")
      .def(nb::init<>())
      .def("leaf", &Tape::leaf, "x"_a, in_xp,
           "An array that shares the memory of `x`, and requires a gradient.")
      .def(
          "backward",
          [](Tape& tape, const Array& y, const optional<Array>& cotangent, bool retain_graph) {
            cotangent ? tape.backward(y, *cotangent, {retain_graph})
                      : tape.backward(y, {.retain_graph = retain_graph});
          },
          "y"_a, "cotangent"_a = nb::none(), nb::kw_only(), "retain_graph"_a = false, in_xp,
          "Adds the gradient of `y`, or of sum(y * cotangent), to each leaf's.")
      .def("zero_grad", &Tape::zero_grad, in_xp, "Fills every leaf's gradient with zeros.")
      .def("reset", &Tape::reset, in_xp,
           "Forgets the recorded calls and the gradients. Leaves stay leaves.");
  m.def("detach", &xp::detach, "x"_a, in_xp, "The same elements, on no tape.");
  m.def("_apply_custom", &apply_custom, "forward"_a, "adjoint"_a, "saves"_a, "differentiable"_a,
        "inputs"_a);
  m.def(
      "_grad",
      [](const Array& y, const std::vector<Array>& inputs, const optional<Array>& cotangent,
         bool create_graph, bool retain_graph) {
        return xp::grad(y, inputs, {create_graph, retain_graph, cotangent});
      },
      "y"_a, "inputs"_a, "cotangent"_a.none(), "create_graph"_a, "retain_graph"_a, in_xp);
  m.def(
      "_gradients_of_own_tape",
      [](Tape& tape, const Array& value, const std::vector<Array>& leaves) {
        return xp::detail::gradients_of_own_tape(tape, value, leaves);
      },
      "tape"_a, "value"_a, "leaves"_a, in_xp);
  m.def("_push_recording", [](bool records) {
    recording_switches().push_back(std::make_unique<xp::detail::RecordingSwitch>(records));
  });
  m.def("_pop_recording", [] {
    if (!recording_switches().empty()) recording_switches().pop_back();
  });
}

}  // namespace xp_python

#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::Program;
using xp::Size;

[[noreturn]] void throw_frozen(const char* call, Size size) {
  xp::detail::throw_frozen_size(call, xp::Int(size));
}

// Gives a size the operator and its reflection. An array has operators of its own for a size.
template <class Operation>
void add_size_operator(nb::class_<Size>& type, const std::string& name, Operation operation) {
  for (const bool is_reflected : {false, true}) {
    type.def((std::string(is_reflected ? "__r" : "__") + name + "__").c_str(),
             [=](Size own, nb::handle other) -> nb::object {
               if (nb::isinstance<Array>(other)) return nb::not_implemented();
               if (nb::isinstance<nb::float_>(other)) throw_frozen("arithmetic with a float", own);
               const optional<xp::Int> number = to_count(other);
               if (!number) return nb::not_implemented();
               return from_size(is_reflected ? operation(Size(*number), own)
                                             : operation(own, Size(*number)));
             },
             nb::is_operator());
  }
}

Size power_of(Size base, Size exponent) {
  if (exponent.value() < 0) throw_frozen("a negative power", base);
  const Size root = exponent.value() > 1 ? power_of(base, exponent / 2) : Size(1);
  return exponent.value() % 2 == 1 ? root * root * base : root * root;
}

void bind_size(nb::module_& m) {
  nb::class_<Size> type(m, "Size",
                        "An extent inside `capture` that is known only when the program runs.");
  add_size_operator(type, "add", std::plus<Size>());
  add_size_operator(type, "sub", std::minus<Size>());
  add_size_operator(type, "mul", std::multiplies<Size>());
  add_size_operator(type, "floordiv", std::divides<Size>());
  add_size_operator(type, "mod", std::modulus<Size>());
  add_size_operator(type, "pow", &power_of);
  add_size_operator(type, "truediv", [](Size a, Size b) -> Size {
    throw_frozen("a true division", a.is_symbolic() ? a : b);
  });
  const auto add_comparison = [&](const char* name, auto holds) {
    type.def(name, [holds](Size a, xp::Int b) { return holds(a, Size(b)); }, nb::is_operator());
    type.def(
        name,
        [](Size a, const nb::float_& /*b*/) -> bool {
          throw_frozen("a comparison with a float", a);
        },
        nb::is_operator());
  };
  add_comparison("__eq__", std::equal_to<Size>());
  add_comparison("__ne__", std::not_equal_to<Size>());
  add_comparison("__lt__", std::less<Size>());
  add_comparison("__le__", std::less_equal<Size>());
  add_comparison("__gt__", std::greater<Size>());
  add_comparison("__ge__", std::greater_equal<Size>());
  type.def("__neg__", [](Size size) { return from_size(-size); })
      .def("__pos__", [](Size size) { return size; })
      .def("__bool__", [](Size size) { return size != 0; })
      .def("__hash__", [](Size size) -> int64_t { throw_frozen("hash", size); })
      .def("__int__", [](Size size) -> int64_t { throw_frozen("int", size); })
      .def("__index__", [](Size size) -> int64_t { throw_frozen("__index__", size); })
      .def("__float__", [](Size size) -> double { throw_frozen("float", size); })
      .def("__repr__", &printed<Size>);
}

using Dimensions = std::vector<std::variant<int64_t, std::string>>;

nb::tuple dimensions_of(const xp::Input& input) {
  nb::list list;
  for (const xp::Dimension& each : input.shape)
    each.name().empty() ? list.append(each.extent()) : list.append(each.name());
  return nb::tuple(list);
}

void bind_input(nb::module_& m) {
  nb::class_<xp::Input>(
      m, "Input", "The dtype and shape of an input of a program. A name stands for any extent.")
      .def(
          "__init__",
          [](xp::Input* self, DType dtype, const Dimensions& shape) {
            xp::Input input(dtype, {});
            for (const auto& each : shape)
              std::visit([&](const auto& given) { input.shape.emplace_back(given); }, each);
            new (self) xp::Input(std::move(input));
          },
          "dtype"_a, "shape"_a)
      .def_ro("dtype", &xp::Input::dtype, "The type of the elements.")
      .def_prop_ro("shape", &dimensions_of,
                   nb::for_getter(nb::sig("def shape(self) -> tuple[int | str, ...]")),
                   "A number or a name for each axis.")
      .def("__repr__", [](const xp::Input& input) {
        return nb::str("Input({}, {})").format(xp::name(input.dtype), dimensions_of(input));
      });
}

Program capture(const nb::callable& function, const std::vector<xp::Input>& inputs) {
  return run_in_xp(
      [&] { return xp::detail::capture_function(captured_function(function), inputs); });
}

nb::object run_program(const Program& program, const nb::args& given) {
  std::vector<Array> inputs;
  for (const nb::handle each : given) {
    // A list or a number takes the dtype that the program wants.
    const bool is_literal = !nb::isinstance<Array>(each) && !nb::hasattr(each, "dtype");
    const bool is_wanted = inputs.size() < program.inputs().size();
    inputs.push_back(to_array(each, is_literal && is_wanted
                                        ? optional(program.inputs()[inputs.size()].dtype)
                                        : std::nullopt));
  }
  const std::vector<Array> results = run_in_xp([&] { return program(inputs); });
  return xp::detail::returns_lone_array(program) ? nb::cast(results.front())
                                                 : nb::object(as_tuple(results));
}

}  // namespace

xp::detail::CapturedFunction captured_function(const nb::callable& function) {
  return [&](const std::vector<Array>& arrays) {
    const WithGil gil;
    const nb::object result = call_python(function, as_tuple(arrays));
    const bool several = nb::isinstance<nb::tuple>(result) || nb::isinstance<nb::list>(result);
    xp::detail::Returned returned{{}, !several};
    for (const nb::handle each : several ? nb::tuple(result) : nb::make_tuple(result)) {
      if (nb::isinstance<nb::tuple>(each) || nb::isinstance<nb::list>(each) || !to_operand(each)) {
        throw xp::TypeError(std::string("xp::capture: the function must return an array, or a flat "
                                        "tuple or list of arrays, not a ") +
                            nb::inst_name(each).c_str());
      }
      returned.arrays.push_back(to_array(each));
    }
    return returned;
  };
}

void bind_programs(nb::module_& m) {
  bind_size(m);
  bind_input(m);
  nb::class_<Program>(m, "Program",
                      "A captured function. Make one with `capture` or `Program.load`.")
      .def("__call__", &run_program,
           nb::sig("def __call__(self, *inputs: typing.Any) -> typing.Any"),
           "Runs it, and returns an array or a tuple of them, as the function did.")
      .def_prop_ro(
          "inputs", [](const Program& program) { return program.inputs(); }, "What it takes.")
      .def(
          "save",
          [](const Program& program, const std::filesystem::path& path) { program.save(path); },
          "path"_a, in_xp, nb::sig("def save(self, path: str | os.PathLike[str]) -> None"),
          "Writes it to one file. If that fails, any old file stays whole.")
      .def_static(
          "load", [](const std::filesystem::path& path) { return Program::load(path); }, "path"_a,
          in_xp, nb::sig("def load(path: str | os.PathLike[str]) -> Program"),
          "Reads what `save` has written. It runs no code from the file.")
      .def("__copy__", [](const Program& program) { return program; })
      .def(
          "__deepcopy__", [](const Program& program, nb::handle /*memo*/) { return program; },
          "memo"_a.none())
      .def("__str__", &printed<Program>, in_xp);
  m.def(
      "capture", &capture, "f"_a, "inputs"_a,
      "Calls `f` once, on arrays that have the types of `inputs` and no elements, and returns what "
      "it did as a Program.");
}

}  // namespace xp_python

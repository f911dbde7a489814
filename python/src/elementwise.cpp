#include <map>

#include "bindings.hpp"

namespace xp_python {
namespace {

void add_function(nb::module_& m, const std::string& name, Array (*function)(const Array&)) {
  m.def(name.c_str(), function, "x"_a, in_xp,
        ("The standard's " + name + " of each element.").c_str());
}

void add_function(nb::module_& m, const std::string& name,
                  Array (*function)(const ArrayOrScalar&, const ArrayOrScalar&)) {
  m.def(name.c_str(), function, "x1"_a, "x2"_a, in_xp,
        ("The standard's " + name +
         " of each pair of elements. The operands broadcast and promote, and one may be a number.")
            .c_str());
}

xp::Activation activation_named(const optional<std::string>& name) {
  using enum xp::Activation;
  static const std::map<std::string, xp::Activation> known{
      {"relu", relu}, {"sigmoid", sigmoid}, {"tanh", tanh},
      {"silu", silu}, {"gelu", gelu},       {"gelu_tanh", gelu_tanh}};
  if (name && !known.contains(*name))
    throw xp::ValueError("xp::linear: activation is '" + *name +
                         "', not relu, sigmoid, tanh, silu, gelu or gelu_tanh");
  return name ? known.at(*name) : none;
}

void bind_layers(nb::module_& m) {
  m.def(
      "sigmoid", [](const Array& x) { return xp::sigmoid(x); }, "x"_a, in_xp,
      "1 / (1 + exp(-x)), accurate in both tails.");
  m.def("silu", &xp::silu, "x"_a, in_xp, "x * sigmoid(x).");
  m.def("softplus", &xp::softplus, "x"_a, in_xp, "log(1 + exp(x)), without overflow.");
  m.def("erf", &xp::erf, "x"_a, in_xp, "The error function.");
  m.def("erfc", &xp::erfc, "x"_a, in_xp, "1 - erf(x), accurate where that is tiny.");
  m.def(
      "gelu", [](const Array& x, bool approximate) { return xp::gelu(x, {approximate}); }, "x"_a,
      nb::kw_only(), "approximate"_a = false, in_xp,
      "x times the normal distribution function, or its form with tanh.");
  m.def(
      "softmax", [](const Array& x, int64_t axis) { return xp::softmax(x, {axis}); }, "x"_a,
      nb::kw_only(), "axis"_a = -1, in_xp, "exp(x) / sum(exp(x)) along an axis.");
  m.def(
      "layer_norm",
      [](const Array& x, const optional<Array>& weight, const optional<Array>& bias, double eps) {
        return xp::layer_norm(x, {weight, bias, eps});
      },
      "x"_a, nb::kw_only(), "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5, in_xp,
      "(x - mean) / sqrt(variance + eps) * weight + bias, over the last axis.");
  m.def(
      "normalize", [](const Array& x, double eps) { return xp::normalize(x, {eps}); }, "x"_a,
      nb::kw_only(), "eps"_a = 1e-12, in_xp, "x / max(norm, eps), over the last axis.");
  m.def(
      "linear",
      [](const Array& x, const Array& weight, const optional<Array>& bias,
         const optional<std::string>& activation, bool residual) {
        const xp::LinearOptions options{activation_named(activation), residual};
        return bias ? xp::linear(x, weight, *bias, options) : xp::linear(x, weight, options);
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), nb::kw_only(), "activation"_a = nb::none(),
      "residual"_a = false, in_xp,
      "activation(x @ weight + bias), in one pass, and plus x if `residual`.");
}

}  // namespace

void bind_elementwise(nb::module_& m) {
#define XP_BIND(name, ...) add_function(m, #name, &xp::name);
  XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_BIND)
#undef XP_BIND
  m.def("where", &xp::where, "condition"_a, "x1"_a, "x2"_a, in_xp,
        "`x1` where the condition holds, and `x2` elsewhere.");
  m.def(
      "clip",
      [](const Array& x, const optional<ArrayOrScalar>& low, const optional<ArrayOrScalar>& high) {
        return xp::clip(x, {low, high});
      },
      "x"_a, "min"_a = nb::none(), "max"_a = nb::none(), in_xp,
      "Each element, brought within the bounds.");
  bind_layers(m);
}

}  // namespace xp_python

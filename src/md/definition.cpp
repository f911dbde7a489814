#include "md/definition.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "program/tracing.hpp"

namespace xp::detail::md {

std::vector<Input> Definition::inputs(DType floats) const {
  std::vector<Input> all{
      {int32, {"atoms"}}, {int32, {"edges"}}, {int32, {"edges"}}, {floats, {"edges", 3}}};
  if (frame_parameters > 0) all.push_back({floats, {frame_parameters}});
  if (atom_parameters > 0) all.push_back({floats, {"atoms", atom_parameters}});
  if (takes_first_type) all.push_back({int32, {}});
  return all;
}

void Definition::capture(const char* call, const CapturedFunction& function, DType floats) {
  check_settings(call);
  energy = program::traced(function, inputs(floats)).graph;
  check_energy(call);
}

void Definition::check_settings(const char* call) const {
  if (!(cutoff > 0 && search_radius >= cutoff && std::isfinite(search_radius)))
    fail<ValueError>(call, "the cutoff must be finite and above 0, but is ", Scalar(cutoff));
  if (elements.empty() || elements.size() > most_elements) {
    fail<ValueError>(call, "there must be from 1 to ", most_elements, " elements, but there are ",
                     elements.size());
  }
  if (!is_float(dtype)) fail<TypeError>(call, "the dtype must be float32 or float64, not ", dtype);
  for (const int count : {frame_parameters, atom_parameters}) {
    if (count < 0 || count > most_parameters_of_a_kind) {
      fail<ValueError>(call, "a count of parameters must be from 0 to ", most_parameters_of_a_kind,
                       ", but is ", count);
    }
  }
  if (!default_frame_parameters.empty() && std::ssize(default_frame_parameters) != frame_parameters)
    fail<ValueError>(call, "the default frame parameters are not as many as it takes");
  if (!std::ranges::all_of(default_frame_parameters, [](double x) { return std::isfinite(x); }))
    fail<ValueError>(call, "the default frame parameters must be finite");
  if (edges_per_chunk < 0) fail<ValueError>(call, "the edges per chunk are negative");
}

void Definition::check_energy(const char* call) const {
  const DType floats = energy.inputs > vectors_input ? energy[vectors_input].type.dtype : dtype;
  const std::vector<Input> expected = inputs(floats);
  bool fits = is_float(floats) && energy.inputs == std::ssize(expected);
  for (int k = 0; fits && k < energy.inputs; ++k) {
    const ArrayType type = program::type_of_input(expected[k]);
    fits = energy[k].type.dtype == type.dtype && energy[k].type.shape == type.shape;
  }
  if (!fits) fail<ValueError>(call, "the program's inputs are not those of a potential");

  if (energy.outputs.size() != (doubt.empty() ? 1 : 2)) {
    fail<TypeError>(call, "the energy function must return one array, but returns ",
                    energy.outputs.size());
  }
  const auto& [result_dtype, shape] = energy[energy.outputs[0]].type;
  if (!is_float(result_dtype))
    fail<TypeError>(call, "the energies must be floats, but have dtype ", result_dtype);
  if (shape != energy[types_input].type.shape) {
    fail<ShapeError>(call, "the function must return one energy for each atom, in the shape ",
                     energy[types_input].type.shape, ", but returns the shape ", shape);
  }
}

}  // namespace xp::detail::md

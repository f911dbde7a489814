#include "program/tracing.hpp"

#include <algorithm>
#include <iterator>

#include "primitives/composition.hpp"
#include "program/tracer.hpp"
#include "xp/tape.hpp"

namespace xp::detail::program {

ArrayType type_of_input(const Input& input) {
  ArrayType type{input.dtype, {}};
  for (const Dimension& dimension : input.shape) {
    type.shape.push_back(dimension.name().empty() ? fixed_size("xp::Input", dimension.extent())
                                                  : Extent::named(dimension.name()).code());
  }
  return type;
}

Captured traced(const CapturedFunction& function, const std::vector<Input>& inputs) {
  std::vector<ArrayType> types;
  std::ranges::transform(inputs, std::back_inserter(types), type_of_input);
  Tracer tracer(types);
  const CaptureSwitch capturing(&tracer);
  const RecordingSwitch records(true);
  const Returned returned = function(tracer.inputs());
  return {tracer.finish(returned.arrays), returned.is_lone_array};
}

}  // namespace xp::detail::program

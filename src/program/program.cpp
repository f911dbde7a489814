// This file is the public face of programs: it captures one, checks the inputs of a run, and
// chooses between the plan and a replay of the captured calls.

#include "xp/program.hpp"

#include <algorithm>
#include <ostream>

#include "primitives/composition.hpp"
#include "program/file.hpp"
#include "program/plan.hpp"
#include "program/tracing.hpp"

namespace xp {
namespace detail {
namespace {

constexpr std::size_t longest_size_name = 64;

Input input_of_type(const ArrayType& type) {
  Input input(type.dtype, {});
  for (int axis = 0; axis < type.shape.size(); ++axis) {
    const Extent size = extent_of(type.shape, axis);
    input.shape.push_back(size.is_symbolic() ? Dimension(size.text()) : Dimension(size.code()));
  }
  return input;
}

}  // namespace

class Executable {
 public:
  explicit Executable(program::Captured given) : captured(std::move(given)) {
    for (program::ValueId k = 0; k < captured.graph.inputs; ++k)
      inputs.push_back(input_of_type(captured.graph[k].type));
  }

  std::vector<Array> run(const std::vector<Array>& arrays) const {
    const Call call(program::program_call, arguments_of("an input", arrays));
    const Extent::Values sizes = sizes_in(call, arrays);
    // A tape, or a capture around this program, must see each of the calls that it is made of.
    const bool is_watched = is_capturing() || std::ranges::any_of(addresses_of(arrays), is_tracked);
    std::vector<Array> results =
        is_watched ? program::Frame(call, captured.graph, constants_, arrays, sizes)
                         .compute(goals_of(captured.graph))
                   : plan.run(call, arrays, sizes);
    results.resize(captured.graph.outputs.size());
    for (Array& result : results) {
      if (!is_donatable(result) || !is_dense(result)) result = dense_copy(result, result.dtype());
    }
    return results;
  }

  const program::Captured captured;
  const program::Plan plan{captured.graph};
  std::vector<Input> inputs;

 private:
  Extent::Values sizes_in(const Call& call, const std::vector<Array>& arrays) const {
    if (arrays.size() != inputs.size())
      fail<TypeError>(call.name(), "it takes ", inputs.size(), " inputs, but was given ",
                      arrays.size());
    Extent::Values sizes;
    for (int k = 0; k < std::ssize(arrays); ++k) {
      const Array& array = arrays[k];
      const auto& [dtype, shape] = captured.graph[k].type;
      if (array.dtype() != dtype)
        fail<TypeError>(call.name(), "input ", k, " has dtype ", array.dtype(),
                        ", but must have dtype ", dtype);
      bool fits = array.ndim() == shape.size();
      for (int axis = 0; fits && axis < shape.size(); ++axis) {
        const std::string& name = inputs[k].shape[axis].name();
        const Extent found = extent_of(array, axis);
        fits = !name.empty() || found == extent_of(shape, axis);
        if (name.empty() || sizes.emplace(name, found).first->second == found) continue;
        fail<ShapeError>(call.name(), "input ", k, " has shape ", array.shape(), ", which makes ",
                         name, " = ", found, ", but an earlier axis has ", name, " = ",
                         sizes.at(name));
      }
      if (!fits)
        fail<ShapeError>(call.name(), "input ", k, " has shape ", array.shape(),
                         ", but must have shape ", shape);
    }
    return sizes;
  }

  const program::Constants constants_{captured.graph};
};

Program capture_function(const CapturedFunction& function, const std::vector<Input>& inputs) {
  return Program(std::make_shared<Executable>(program::traced(function, inputs)));
}

bool returns_lone_array(const Program& program) {
  return program.executable_->captured.returns_lone_array;
}

void throw_wrong_parameter_count(std::size_t parameters, std::size_t inputs) {
  fail<TypeError>("xp::capture", "the function takes ", parameters, " arrays, but there are ",
                  inputs, " inputs");
}

}  // namespace detail

Dimension::Dimension(std::string name) : name_(std::move(name)) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  if (name_.empty() || name_.size() > detail::longest_size_name || is_digit(name_[0]) ||
      !std::ranges::all_of(name_, is_allowed)) {
    detail::fail<ValueError>("xp::Input", "'", name_.substr(0, 2 * detail::longest_size_name),
                             "' cannot name a size; a name is up to ", detail::longest_size_name,
                             " letters, digits and underscores, and does not start with a digit");
  }
}

std::vector<Array> Program::operator()(const std::vector<Array>& inputs) const {
  return executable_->run(inputs);
}

const std::vector<Input>& Program::inputs() const { return executable_->inputs; }

void Program::save(const std::string& path) const {
  detail::program::save_program("xp::Program::save: " + path, path, executable_->captured);
}

Program Program::load(const std::string& path) {
  detail::require_initialized("xp::Program::load");
  return Program(std::make_shared<detail::Executable>(
      detail::program::load_program("xp::Program::load: " + path, path)));
}

std::ostream& operator<<(std::ostream& stream, const Program& program) {
  program.executable_->plan.print(stream);
  return stream;
}

}  // namespace xp

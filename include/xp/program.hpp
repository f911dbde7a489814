#pragma once

// Programs: a function of arrays, captured once, that runs at any size and can be saved to a file.

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "xp/array.hpp"
#include "xp/custom_gradient.hpp"

namespace xp {

/// One extent of a program's input: a number, or the name of a size that each run may choose anew.
class Dimension {
 public:
  template <detail::Integer T>
  Dimension(T extent) : extent_(Int(extent)) {}
  /// A name is a letter or an underscore, and then up to 63 of those or digits. Any other is a
  /// ValueError.
  Dimension(std::string name);
  Dimension(const char* name) : Dimension(std::string(name)) {}

  /// Returns the name, which is empty for a number.
  const std::string& name() const { return name_; }
  /// Returns the number, which is 0 for a name.
  std::int64_t extent() const { return extent_; }

 private:
  std::string name_;
  std::int64_t extent_ = 0;
};

/// The dtype and shape of one of a program's inputs. Inputs that share a name must agree on it.
struct Input {
  Input(DType element_type, std::vector<Dimension> extents)
      : dtype(element_type), shape(std::move(extents)) {}

  DType dtype;
  std::vector<Dimension> shape;
};

class Program;

namespace detail {

class Executable;

/// What a captured function has returned. Python gives a lone array back without a tuple.
struct Returned {
  std::vector<Array> arrays;
  bool is_lone_array = false;
};
using CapturedFunction = std::function<Returned(const std::vector<Array>&)>;

Program capture_function(const CapturedFunction& function, const std::vector<Input>& inputs);
bool returns_lone_array(const Program& program);

}  // namespace detail

/// A captured function. It never changes, so copies share it, and threads may run it at once.
class Program {
 public:
  /// Runs it, and returns its results as new arrays. The inputs are Views or Arrays with any
  /// strides. Throws a TypeError for the wrong number of inputs or a wrong dtype, a ShapeError for
  /// a wrong shape or inputs that disagree on a size, and whatever the function's calls would.
  std::vector<Array> operator()(const std::vector<Array>& inputs) const;
  template <std::convertible_to<Array>... Arrays>
  std::vector<Array> operator()(const Arrays&... inputs) const {
    return (*this)(std::vector<Array>{Array(inputs)...});
  }

  /// Returns what it takes.
  const std::vector<Input>& inputs() const;

  /// Writes it to one file, with its constants. If that fails, it throws a ValueError, and any old
  /// file stays whole.
  void save(const std::string& path) const;
  /// Reads what `save` has written. Throws a ValueError that names the cause for a file that is
  /// damaged, past a limit, or of a newer format.
  static Program load(const std::string& path);

  /// Lists the operations, the parts that stream, and why the others do not.
  friend std::ostream& operator<<(std::ostream& stream, const Program& program);

 private:
  friend Program detail::capture_function(const detail::CapturedFunction& function,
                                          const std::vector<Input>& inputs);
  friend bool detail::returns_lone_array(const Program& program);

  explicit Program(std::shared_ptr<const detail::Executable> executable)
      : executable_(std::move(executable)) {}

  std::shared_ptr<const detail::Executable> executable_;
};

namespace detail {

/// A function with more parameters than this takes them as one std::vector.
inline constexpr std::size_t most_parameters = 16;

[[noreturn]] void throw_wrong_parameter_count(std::size_t parameters, std::size_t inputs);

template <class Results>
Returned as_returned(const Results& results) {
  return {gradient_list(results), std::is_convertible_v<Results, Array>};
}

/// Calls a function with the fewest arrays that it accepts, or else with a vector of them. No
/// arrays at all is tried last, so that a variadic function gets one.
template <std::size_t Tried = 1, class Function>
Returned call_on_inputs(Function& function, const std::vector<Array>& inputs) {
  constexpr std::size_t count = Tried <= most_parameters ? Tried : 0;
  if constexpr (takes_arrays<Function, count>()) {
    if (inputs.size() != count) throw_wrong_parameter_count(count, inputs.size());
    return as_returned(call_with(function, inputs, std::make_index_sequence<count>()));
  } else if constexpr (count > 0) {
    return call_on_inputs<Tried + 1>(function, inputs);
  } else {
    static_assert(std::is_invocable_v<Function&, const std::vector<Array>&>,
                  "xp::capture: the function must take an xp::Array for each input, or one "
                  "std::vector of them");
    return as_returned(function(inputs));
  }
}

}  // namespace detail

/// Calls `function` once, on arrays that have the types of `inputs` and no elements, and returns
/// what it did as a Program. The function takes an Array for each input, or a std::vector of them,
/// and returns an Array, or a vector, pair or tuple of them. Arrays that it closes over are copied,
/// as constants. Throws a StateError that names any call that would freeze a size or a value.
template <class Function>
Program capture(Function&& function, const std::vector<Input>& inputs) {
  return detail::capture_function(
      [&](const std::vector<Array>& arrays) { return detail::call_on_inputs(function, arrays); },
      inputs);
}

}  // namespace xp

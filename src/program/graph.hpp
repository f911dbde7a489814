#pragma once

// A program's graph is a list of operations, each of which gives one value and reads only earlier
// ones. Nothing in it is ever overwritten, and it is the same on every back end.

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/function_ref.hpp"
#include "core/primitive.hpp"

namespace xp::detail::program {

/// A value is known by the position of the operation that gives it.
using ValueId = int;
inline constexpr ValueId no_value = -1;

/// The name of the calls that a program makes when it runs.
inline constexpr const char* program_call = "xp::Program";

/// An operation with neither a primitive nor a constant is an input.
struct Operation {
  ArrayType type;
  std::shared_ptr<const Primitive> primitive = nullptr;
  std::vector<ValueId> operands = {};
  /// This is dense, on the host, and never written.
  std::optional<Array> constant = std::nullopt;
  /// If the length of the result depends on data, the symbolic size of this name stands for it.
  std::string found_size = {};
  bool has_symbolic_attributes = false;
  /// Whether the value depends on no input and no symbolic size.
  bool is_fixed = false;

  template <class Definition>
  const Definition* as() const {
    return detail::as<Definition>(primitive.get());
  }
};

struct Graph {
  const Operation& operator[](ValueId value) const { return operations[value]; }
  int size() const { return static_cast<int>(operations.size()); }

  /// The inputs come first.
  std::vector<Operation> operations;
  int inputs = 0;
  std::vector<ValueId> outputs;
};

/// Returns, for each value, whether one of `wanted` depends on it.
std::vector<bool> needed_for(const Graph& graph, const std::vector<ValueId>& wanted);
/// Returns the outputs, and then the slices whose shapes assume the sign of a bound. A run must
/// check those even if nothing reads them, since other sizes may come from their shapes.
std::vector<ValueId> goals_of(const Graph& graph);
/// Drops the operations that no goal depends on. The inputs stay.
Graph without_dead_work(const Graph& graph);

/// Writes attributes as "axis=0, dtype=float32".
std::string describe(const Attributes& attributes);
/// Returns the attributes with `change` applied to each size in them.
Attributes with_sizes_changed(Attributes attributes, FunctionRef<Extent(Extent)> change);
bool any_symbolic(const Attributes& attributes);

/// Builds a graph in which equal constants and equal operations appear once. It checks each
/// operation, so that whatever it accepts is safe to run.
class GraphBuilder {
 public:
  /// `call` is the name for errors. The inputs' extents must be numbers or plain named sizes.
  GraphBuilder(const char* call, const std::vector<ArrayType>& inputs);

  /// It keeps `elements`, which must be dense and on the host, and which nothing may write later.
  ValueId add_constant(const Array& elements);
  /// Stands in for a constant, in a graph that is built only to be checked.
  ValueId add_unread_constant(const ArrayType& type);
  /// Adds one of the operations of program/operations.hpp. A size that depends on data gets the
  /// name `found_size`, or a new one if that is empty.
  ValueId add(const std::string& name, const Attributes& attributes, std::vector<ValueId> operands,
              const std::string& found_size = {});
  template <class Definition>
  ValueId add(const Definition& definition, std::vector<ValueId> operands) {
    return add(Definition::name, PrimitiveOf(definition).attributes(), std::move(operands));
  }

  const Graph& graph() const { return graph_; }
  const Operation& operator[](ValueId value) const { return graph_[value]; }
  Graph finish(std::vector<ValueId> outputs);

 private:
  /// Returns the size as the graph knows it, and refuses one with a name from elsewhere.
  Extent known(Extent size) const { return size.with(sizes_); }
  Extent define_size(const std::string& name);

  const char* call_;
  Graph graph_;
  Extent::Values sizes_;
  /// The key of an operation spells out its name, attributes and operands.
  std::unordered_map<std::string, ValueId> operations_;
  std::unordered_multimap<std::size_t, ValueId> constants_;
};

}  // namespace xp::detail::program

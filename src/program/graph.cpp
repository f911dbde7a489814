#include "program/graph.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/capture.hpp"
#include "core/message.hpp"
#include "primitives/views.hpp"
#include "program/operations.hpp"

namespace xp::detail::program {
namespace {

struct AttributeText {
  std::string operator()(std::monostate /*unset*/) const { return "none"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const { return Part(Scalar(number)).text; }
  std::string operator()(const std::string& word) const { return word; }
  std::string operator()(const Shape& list) const { return Part(list).text; }
  std::string operator()(Extent size) const { return size.text(); }
};

}  // namespace

std::vector<bool> needed_for(const Graph& graph, const std::vector<ValueId>& wanted) {
  std::vector<bool> needed(graph.operations.size());
  for (const ValueId value : wanted) needed[value] = true;
  // An operation may also depend on an earlier one through a size that the earlier one finds.
  std::vector<std::string> sizes;
  const auto note_size = [&](Extent size) {
    for (std::string& name : size.names()) {
      if (std::ranges::count(sizes, name) == 0) sizes.push_back(std::move(name));
    }
    return size;
  };
  for (ValueId value = graph.size() - 1; value >= 0; --value) {
    const Operation& operation = graph[value];
    if (!operation.found_size.empty() && std::ranges::count(sizes, operation.found_size) > 0)
      needed[value] = true;
    if (!needed[value]) continue;
    for (const ValueId operand : operation.operands) needed[operand] = true;
    if (operation.has_symbolic_attributes)
      with_sizes_changed(operation.primitive->attributes(), note_size);
  }
  return needed;
}

std::vector<ValueId> goals_of(const Graph& graph) {
  const auto has_unknown_sign = [](const std::optional<Int>& bound) {
    const Extent position = bound ? int64_t{*bound} : 0;
    return position.is_symbolic() && !position.is_never_negative();
  };
  std::vector<ValueId> goals = graph.outputs;
  for (ValueId value = 0; value < graph.size(); ++value) {
    const auto* slice = graph[value].as<primitives::SliceAxis>();
    if (slice != nullptr &&
        (has_unknown_sign(slice->range.start) || has_unknown_sign(slice->range.stop)))
      goals.push_back(value);
  }
  return goals;
}

Graph without_dead_work(const Graph& graph) {
  const std::vector<bool> needed = needed_for(graph, goals_of(graph));
  std::vector<ValueId> moved(needed.size(), no_value);
  Graph live{{}, graph.inputs, graph.outputs};
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (!needed[value] && value >= graph.inputs) continue;
    moved[value] = live.size();
    for (ValueId& operand : live.operations.emplace_back(graph[value]).operands)
      operand = moved[operand];
  }
  for (ValueId& output : live.outputs) output = moved[output];
  return live;
}

std::string describe(const Attributes& attributes) {
  std::string text;
  for (const Attribute& attribute : attributes) {
    text += join({text.empty() ? "" : ", ", attribute.name, "=",
                  std::visit(AttributeText{}, attribute.value)});
  }
  return text;
}

Attributes with_sizes_changed(Attributes attributes, FunctionRef<Extent(Extent)> change) {
  for (Attribute& attribute : attributes) {
    if (auto* size = std::get_if<Extent>(&attribute.value)) *size = change(*size);
    auto* shape = std::get_if<Shape>(&attribute.value);
    for (int axis = 0; shape != nullptr && axis < shape->size(); ++axis)
      *shape = with_extent(*shape, axis, change(extent_of(*shape, axis)));
  }
  return attributes;
}

bool any_symbolic(const Attributes& attributes) {
  bool found = false;
  with_sizes_changed(attributes, [&](Extent size) {
    found |= size.is_symbolic();
    return size;
  });
  return found;
}

GraphBuilder::GraphBuilder(const char* call, const std::vector<ArrayType>& inputs) : call_(call) {
  for (const ArrayType& type : inputs) {
    require_built(call, type.dtype);
    size_of(call, type.shape, type.dtype);
    for (int axis = 0; axis < type.shape.size(); ++axis) {
      const Extent size = extent_of(type.shape, axis);
      if (size.is_symbolic()) sizes_.emplace(size.text(), size);
    }
    graph_.operations.push_back({type});
  }
  graph_.inputs = graph_.size();
}

ValueId GraphBuilder::add_constant(const Array& elements) {
  const std::size_t hash = std::hash<std::string_view>()(bytes_in(elements));
  for (auto [entry, end] = constants_.equal_range(hash); entry != end; ++entry) {
    const Array& other = *graph_[entry->second].constant;
    if (other.dtype() == elements.dtype() && other.shape() == elements.shape() &&
        bytes_in(other) == bytes_in(elements))
      return entry->second;
  }
  graph_.operations.push_back({.type = {elements.dtype(), elements.shape()},
                               .constant = read_only(elements),
                               .is_fixed = true});
  return constants_.emplace(hash, graph_.size() - 1)->second;
}

ValueId GraphBuilder::add_unread_constant(const ArrayType& type) {
  require_built(call_, type.dtype);
  graph_.operations.push_back({type});
  return graph_.size() - 1;
}

ValueId GraphBuilder::add(const std::string& name, const Attributes& attributes,
                          std::vector<ValueId> operands, const std::string& found_size) {
  std::vector<Array> placeholders;
  placeholders.reserve(operands.size());
  Operation operation{.type = {}, .is_fixed = true};
  for (const ValueId operand : operands) {
    if (operand < 0 || operand >= graph_.size())
      fail<ValueError>(call_, "the operand ", operand, " of ", name, " is not an earlier value");
    placeholders.push_back(make_placeholder(graph_[operand].type));
    operation.is_fixed &= graph_[operand].is_fixed;
  }
  const std::vector<const Array*> addresses = addresses_of(placeholders);
  const Attributes given = with_sizes_changed(attributes, [&](Extent size) { return known(size); });
  operation.primitive = make_primitive(call_, name, given, addresses);

  std::string key = join({name, "(", describe(operation.primitive->attributes()), ")"});
  for (const ValueId operand : operands) key += join({" ", operand});
  if (const auto found = operations_.find(key); found != operations_.end()) {
    if (!found_size.empty())
      sizes_.emplace(found_size, extent_of(graph_[found->second].type.shape, 0));
    return found->second;
  }

  operation.type = operation.primitive->infer(call_, addresses);
  if (operation.primitive->traits().has_data_dependent_size) {
    // No input's size can have such a name.
    operation.found_size = found_size.empty() ? join({"found#", sizes_.size()}) : found_size;
    operation.type.shape = {define_size(operation.found_size)};
  }
  require_built(call_, operation.type.dtype);
  size_of(call_, operation.type.shape, operation.type.dtype);
  operation.operands = std::move(operands);
  operation.has_symbolic_attributes = any_symbolic(given);
  operation.is_fixed &= !operation.has_symbolic_attributes && operation.found_size.empty();
  graph_.operations.push_back(std::move(operation));
  return operations_[std::move(key)] = graph_.size() - 1;
}

Extent GraphBuilder::define_size(const std::string& name) {
  const auto [entry, is_new] = sizes_.emplace(name, Extent::named(name));
  if (!is_new) fail<ValueError>(call_, "the size ", name, " is defined twice");
  return entry->second;
}

Graph GraphBuilder::finish(std::vector<ValueId> outputs) {
  for (const ValueId output : outputs) {
    if (output < 0 || output >= graph_.size())
      fail<ValueError>(call_, "the output ", output, " is not one of the values");
  }
  graph_.outputs = std::move(outputs);
  return without_dead_work(graph_);
}

}  // namespace xp::detail::program

#include <map>
#include <utility>

#include "io/json.hpp"
#include "io/safetensors.hpp"
#include "program/file.hpp"
#include "program/file_format.hpp"

namespace xp::detail::program {
namespace {

Array as_stored(const Array& dense) {
  Descriptor descriptor = ArrayAccess::descriptor(dense);
  const auto [dtype, shape] = stored_type({dense.dtype(), dense.shape()});
  descriptor.dtype = dtype;
  return restride(ArrayAccess::make(descriptor), shape, dense_strides(shape));
}

Json size_as_json(Extent size) {
  if (!size.is_symbolic()) return size.code();
  const auto joined_by = [](const char* sign, Json parts) {
    return parts.size() == 1 ? std::move(parts[0]) : Json{{sign, std::move(parts)}};
  };
  Json terms = Json::array();
  for (const auto& [coefficient, factors] : size.terms()) {
    Json product = Json::array();
    if (coefficient != 1 || factors.empty()) product.push_back(coefficient);
    for (const Extent::Factor& factor : factors) {
      using enum Extent::Factor::Kind;
      if (factor.kind == named) product.push_back({{"size", factor.name}});
      if (factor.kind == positive_part)
        product.push_back({{"max", Json::array({size_as_json(factor.first), 0})}});
      if (factor.kind == quotient) {
        product.push_back(
            {{"ceil_div", Json::array({size_as_json(factor.first), size_as_json(factor.second)})}});
      }
    }
    terms.push_back(joined_by("product", std::move(product)));
  }
  return joined_by("sum", std::move(terms));
}

struct AttributeAsJson {
  Json operator()(std::monostate /*unset*/) const { return nullptr; }
  Json operator()(Extent size) const { return size_as_json(size); }
  Json operator()(const Shape& shape) const {
    Json list = Json::array();
    for (int axis = 0; axis < shape.size(); ++axis) list.push_back((*this)(extent_of(shape, axis)));
    return list;
  }
  Json operator()(const auto& plain) const { return plain; }
};

Json type_as_json(const ArrayType& type) {
  return {{"dtype", name(type.dtype)}, {"shape", AttributeAsJson{}(type.shape)}};
}

}  // namespace

void save_program(const std::string& context, const std::string& path, const Captured& program) {
  const Graph& graph = program.graph;
  if (graph.operations.size() > most_operations) {
    fail<ValueError>(context.c_str(), "the program has ", graph.size(),
                     " operations, past the limit of ", most_operations);
  }
  Json inputs = Json::array();
  Json operations = Json::array();
  std::map<std::string, Array> tensors;
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Operation& operation = graph[value];
    if (operation.primitive) {
      Json attributes = Json::object();
      for (const Attribute& attribute : operation.primitive->attributes())
        attributes[attribute.name] = std::visit(AttributeAsJson{}, attribute.value);
      operations.push_back({{"name", operation.primitive->name()},
                            {"operands", operation.operands},
                            {"attributes", std::move(attributes)}});
      if (!operation.found_size.empty()) operations.back()["finds"] = operation.found_size;
    } else if (operation.constant) {
      const std::string key = join({"constant_", value});
      tensors.emplace(key, as_stored(*operation.constant));
      operations.emplace_back(type_as_json(operation.type))
          .update({{"name", "constant"},
                   {"tensor", key},
                   {"checksum", checksum_of(bytes_in(*operation.constant))}});
    } else {
      inputs.push_back(type_as_json(operation.type));
    }
  }
  const Json document{{"inputs", std::move(inputs)},
                      {"operations", std::move(operations)},
                      {"outputs", graph.outputs},
                      {"returns_lone_array", program.returns_lone_array}};
  // A file that could not be read back must not replace one that can.
  require_shallow_json(context.c_str(), "the list of operations", document);
  const std::string text = document.dump();
  Metadata metadata{{"format", format_name},
                    {"version", std::to_string(format_version)},
                    {"program", text},
                    {"checksum", checksum_of(text)}};
  metadata.insert(program.notes.begin(), program.notes.end());
  write_safetensors(context.c_str(), path, metadata, tensors);
}

}  // namespace xp::detail::program

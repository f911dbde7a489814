#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "io/json.hpp"
#include "io/safetensors.hpp"
#include "program/attribute_reader.hpp"
#include "program/file.hpp"
#include "program/file_format.hpp"
#include "program/ghost_primitives.hpp"
#include "xp/program.hpp"

namespace xp::detail::program {
namespace {

// Reads the list of operations. Its constants have no elements yet, so nothing large is allocated
// until every operation has been checked.
class ProgramReader {
 public:
  ProgramReader(const char* context, const SafetensorsFile& file)
      : context_(context), file_(file) {}

  Captured read() {
    const std::string& text = checked_metadata();
    const Json program = parse_json(context_, "the list of operations", text);
    build(program, false);
    const auto checksum = file_.metadata().find("checksum");
    if (checksum != file_.metadata().end() && checksum->second != checksum_of(text))
      fail<ValueError>(context_, "the list of operations is damaged: its checksum differs");
    const Json& lone = member_of(context_, program, "returns_lone_array");
    Captured captured{build(program, true), lone == true};
    if (!lone.is_boolean() || (captured.returns_lone_array && captured.graph.outputs.size() != 1))
      fail<ValueError>(context_, "returns_lone_array does not fit the outputs");
    captured.notes = file_.metadata();
    for (const char* own : {"format", "version", "program", "checksum"}) captured.notes.erase(own);
    return captured;
  }

 private:
  const std::string& checked_metadata() const {
    const Metadata& metadata = file_.metadata();
    const auto entry = [&](const char* key) -> const std::string& {
      const auto found = metadata.find(key);
      if (found == metadata.end()) fail<ValueError>(context_, "the metadata lacks '", key, "'");
      return found->second;
    };
    if (!metadata.contains("format") || entry("format") != format_name)
      fail<ValueError>(context_, "this safetensors file holds no xp program");
    if (entry("version") != std::to_string(format_version)) {
      fail<ValueError>(context_, "the file has format version ", entry("version"),
                       ", and this release reads version ", format_version,
                       "; a newer file needs a newer xp");
    }
    return entry("program");
  }

  Extent size_from(const Json& value) const {
    if (!value.is_object()) return extent_in(context_, "a size", value);
    if (value.size() != 1) fail<ValueError>(context_, "a formula must have one entry");
    const std::string& kind = value.begin().key();
    if (kind == "size") return Extent::named(size_name(value.front()));
    const Json::array_t& parts = list_in(context_, "a formula", value.front(), most_operations);
    if (parts.empty()) fail<ValueError>(context_, "a formula is empty");
    Extent total = size_from(parts[0]);
    for (std::size_t k = 1; k < parts.size(); ++k) {
      const Extent next = size_from(parts[k]);
      if (kind == "sum") {
        total = Extent::checked_sum(total, next, 1);
      } else if (kind == "product") {
        total = Extent::checked_product(total, next);
      } else if (kind == "max") {
        total = larger(total, next);
      } else if (kind == "ceil_div") {
        total = Extent::checked_quotient(total, next);
      } else {
        fail<ValueError>(context_, "the formula '", kind, "' is unknown");
      }
    }
    return total;
  }

  // The name of a size that an operation finds has a # and a number after it.
  const std::string& size_name(const Json& value) const {
    const std::string& text = text_in(context_, "the name of a size", value);
    std::string word = text;
    std::ranges::replace(word, '#', '_');
    static_cast<void>(Dimension(word));
    return text;
  }

  Shape shape_from(const Json& value) const {
    Shape shape;
    for (const Json& size : list_in(context_, "a shape", value, max_rank))
      shape.push_back(size_from(size));
    return shape;
  }

  ArrayType type_from(const Json& entry) const {
    const std::string& word = text_in(context_, "a dtype", member_of(context_, entry, "dtype"));
    const std::optional<DType> dtype = dtype_named(word);
    if (!dtype) fail<ValueError>(context_, "the dtype '", word, "' is unknown");
    return {*dtype, shape_from(member_of(context_, entry, "shape"))};
  }

  ArrayType input_from(const Json& entry) const {
    const ArrayType type = type_from(entry);
    for (int axis = 0; axis < type.shape.size(); ++axis) {
      const Extent size = extent_of(type.shape, axis);
      if (size.is_symbolic()) static_cast<void>(Dimension(size.text()));
    }
    return type;
  }

  Attribute::Value attribute_from(const Json& value) const {
    if (value.is_null()) return {};
    if (value.is_boolean()) return value.get<bool>();
    if (value.is_string()) return value.get<std::string>();
    if (value.is_array()) return shape_from(value);
    if (value.is_object()) return size_from(value);
    return integer_in(context_, "an attribute", value);
  }

  ValueId add_constant(GraphBuilder& builder, const Json& entry, bool with_elements) {
    const ArrayType type = type_from(entry);
    const std::string& key = text_in(context_, "a tensor", member_of(context_, entry, "tensor"));
    const auto found = file_.tensors().find(key);
    if (found == file_.tensors().end())
      fail<ValueError>(context_, "the tensor ", key, " is missing");
    // One tensor for many constants would take more memory than the file has bytes.
    if (!used_.insert(key).second) fail<ValueError>(context_, "the tensor ", key, " is used twice");
    const SafetensorsFile::Tensor& tensor = found->second;
    const ArrayType stored = stored_type(type);
    if (is_symbolic(type.shape) || tensor.dtype != stored.dtype || tensor.shape != stored.shape)
      fail<ValueError>(context_, "the tensor ", key,
                       " does not have the type that the program needs");
    if (!with_elements) return builder.add_unread_constant(type);

    const Array elements = Executor(context_, {Backend::host}).allocate(type.shape, type.dtype);
    file_.read(tensor, elements);
    if (entry.contains("checksum") && entry["checksum"] != checksum_of(bytes_in(elements)))
      fail<ValueError>(context_, "the tensor ", key, " is damaged: its checksum differs");
    return builder.add_constant(elements);
  }

  std::vector<ValueId> values_from(const Json& list, const std::vector<ValueId>& earlier) const {
    std::vector<ValueId> values;
    for (const Json& entry : list_in(context_, "a list of values", list, most_operations)) {
      const int64_t position = extent_in(context_, "the number of a value", entry);
      if (position < 0 || position >= std::ssize(earlier))
        fail<ValueError>(context_, "value ", position, " is used before it is made");
      values.push_back(earlier[static_cast<std::size_t>(position)]);
    }
    return values;
  }

  Graph build(const Json& program, bool with_elements) {
    used_.clear();
    const auto list = [&](const char* key) -> const Json::array_t& {
      return list_in(context_, key, member_of(context_, program, key), most_operations);
    };
    std::vector<ArrayType> inputs;
    std::vector<ValueId> values;
    for (const Json& entry : list("inputs")) {
      values.push_back(static_cast<ValueId>(inputs.size()));
      inputs.push_back(input_from(entry));
    }
    GraphBuilder builder(context_, inputs);
    for (const Json& entry : list("operations")) {
      const std::string& name = text_in(context_, "a name", member_of(context_, entry, "name"));
      if (name == "constant") {
        values.push_back(add_constant(builder, entry, with_elements));
        continue;
      }
      if (name == ToGhosts::name || name == FromGhosts::name)
        fail<ValueError>(context_, "the operation '", name, "' cannot be stored");
      const Json& given = member_of(context_, entry, "attributes");
      if (!given.is_object())
        fail<ValueError>(context_, "the attributes of ", name, " must be an object");
      Attributes attributes;
      for (auto item = given.begin(); item != given.end(); ++item)
        attributes.emplace_back(item.key().c_str(), attribute_from(*item));
      values.push_back(builder.add(name, attributes,
                                   values_from(member_of(context_, entry, "operands"), values),
                                   entry.contains("finds") ? size_name(entry["finds"]) : ""));
    }
    return builder.finish(values_from(member_of(context_, program, "outputs"), values));
  }

  const char* context_;
  const SafetensorsFile& file_;
  std::set<std::string> used_;
};

}  // namespace

Captured load_program(const std::string& context, const std::string& path) {
  try {
    const FormulaAllowance allowance;
    const SafetensorsFile file(context.c_str(), path);
    return ProgramReader(context.c_str(), file).read();
  } catch (const MemoryError&) {
    throw;
  } catch (const Error& error) {
    // A shape rule may throw any kind of error, but here the fault always lies in the file.
    const std::string_view message = error.what();
    throw ValueError(message.starts_with(context) ? error.what()
                                                  : join({context, ": ", error.what()}));
  }
}

}  // namespace xp::detail::program

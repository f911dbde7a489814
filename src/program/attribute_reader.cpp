#include "program/attribute_reader.hpp"

#include <algorithm>

namespace xp::detail::program {

std::optional<DType> dtype_named(std::string_view word) {
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    if (word == name(static_cast<DType>(number))) return static_cast<DType>(number);
  }
  return std::nullopt;
}

const Attribute::Value& AttributeReader::find(const char* name) {
  const auto found = std::ranges::find(attributes_, std::string_view(name), &Attribute::name);
  require(found != attributes_.end(), "the attribute ", name, " is missing");
  read_ |= std::uint64_t{1} << std::min<int64_t>(found - attributes_.begin(), 63);
  return found->value;
}

template <class T>
const T& AttributeReader::get(const char* name, const char* kind) {
  const T* value = std::get_if<T>(&find(name));
  require(value != nullptr, name, " must be ", kind);
  return *value;
}

void AttributeReader::require_all_read() const {
  for (std::size_t k = 0; k < attributes_.size(); ++k)
    require(k < 63 && (read_ >> k & 1) != 0, "the attribute ", attributes_[k].name, " is unknown");
}

bool AttributeReader::flag(const char* name) { return get<bool>(name, "true or false"); }

int64_t AttributeReader::integer(const char* name) {
  const Extent* size = std::get_if<Extent>(&find(name));
  return size != nullptr && !size->is_symbolic() ? size->code() : get<int64_t>(name, "an integer");
}

int64_t AttributeReader::size(const char* name) {
  if (const Extent* size = std::get_if<Extent>(&find(name))) return size->code();
  const int64_t number = get<int64_t>(name, "a size");
  require(!is_size_code(number), name, " is out of range");
  return number;
}

std::optional<int64_t> AttributeReader::optional_size(const char* name) {
  if (std::holds_alternative<std::monostate>(find(name))) return std::nullopt;
  return size(name);
}

Shape AttributeReader::shape(const char* name) { return get<Shape>(name, "a list of sizes"); }

int AttributeReader::axis(const char* name) {
  const int64_t axis = integer(name);
  require(axis >= 0 && axis < operand(0).ndim(), name, " = ", std::to_string(axis),
          " is not an axis of shape ", operand(0).shape());
  return static_cast<int>(axis);
}

Shape AttributeReader::axes() {
  const Shape given = shape("axes");
  require(!is_symbolic(given) && resolve_axes(call_, "axes", given, operand(0).ndim()) == given,
          "axes = ", given, " must count from the front");
  return given;
}

DType AttributeReader::dtype() {
  const auto& word = get<std::string>("dtype", "a word");
  const std::optional<DType> dtype = dtype_named(word);
  require(dtype.has_value(), "the dtype '", word, "' is unknown");
  require_built(call_, *dtype);
  return *dtype;
}

Function AttributeReader::function() {
  const auto& word = get<std::string>("function", "a word");
  const auto* found = std::ranges::find(function_traits, std::string_view(word), bare_name);
  require(found != std::end(function_traits), "the function '", word, "' is unknown");
  return static_cast<Function>(found - function_traits);
}

int AttributeReader::choice(const char* name, std::initializer_list<std::string_view> words) {
  const auto& word = get<std::string>(name, "a word");
  const auto* found = std::ranges::find(words, word);
  require(found != words.end(), name, " = '", word, "' is unknown");
  return static_cast<int>(found - words.begin());
}

}  // namespace xp::detail::program

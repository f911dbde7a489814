#pragma once

// Reads parts of a JSON document that nobody has vouched for. Each failure is a ValueError that
// begins with `context` and names the part.

#include <nlohmann/json.hpp>
#include <string>

#include "core/message.hpp"

namespace xp::detail {

using Json = nlohmann::json;

/// Refuses a document that nests so deep that a reader's recursion could overflow the stack.
inline void require_shallow_json(const char* context, const char* what, const Json& value,
                                 int depth = 0) {
  constexpr int deepest = 100;
  if (!value.is_structured()) return;
  if (depth == deepest) fail<ValueError>(context, what, " nests more than ", deepest, " deep");
  for (const Json& part : value) require_shallow_json(context, what, part, depth + 1);
}

inline Json parse_json(const char* context, const char* what, const std::string& text) {
  try {
    Json document = Json::parse(text);
    require_shallow_json(context, what, document);
    return document;
  } catch (const Json::parse_error& error) {
    fail<ValueError>(context, what, " is damaged: it is not valid JSON at byte ", error.byte);
  } catch (const Json::out_of_range&) {
    fail<ValueError>(context, what, " is damaged: a number in it is out of range");
  }
}

inline const Json& member_of(const char* context, const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key))
    fail<ValueError>(context, "the entry '", key, "' is missing");
  return object[key];
}

inline std::int64_t integer_in(const char* context, const char* what, const Json& value) {
  const bool fits = value.is_number_unsigned() ? value.get<std::uint64_t>() <= INT64_MAX
                                               : value.is_number_integer();
  if (!fits) fail<ValueError>(context, what, " must be an integer of 64 bits");
  return value.get<std::int64_t>();
}

/// Returns an integer that a Shape can hold without taking it for a symbolic size.
inline std::int64_t extent_in(const char* context, const char* what, const Json& value) {
  const std::int64_t number = integer_in(context, what, value);
  if (is_size_code(number)) fail<ValueError>(context, what, " is out of range");
  return number;
}

inline const std::string& text_in(const char* context, const char* what, const Json& value) {
  if (!value.is_string()) fail<ValueError>(context, what, " must be a string");
  return value.get_ref<const std::string&>();
}

inline const Json::array_t& list_in(const char* context, const char* what, const Json& value,
                                    std::size_t most) {
  if (!value.is_array()) fail<ValueError>(context, what, " must be a list");
  if (value.size() > most)
    fail<ValueError>(context, what, " has ", value.size(), " entries, past the limit of ", most);
  return value.get_ref<const Json::array_t&>();
}

}  // namespace xp::detail

#include "md/structures/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>
#include <system_error>

namespace xp::detail::md {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number value{};
  const char* const end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), word.data() + word.size(), value);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view word) {
  return parse_whole<std::int64_t>(word);
}

std::optional<double> parse_real(std::string_view word) {
  std::string text(word);
  std::ranges::replace_if(text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  const std::optional<double> value = parse_whole<double>(text);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return value;
}

std::string format_real(double value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace xp::detail::md

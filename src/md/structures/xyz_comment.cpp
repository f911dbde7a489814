#include "md/structures/xyz_comment.hpp"

#include <algorithm>

#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

constexpr std::string_view comment_blanks = " \t\f\v";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(comment_blanks), text.size()));
}

// Takes one word off the text. Blanks inside quotes or brackets, or after a backslash, do not end
// it. It returns nothing if a quote or a bracket stays open.
std::optional<std::string> take_word(std::string_view& text, bool is_key) {
  std::string word;
  std::string closers;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char letter = text.front();
    const bool is_quoted = closers.ends_with('"') || closers.ends_with('\'');
    const std::size_t opener = std::string_view("\"'{[").find(letter);
    if (closers.empty() &&
        (comment_blanks.find(letter) != std::string_view::npos || (is_key && letter == '=')))
      break;
    if (letter == '\\' && text.size() > 1) {
      text.remove_prefix(1);
      word += text.front();
    } else if (closers.ends_with(letter)) {
      closers.pop_back();
    } else if (!is_quoted && opener != std::string_view::npos &&
               (word.empty() || !closers.empty())) {
      closers += "\"'}]"[opener];
    } else {
      word += letter;
    }
  }
  return closers.empty() ? std::optional(word) : std::nullopt;
}

}  // namespace

XyzComment::XyzComment(const LineReader& lines) : lines_(lines), line_(lines.line_number()) {
  std::string_view text = lines.whole_line();
  for (skip_blanks(text); !text.empty(); skip_blanks(text)) {
    const std::string_view start = text;
    const std::optional<std::string> key = take_word(text, true);
    // A stray quote in free text must not swallow the pairs after it.
    if (!key) text = start.substr(1);
    skip_blanks(text);
    if (!key || !text.starts_with('=')) continue;
    text.remove_prefix(1);
    const bool has_gap = text.find_first_of(comment_blanks) == 0;
    skip_blanks(text);
    // A pair after the gap shows that this value is empty.
    std::string_view ahead = text;
    const bool is_empty = has_gap && take_word(ahead, true) && ahead.starts_with('=');
    const std::optional<std::string> value = is_empty ? "" : take_word(text, false);
    if (!value)
      fail("the value of " + in_quotes(*key) + " has a quote or a bracket that never closes");
    values_.emplace(in_lower_case(*key), *value);
  }
}

bool XyzComment::has(const std::string& key) const { return values_.contains(in_lower_case(key)); }

std::vector<std::string> XyzComment::words(const std::string& key) const {
  const auto [first, end] = values_.equal_range(in_lower_case(key));
  if (first == end) return {};
  if (std::any_of(first, end,
                  [&, own = first->second](const auto& other) { return other.second != own; }))
    fail("the key " + key + " has two different values");
  std::string value = first->second;
  // ASE marks a matrix so.
  if (value.starts_with("_JSON ")) value.erase(0, value.find(' '));
  std::ranges::replace_if(
      value, [](char letter) { return letter == ',' || letter == '[' || letter == ']'; }, ' ');
  return split(value);
}

std::optional<std::vector<double>> XyzComment::numbers(
    const std::string& key, std::initializer_list<std::size_t> counts) const {
  if (!has(key)) return std::nullopt;
  std::vector<double> found;
  for (const std::string& word : words(key)) {
    const std::optional<double> number = parse_real(word);
    if (!number) fail(key + " holds " + in_quotes(word) + ", which is not a finite number");
    found.push_back(*number);
  }
  if (std::ranges::count(counts, found.size()) == 0) {
    fail(key + " has " + std::to_string(found.size()) + " numbers, but must have " +
         std::to_string(*counts.begin()));
  }
  return found;
}

}  // namespace xp::detail::md

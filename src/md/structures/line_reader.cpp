#include "md/structures/line_reader.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "md/structures/foreign_formats.hpp"
#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

constexpr std::size_t opening_length = 12;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool is_letter(char byte) { return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z'); }

}  // namespace

LineReader::LineReader(std::istream& input, std::string name, Start start)
    : input_(input.rdbuf()), name_(std::move(name)) {
  if (!read_line()) fail_at(1, "the file is empty");
  if (line_.starts_with(byte_order_mark)) line_.erase(0, byte_order_mark.size());
  check_signature();
  first_line_ = line_;
  opening_ = {split(line_)};
  if (start == Start::after_title || !take_words()) advance();
}

void LineReader::advance() {
  words_.clear();
  while (read_line() && !take_words()) {
  }
}

bool LineReader::take_words() {
  words_ = split(std::string_view(line_).substr(0, line_.find('#')));
  return !words_.empty();
}

bool LineReader::read_line() {
  constexpr int end_of_file = std::char_traits<char>::eof();
  line_.clear();
  int byte = input_->sbumpc();
  if (byte == end_of_file) return false;
  ++line_number_;
  for (; byte != end_of_file && byte != '\n' && byte != '\r'; byte = input_->sbumpc()) {
    if (byte == 0) {
      check_signature();
      fail("found a zero byte: the file is binary or UTF-16, not plain text");
    }
    line_.push_back(static_cast<char>(byte));
  }
  if (byte == '\r' && input_->sgetc() == '\n') input_->sbumpc();
  if (line_number_ <= opening_length) opening_.push_back(split(line_));
  return true;
}

void LineReader::check_signature() const {
  if (line_number_ != 1) return;
  if (const auto cause = describe_by_signature(line_)) fail(*cause);
}

void LineReader::refuse_other_formats() {
  while (line_number_ < opening_length && read_line()) {
  }
  if (const auto cause = describe_by_layout(opening_)) fail_at(1, *cause);
}

std::string LineReader::text() const {
  std::string joined;
  for (const std::string& word : words_) {
    if (!joined.empty()) joined += ' ';
    joined += word;
  }
  return joined;
}

std::vector<std::string> LineReader::comment() const {
  const std::size_t start = line_.find_first_not_of('#', line_.find('#'));
  return split(std::string_view(line_).substr(std::min(start, line_.size())));
}

std::string LineReader::first_comment_word() const {
  const std::vector<std::string> words = comment();
  return words.empty() ? std::string() : without_punctuation(words.front());
}

bool LineReader::at_section_name() const {
  return !at_end() && is_letter(words_.front().front()) &&
         std::ranges::none_of(words_,
                              [](const std::string& word) { return parse_real(word).has_value(); });
}

std::int64_t LineReader::integer(std::size_t column, std::string_view what) const {
  if (const auto value = parse_integer(words_.at(column))) return *value;
  fail(std::string(what) + " " + in_quotes(words_[column]) + " is not a 64-bit integer");
}

double LineReader::real(std::size_t column, std::string_view what) const {
  if (const auto value = parse_real(words_.at(column))) return *value;
  fail(std::string(what) + " " + in_quotes(words_[column]) + " is not a finite number");
}

void LineReader::fail_at(std::size_t line, const std::string& cause) const {
  refuse_file(name_ + ":" + std::to_string(line), cause);
}

std::vector<std::string> split(std::string_view text) {
  constexpr std::string_view blanks = " \t\f\v";
  std::vector<std::string> words;
  std::size_t begin = text.find_first_not_of(blanks);
  while (begin != std::string_view::npos) {
    const std::size_t end = std::min(text.find_first_of(blanks, begin), text.size());
    words.emplace_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(blanks, end);
  }
  return words;
}

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string without_punctuation(std::string_view word) {
  constexpr std::string_view marks = "()[]'\",.:;";
  word.remove_prefix(std::min(word.find_first_not_of(marks), word.size()));
  return std::string(word.substr(0, word.find_last_not_of(marks) + 1));
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(1, '\'');
  for (const char byte : text.substr(0, longest)) {
    shown.push_back(byte >= ' ' && byte <= '~' ? byte : '?');
  }
  if (text.size() > longest) shown.append("...");
  shown.push_back('\'');
  return shown;
}

}  // namespace xp::detail::md

#include "line_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "numbers.hpp"

namespace lj {
namespace {

struct Signature {
  std::string_view first_bytes;
  const char* cause;
};

constexpr std::array<Signature, 6> foreign_signatures{{
    {"\x1f\x8b", "the file is compressed with gzip; unpack it with gunzip"},
    {"\x28\xb5\x2f\xfd", "the file is compressed with zstd; unpack it with unzstd"},
    {"\xff\xfe", "the file is UTF-16 text; save it as UTF-8 or ASCII"},
    {"\xfe\xff", "the file is UTF-16 text; save it as UTF-8 or ASCII"},
    {"LammpS RestartT", "this is a binary restart file; convert it with write_data"},
    {"ITEM:", "this is a dump file; write a data file with write_data"},
}};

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

bool is_letter(char byte) { return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z'); }

}  // namespace

LineReader::LineReader(std::istream& input, std::string name)
    : input_(input.rdbuf()), name_(std::move(name)) {
  // A UTF-8 byte order mark is dropped with the title.
  if (!read_line()) fail_at(1, "the file is empty");
  check_signature();
  advance();
}

void LineReader::advance() {
  words_.clear();
  while (words_.empty() && read_line()) {
    words_ = split(std::string_view(line_).substr(0, line_.find('#')));
  }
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
  return true;
}

void LineReader::check_signature() const {
  if (line_number_ != 1) return;
  for (const Signature& signature : foreign_signatures) {
    if (line_.starts_with(signature.first_bytes)) fail(signature.cause);
  }
}

std::string LineReader::text() const {
  std::string joined;
  for (const std::string& word : words_) {
    if (!joined.empty()) joined += ' ';
    joined += word;
  }
  return joined;
}

std::string LineReader::first_comment_word() const {
  const std::size_t mark = line_.find('#');
  if (mark == std::string::npos) return {};
  const std::vector<std::string> comment = split(std::string_view(line_).substr(mark + 1));
  return comment.empty() ? std::string() : comment.front();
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
  throw FileError(name_ + ":" + std::to_string(line) + ": " + cause);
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

}  // namespace lj

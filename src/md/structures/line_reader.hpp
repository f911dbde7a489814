#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace xp::detail::md {

/// The message starts with the file's name, and with the line where there is one.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse_file(const std::string& place, const std::string& cause) {
  throw FileError(place + ": " + cause);
}

/// Walks the lines of a text file that hold words. A comment runs from `#` to the end of its line.
class LineReader {
 public:
  enum class Start : std::uint8_t { after_title, at_first_line };

  /// Stops at the first such line. Refuses input that is not plain text.
  LineReader(std::istream& input, std::string name, Start start = Start::after_title);

  const std::string& first_line() const { return first_line_; }
  /// Reads ahead, and fails if the file's first lines are those of another known format.
  void refuse_other_formats();

  void advance();
  /// Moves to the very next line, even a blank one, and returns whether there is one. Only
  /// whole_line() is then valid.
  bool advance_one_line() { return read_line(); }
  const std::string& whole_line() const { return line_; }
  bool at_end() const { return words_.empty(); }

  std::size_t line_number() const { return line_number_; }
  const std::vector<std::string>& words() const { return words_; }
  /// The words joined by single spaces.
  std::string text() const;
  /// The words after `#`.
  std::vector<std::string> comment() const;
  /// The first word after `#`, without its punctuation, or nothing.
  std::string first_comment_word() const;
  /// Section names start with a letter and, unlike the lines of a section, hold no number.
  bool at_section_name() const;

  /// These fail with a message that calls the word `what`.
  std::int64_t integer(std::size_t column, std::string_view what) const;
  double real(std::size_t column, std::string_view what) const;

  [[noreturn]] void fail(const std::string& cause) const { fail_at(line_number_, cause); }
  [[noreturn]] void fail_at(std::size_t line, const std::string& cause) const;

 private:
  bool read_line();
  bool take_words();
  void check_signature() const;

  std::streambuf* input_;
  std::string name_;
  std::string first_line_;
  std::vector<std::vector<std::string>> opening_;
  std::string line_;
  std::vector<std::string> words_;
  std::size_t line_number_ = 0;
};

/// The words between blanks.
std::vector<std::string> split(std::string_view text);

std::string in_lower_case(std::string text);

/// Drops the brackets, quotes and stops around a word of a comment or a title.
std::string without_punctuation(std::string_view word);

/// Text from a file, made short and printable for a message.
std::string in_quotes(std::string_view text);

}  // namespace xp::detail::md

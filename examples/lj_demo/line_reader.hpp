#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace lj {

/// The message starts with the file's name, and with the line where there is one.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Walks the lines of a data file that hold words, after the title line.
class LineReader {
 public:
  /// Stops at the first such line. Refuses input that is not plain text.
  LineReader(std::istream& input, std::string name);

  void advance();
  bool at_end() const { return words_.empty(); }

  std::size_t line_number() const { return line_number_; }
  const std::vector<std::string>& words() const { return words_; }
  /// The words joined by single spaces.
  std::string text() const;
  /// The first word after `#`, or nothing.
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
  void check_signature() const;

  std::streambuf* input_;
  std::string name_;
  std::string line_;
  std::vector<std::string> words_;
  std::size_t line_number_ = 0;
};

/// Text from a file, made short and printable for a message.
std::string in_quotes(std::string_view text);

}  // namespace lj

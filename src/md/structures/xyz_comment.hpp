#pragma once

// The second line of a frame in extended XYZ, which holds pairs of the form key=value.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "md/structures/line_reader.hpp"

namespace xp::detail::md {

/// Keys are compared without regard to case. Words that are not pairs are ignored, so that the free
/// text of a plain XYZ file gives no keys.
class XyzComment {
 public:
  /// Reads the reader's current line, and blames that line for any fault.
  explicit XyzComment(const LineReader& lines);

  bool has(const std::string& key) const;
  /// Returns the words of a value, without its quotes, brackets and commas.
  std::vector<std::string> words(const std::string& key) const;
  /// Returns nothing for a key that is absent. There must be one of the given counts of numbers.
  std::optional<std::vector<double>> numbers(const std::string& key,
                                             std::initializer_list<std::size_t> counts) const;

  [[noreturn]] void fail(const std::string& cause) const { lines_.fail_at(line_, cause); }

 private:
  const LineReader& lines_;
  std::size_t line_;
  std::multimap<std::string, std::string> values_;
};

}  // namespace xp::detail::md

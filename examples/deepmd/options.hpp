#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace deepmd {

struct Options {
  std::string model;
  std::string input;
  std::optional<std::string> output;
  std::array<int, 3> repeat{1, 1, 1};
  /// The element of each of the input's atom types.
  std::vector<std::string> types;
  /// Empty if the data file is to say.
  std::string atom_style;
  /// Empty if the model file is to say.
  std::string backend;
  bool float32 = false;
  std::int64_t frames = std::numeric_limits<std::int64_t>::max();
  int timed_runs = 0;
};

/// Unset after --help. Throws at a mistake.
std::optional<Options> parse_options(const std::vector<char*>& arguments);

}  // namespace deepmd

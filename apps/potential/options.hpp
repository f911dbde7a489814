#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace xp_apps {

struct Options {
  /// This starts the program's messages.
  std::string program;
  std::string model;
  /// This is empty only if the model is to be saved.
  std::string input;
  std::optional<std::string> output;
  std::optional<std::string> save;
  std::array<int, 3> repeat{1, 1, 1};
  /// The element of each of the input's atom types.
  std::vector<std::string> types;
  /// Empty if the data file is to say.
  std::string atom_style;
  /// Empty if the model file is to say.
  std::string backend;
  bool float32 = false;
  bool tables = false;
  std::optional<double> table_tolerance;
  std::optional<double> table_shortest;
  /// Unless they are empty, these overrule the input's.
  std::vector<double> frame_parameters;
  std::vector<double> atom_parameters;
  bool reads_labels = true;
  std::optional<std::string> label_prefix;
  std::int64_t frames = std::numeric_limits<std::int64_t>::max();
  int timed_runs = 0;
};

/// Unset after --help. Throws at a mistake.
std::optional<Options> parse_options(const std::string& program,
                                     const std::vector<char*>& arguments);

}  // namespace xp_apps

#pragma once

// The errors against an input's labels, with the definitions and the words of `dp test`.

#include <array>
#include <ostream>
#include <string>

#include "output.hpp"

namespace xp_apps {

class LabelErrors {
 public:
  void add(const md::Frame& frame, const Results& results);
  /// Prints nothing if no frame had a label.
  void print(std::ostream& out, const std::string& subject) const;

 private:
  struct Sums {
    double absolute = 0;
    double squared = 0;
    double count = 0;

    void add(double error);
  };

  std::size_t frames_ = 0;
  Sums energy_;
  Sums energy_per_atom_;
  Sums force_;
  Sums virial_;
  Sums virial_per_atom_;
  Sums stress_;
};

}  // namespace xp_apps

#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "md/structures/system.hpp"

namespace lj {

using xp::detail::md::System;
using xp::detail::md::Vec3;

struct CallTime {
  std::string label;
  double seconds = 0;
};

/// One weight per edge, and one of each other value per atom.
struct Results {
  std::vector<Vec3> forces;
  std::vector<double> energies;
  std::vector<std::int64_t> coordination;
  std::vector<double> weights;
};

/// There must be at least one atom.
void print_results(std::ostream& out, const Results& results);

void print_times(std::ostream& out, const std::vector<CallTime>& times);

/// Lines `id fx fy fz`, with enough digits to read back the same doubles.
std::string format_forces(const System& system, const Results& results);

}  // namespace lj

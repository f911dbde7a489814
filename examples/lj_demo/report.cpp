#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <limits>
#include <numeric>
#include <sstream>

namespace lj {
namespace {

constexpr int full_precision = std::numeric_limits<double>::max_digits10;

/// Neumaier's sum, whose error does not grow with the number of atoms.
double compensated_sum(const std::vector<double>& values) {
  double sum = 0;
  double lost = 0;
  for (const double value : values) {
    const double next = sum + value;
    lost += std::abs(sum) >= std::abs(value) ? (sum - next) + value : (value - next) + sum;
    sum = next;
  }
  return sum + lost;
}

template <class Number>
std::string summary(const std::vector<Number>& values) {
  if (values.empty()) return "none";
  const auto [least, most] = std::ranges::minmax(values);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0, [](double total, Number v) {
    return total + static_cast<double>(v);
  });
  std::ostringstream text;
  text << "min " << least << ", mean " << sum / static_cast<double>(values.size()) << ", max "
       << most;
  return text.str();
}

}  // namespace

void print_results(std::ostream& out, const Results& results) {
  const std::size_t atoms = results.energies.size();
  const double energy = compensated_sum(results.energies);
  std::ostringstream text;
  text << "atoms: " << atoms << '\n'
       << "pairs: " << results.weights.size() << " (each counted from both ends)\n"
       << "energy: " << std::setprecision(full_precision) << energy << '\n'
       << "energy per atom: " << std::setprecision(8) << energy / static_cast<double>(atoms) << '\n'
       << "coordination: " << summary(results.coordination) << '\n'
       << "neighbour weights: " << summary(results.weights) << '\n';
  out << text.str();
}

void print_times(std::ostream& out, const std::vector<CallTime>& times) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(3);
  for (const CallTime& call : times) {
    text << "  " << std::left << std::setw(32) << call.label << std::right << std::setw(10)
         << 1e3 * call.seconds << " ms\n";
  }
  out << text.str();
}

std::string format_forces(const System& system, const Results& results) {
  std::ostringstream text;
  text << std::setprecision(full_precision);
  for (std::size_t atom = 0; atom < system.ids.size(); ++atom) {
    const Vec3& force = results.forces[atom];
    text << system.ids[atom] << ' ' << force.x << ' ' << force.y << ' ' << force.z << '\n';
  }
  return text.str();
}

}  // namespace lj

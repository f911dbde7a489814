#include "label_errors.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace xp_apps {

void LabelErrors::Sums::add(double error) {
  absolute += std::abs(error);
  squared += error * error;
  ++count;
}

void LabelErrors::add(const md::Frame& frame, const Results& results) {
  const md::Labels& labels = frame.labels;
  if (labels.empty()) return;
  ++frames_;
  const auto atoms = static_cast<double>(frame.system.ids.size());
  if (labels.energy) {
    const double error = numbers_in(results, "energy")[0] - *labels.energy;
    energy_.add(error);
    energy_per_atom_.add(error / atoms);
  }
  const double* force = numbers_in(results, "force").data();
  for (const md::Vec3& label : labels.forces) {
    for (const double component : {label.x, label.y, label.z}) force_.add(*force++ - component);
  }
  for (std::size_t k = 0; labels.virial && k < 9; ++k) {
    const double error = numbers_in(results, "virial")[k] - (*labels.virial)[k];
    virial_.add(error);
    virial_per_atom_.add(error / atoms);
    if (has_volume(frame.system.box)) stress_.add(error / volume(frame.system.box));
  }
}

void LabelErrors::print(std::ostream& out, const std::string& subject) const {
  if (frames_ == 0) return;
  std::ostringstream text;
  text << "# errors of " << subject << "\n# number of test data : " << frames_ << '\n'
       << std::left << std::scientific;
  const auto print_pair = [&](const std::string& name, const char* suffix, const Sums& sums,
                              const char* unit) {
    if (sums.count == 0) return;
    text << std::setw(19) << name + " MAE" + suffix << ": " << sums.absolute / sums.count << unit
         << std::setw(19) << name + " RMSE" + suffix << ": " << std::sqrt(sums.squared / sums.count)
         << unit;
  };
  print_pair("Energy", "", energy_, " eV\n");
  print_pair("Energy", "/Natoms", energy_per_atom_, " eV\n");
  print_pair("Force ", "", force_, " eV/A\n");
  print_pair("Virial", "", virial_, " eV\n");
  print_pair("Virial", "/Natoms", virial_per_atom_, " eV\n");
  print_pair("Stress", "", stress_, " eV/A^3\n");
  out << text.str();
}

}  // namespace xp_apps

#include "xp/detail/elements.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace xp::detail::md {
namespace {

struct Element {
  std::string_view symbol;
  double mass;
};

// IUPAC's standard atomic weights, or the mass of a long-lived isotope where there is none.
constexpr Element periodic_table[] = {
    {"H", 1.008},    {"He", 4.003},   {"Li", 6.94},    {"Be", 9.012},   {"B", 10.81},
    {"C", 12.011},   {"N", 14.007},   {"O", 15.999},   {"F", 18.998},   {"Ne", 20.18},
    {"Na", 22.99},   {"Mg", 24.305},  {"Al", 26.982},  {"Si", 28.085},  {"P", 30.974},
    {"S", 32.06},    {"Cl", 35.45},   {"Ar", 39.948},  {"K", 39.098},   {"Ca", 40.078},
    {"Sc", 44.956},  {"Ti", 47.867},  {"V", 50.941},   {"Cr", 51.996},  {"Mn", 54.938},
    {"Fe", 55.845},  {"Co", 58.933},  {"Ni", 58.693},  {"Cu", 63.546},  {"Zn", 65.38},
    {"Ga", 69.723},  {"Ge", 72.63},   {"As", 74.922},  {"Se", 78.971},  {"Br", 79.904},
    {"Kr", 83.798},  {"Rb", 85.468},  {"Sr", 87.62},   {"Y", 88.906},   {"Zr", 91.224},
    {"Nb", 92.906},  {"Mo", 95.95},   {"Tc", 97.907},  {"Ru", 101.07},  {"Rh", 102.906},
    {"Pd", 106.42},  {"Ag", 107.868}, {"Cd", 112.414}, {"In", 114.818}, {"Sn", 118.71},
    {"Sb", 121.76},  {"Te", 127.6},   {"I", 126.904},  {"Xe", 131.293}, {"Cs", 132.905},
    {"Ba", 137.327}, {"La", 138.905}, {"Ce", 140.116}, {"Pr", 140.908}, {"Nd", 144.242},
    {"Pm", 144.913}, {"Sm", 150.36},  {"Eu", 151.964}, {"Gd", 157.25},  {"Tb", 158.925},
    {"Dy", 162.5},   {"Ho", 164.93},  {"Er", 167.259}, {"Tm", 168.934}, {"Yb", 173.054},
    {"Lu", 174.967}, {"Hf", 178.49},  {"Ta", 180.948}, {"W", 183.84},   {"Re", 186.207},
    {"Os", 190.23},  {"Ir", 192.217}, {"Pt", 195.084}, {"Au", 196.967}, {"Hg", 200.592},
    {"Tl", 204.38},  {"Pb", 207.2},   {"Bi", 208.98},  {"Po", 208.982}, {"At", 209.987},
    {"Rn", 222.018}, {"Fr", 223.02},  {"Ra", 226.025}, {"Ac", 227.028}, {"Th", 232.038},
    {"Pa", 231.036}, {"U", 238.029},  {"Np", 237.048}, {"Pu", 244.064}, {"Am", 243.061},
    {"Cm", 247.07},  {"Bk", 247.07},  {"Cf", 251.08},  {"Es", 252.083}, {"Fm", 257.095},
    {"Md", 258.098}, {"No", 259.101}, {"Lr", 262.11}};

constexpr Element heavy_hydrogens[] = {{"D", 2.014}, {"H", 2.014}, {"T", 3.016}, {"H", 3.016}};

double tolerance_of(double mass) {
  if (mass == std::round(mass)) return 0.5;
  // Tables of different years disagree by about this much.
  const double revisions = 0.015 + 5e-4 * mass;
  return std::abs(10 * mass - std::round(10 * mass)) < 1e-9 ? revisions + 0.05 : revisions;
}

}  // namespace

bool is_element(std::string_view name) {
  return std::ranges::count(periodic_table, name, &Element::symbol) > 0;
}

std::optional<std::string_view> element_of_number(std::int64_t number) {
  if (number < 1 || number > std::ssize(periodic_table)) return std::nullopt;
  return periodic_table[number - 1].symbol;
}

bool may_stand_for(std::string_view name, std::string_view symbol) {
  if (is_element(name)) return name == symbol;
  return name.size() <= symbol.size() + 2 &&
         std::ranges::equal(
             name.substr(0, symbol.size()), symbol,
             [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
}

bool may_stand_for_an_element(std::string_view name) {
  return std::ranges::any_of(
      periodic_table, [&](const Element& element) { return may_stand_for(name, element.symbol); });
}

std::vector<std::string_view> elements_of_mass(double mass) {
  std::vector<std::string_view> symbols;
  const auto consider = [&](const Element& element) {
    if (std::abs(element.mass - mass) <= tolerance_of(mass)) symbols.push_back(element.symbol);
  };
  std::ranges::for_each(periodic_table, consider);
  std::ranges::for_each(heavy_hydrogens, consider);
  return symbols;
}

}  // namespace xp::detail::md

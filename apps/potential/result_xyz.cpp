#include "result_xyz.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "md/structures/line_reader.hpp"

namespace xp_apps {
namespace {

// Each number gets the fewest digits that read back as the same double. ASE takes a word without
// a point for an integer.
void append_numbers(std::string& text, std::span<const double> numbers) {
  for (const double number : numbers) {
    char digits[32];
    const std::string_view word(digits, std::to_chars(digits, std::end(digits), number).ptr);
    if (!text.ends_with('"') && !text.ends_with('=')) text += ' ';
    text.append(word).append(word.find_first_of(".e") == std::string_view::npos ? ".0" : "");
  }
}

void append_vector(std::string& text, const md::Vec3& vector) {
  append_numbers(text, std::array{vector.x, vector.y, vector.z});
}

void append_pair(std::string& text, const char* key, std::span<const double> numbers) {
  const char* quote = numbers.size() > 1 ? "\"" : "";
  text.append(" ").append(key).append("=").append(quote);
  append_numbers(text, numbers);
  text.append(quote);
}

std::string comment_line(const md::Frame& frame, const Results& results) {
  const auto& [a, b, c] = frame.system.box;
  std::string text = "Properties=species:S:1:pos:R:3:forces:R:3:energies:R:1:atom_virial:R:9";
  if (!frame.labels.forces.empty()) text += ":REF_forces:R:3";
  if (!frame.atom_parameters.empty())
    text += ":aparam:R:" + std::to_string(frame.atom_parameters.size() / frame.system.ids.size());
  if (norm(a) + norm(b) + norm(c) > 0)
    append_pair(text, "Lattice", std::array{a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z});
  const auto flag = [&](std::size_t axis) { return frame.system.periodic[axis] ? 'T' : 'F'; };
  text += " pbc=";
  text += {'"', flag(0), ' ', flag(1), ' ', flag(2), '"'};
  append_pair(text, "energy", numbers_in(results, "energy"));
  const std::span<const double> virial = numbers_in(results, "virial");
  append_pair(text, "virial", virial);
  if (has_volume(frame.system.box)) {
    std::array<double, 9> stress{};
    for (std::size_t k = 0; k < 9; ++k)
      stress[k] = -(virial[k] + virial[k % 3 * 3 + k / 3]) / (2 * volume(frame.system.box));
    append_pair(text, "stress", stress);
  }
  if (frame.labels.energy) append_pair(text, "REF_energy", {&*frame.labels.energy, 1});
  if (frame.labels.virial) append_pair(text, "REF_virial", *frame.labels.virial);
  if (!frame.frame_parameters.empty()) append_pair(text, "fparam", frame.frame_parameters);
  return text;
}

}  // namespace

void ResultXyz::require_room_for(const Frames& frames, const xp::Potential& potential) {
  species_ = potential.elements();
  const auto is_plain = [](char letter) {
    return letter > ' ' && letter <= '~' && letter != '"' && letter != '#';
  };
  for (const Source& source : frames.sources()) {
    for (const auto& [number, type] : source.mapping.places) {
      if (!species_[type].empty() && std::ranges::all_of(species_[type], is_plain)) continue;
      throw std::runtime_error("the model's type " + md::in_quotes(species_[type]) +
                               " cannot be a species in extended XYZ; give --output a folder");
    }
  }
}

void ResultXyz::add(const md::Frame& frame, const Results& results) {
  const md::System& system = frame.system;
  const std::size_t atoms = system.ids.size();
  const auto row = [&](std::span<const double> all, std::size_t atom) {
    return all.subspan(atom * (all.size() / atoms), all.size() / atoms);
  };
  const std::array columns{numbers_in(results, "force"), numbers_in(results, "atom_energy"),
                           numbers_in(results, "atom_virial")};
  std::string text = std::to_string(atoms) + '\n' + comment_line(frame, results) + '\n';
  for (std::size_t atom = 0; atom < atoms; ++atom) {
    text += species_[system.types[atom]];
    append_vector(text, system.positions[atom]);
    for (const std::span<const double> all : columns) append_numbers(text, row(all, atom));
    if (!frame.labels.forces.empty()) append_vector(text, frame.labels.forces[atom]);
    append_numbers(text, row(frame.atom_parameters, atom));
    text += '\n';
  }
  text_ += text;
}

}  // namespace xp_apps

#include "md/structures/data_atoms.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

/// Column 0 is the id. The position ends the line, unless three image flags follow it.
struct Style {
  std::string_view name;
  std::size_t columns;
  std::size_t type_column;
};

constexpr std::size_t image_flag_count = 3;

constexpr std::array<Style, 6> supported_styles{{
    {"atomic", 5, 1},
    {"charge", 6, 1},
    {"molecular", 6, 2},
    {"bond", 6, 2},
    {"angle", 6, 2},
    {"full", 7, 2},
}};

constexpr auto unsupported_styles = std::to_array<std::string_view>(
    {"amoeba", "apip",     "body",      "bpm/sphere",   "dielectric", "dipole", "dpd",
     "edpd",   "electron", "ellipsoid", "hybrid",       "line",       "mdpd",   "meso",
     "oxdna",  "peri",     "rheo",      "rheo/thermal", "smd",        "sph",    "sphere",
     "spin",   "tdpd",     "template",  "tri",          "wavepacket"});

struct Atom {
  std::int64_t id = 0;
  std::size_t line = 0;
  Vec3 position;
  /// Columns 1 and 2 as types, since a later line may settle which of them it is.
  std::array<std::int64_t, 2> types{};
  bool has_positive_fourth_column = false;
};

/// The word that may be a style's name: the one after `atom_style`, or else the first if
/// `may_lead`.
std::string style_word(const std::vector<std::string>& words, bool may_lead) {
  auto place = std::ranges::find(words, "atom_style");
  place = place != words.end() ? place + 1 : (may_lead ? words.begin() : place);
  if (place == words.end()) return {};
  const std::string word = without_punctuation(*place);
  return word.substr(0, word.find("/kk"));
}

/// The style that the caller or the comment on the `Atoms` line names, or else all styles.
std::vector<Style> hinted_styles(const LineReader& lines, const std::string& given,
                                 const std::string& title_style) {
  const std::string hint = given.empty() ? style_word(lines.comment(), true) : given;
  for (const Style& style : supported_styles) {
    if (style.name == hint) return {style};
  }
  for (const std::string& name : {hint, title_style}) {
    if (given.empty() && std::ranges::count(unsupported_styles, name) == 0) continue;
    lines.fail("atom style " + in_quotes(name) +
               " is not supported; use atomic, charge, molecular, bond, angle or full");
  }
  return {supported_styles.begin(), supported_styles.end()};
}

/// Six columns may be of charge or molecular style. Bonds decide, and so does VMD's title.
void keep_styles_that_the_header_allows(std::vector<Style>& styles, const DataHeader& header,
                                        const std::string& title_style) {
  const auto is_other = [&](const Style& style) { return style.name != title_style; };
  if (!std::ranges::all_of(styles, is_other)) std::erase_if(styles, is_other);
  if (styles.size() > 1 && header.has_topology)
    std::erase_if(styles, [](const Style& style) { return style.type_column == 1; });
}

void keep_styles_of_this_width(const LineReader& lines, std::vector<Style>& styles) {
  const std::size_t columns = lines.words().size();
  const bool is_hinted = styles.size() == 1;
  const Style first = styles.front();
  std::erase_if(styles, [&](const Style& style) {
    return columns != style.columns && columns != style.columns + image_flag_count;
  });
  if (!styles.empty()) return;
  const std::string found = ", but this one has " + std::to_string(columns);
  if (!is_hinted) lines.fail("an atom line has 5 to 10 columns" + found);
  lines.fail("an atom line of style " + in_quotes(first.name) + " has " +
             std::to_string(first.columns) + " columns, or " +
             std::to_string(first.columns + image_flag_count) + " with image flags" + found);
}

/// Why the columns between the id and the position do not fit `style`; empty if they do.
std::string misfit(const std::vector<std::string>& words, const Style& style,
                   const DataHeader& header, const TypeLabels& labels) {
  const std::string& type = words[style.type_column];
  if (const auto number = parse_integer(type)) {
    if (*number < 1) return "atom type " + type + " is out of range: types start at 1";
    if (*number > header.type_count) {
      return "atom type " + type + " is out of range: the header declares " +
             std::to_string(header.type_count) + " atom types";
    }
  } else if (!labels.contains(type)) {
    return "atom type " + in_quotes(type) +
           " is neither an integer nor a label from an earlier Atom Type Labels section";
  }

  const bool has_molecule = style.type_column == 2;
  if (has_molecule && !parse_integer(words[1])) {
    return "the molecule id " + in_quotes(words[1]) + " is not an integer";
  }
  const std::size_t after_type = style.type_column + 1;
  const bool has_charge = after_type + 3 < style.columns;
  if (has_charge && !parse_real(words[after_type])) {
    return "the charge " + in_quotes(words[after_type]) + " is not a finite number";
  }
  return {};
}

/// Each style stays until a line rules it out.
void keep_styles_that_fit(const LineReader& lines, std::vector<Style>& styles,
                          const DataHeader& header, const TypeLabels& labels) {
  const Style first = styles.front();
  std::erase_if(styles, [&](const Style& style) {
    return !misfit(lines.words(), style, header, labels).empty();
  });
  if (styles.empty()) {
    lines.fail(misfit(lines.words(), first, header, labels) + " (read as style " +
               in_quotes(first.name) + ")");
  }
}

Atom read_atom(const LineReader& lines, const Style& style, const TypeLabels& labels) {
  Atom atom;
  for (std::size_t k = 0; k < atom.types.size(); ++k)
    atom.types[k] = type_named(lines.words()[k + 1], labels);
  atom.has_positive_fourth_column = parse_real(lines.words()[3]) > 0;
  atom.id = lines.integer(0, "the atom id");
  atom.line = lines.line_number();
  const std::size_t x = style.columns - 3;
  atom.position = {lines.real(x, "the x coordinate"), lines.real(x + 1, "the y coordinate"),
                   lines.real(x + 2, "the z coordinate")};
  // Image flags change no periodic distance, but a bad one shows that the style is another.
  for (std::size_t column = style.columns; column < lines.words().size(); ++column) {
    if (parse_integer(lines.words()[column])) continue;
    lines.fail("the image flag " + in_quotes(lines.words()[column]) +
               " is not an integer, so the atom style is not " + in_quotes(style.name) +
               " but one that is not supported, such as electron, spin or dipole");
  }
  return atom;
}

void sort_by_id(const LineReader& lines, std::vector<Atom>& atoms) {
  // LAMMPS's way to leave atoms unnumbered.
  if (std::ranges::all_of(atoms, [](const Atom& atom) { return atom.id == 0; })) {
    std::int64_t id = 0;
    for (Atom& atom : atoms) atom.id = ++id;
  }
  std::ranges::sort(atoms, {}, [](const Atom& atom) { return std::pair(atom.id, atom.line); });
  if (atoms.front().id < 1) {
    lines.fail_at(atoms.front().line,
                  "the atom id " + std::to_string(atoms.front().id) + " is not positive");
  }
  for (std::size_t k = 1; k < atoms.size(); ++k) {
    if (atoms[k].id == atoms[k - 1].id) {
      lines.fail_at(atoms[k].line, "duplicate atom id " + std::to_string(atoms[k].id) +
                                       ", first used on line " + std::to_string(atoms[k - 1].line));
    }
  }
}

/// A style that fits as well as `styles.front()`, but takes the types from the other column.
std::string_view rival_of(const std::vector<Style>& styles, const std::vector<Atom>& atoms,
                          const DataHeader& header, bool is_named) {
  if (is_named ||
      std::ranges::all_of(atoms, [](const Atom& atom) { return atom.types[0] == atom.types[1]; }))
    return {};
  if (styles.front().type_column != styles.back().type_column)
    return std::ranges::find(styles, 2, &Style::type_column)->name;
  // `id type diameter density x y z` reads as the full style, with a positive charge on every atom.
  const bool may_be_spheres = std::ranges::all_of(atoms, [&](const Atom& atom) {
    return atom.has_positive_fourth_column && atom.types[0] >= 1 &&
           atom.types[0] <= header.type_count;
  });
  return styles.front().name == "full" && !header.has_topology && may_be_spheres ? "sphere" : "";
}

/// Finds the types whose atoms all have one comment, for either column that the type may be in.
class AtomComments {
 public:
  void add(const LineReader& lines, const Atom& atom) {
    const std::string word = lines.first_comment_word();
    for (std::size_t k = 0; k < atom.types.size(); ++k) {
      TypeNote& note = notes_[k]
                           .try_emplace(atom.types[k], TypeNote{TypeNote::Source::comment,
                                                                atom.line, atom.types[k], word})
                           .first->second;
      if (note.name != word) note.name.clear();
    }
  }

  std::vector<TypeNote> notes(const Style& style) const {
    std::vector<TypeNote> notes;
    for (const auto& [type, note] : notes_[style.type_column - 1]) {
      if (!note.name.empty()) notes.push_back(note);
    }
    return notes;
  }

 private:
  std::array<std::map<std::int64_t, TypeNote>, 2> notes_;
};

}  // namespace

std::int64_t type_named(const std::string& word, const TypeLabels& labels) {
  return parse_integer(word).value_or(labels.contains(word) ? labels.at(word) : 0);
}

System read_atoms(LineReader& lines, const DataHeader& header, const TypeLabels& labels,
                  const std::string& style) {
  const auto declared = static_cast<std::size_t>(header.atom_count);
  const std::string title_style = style_word(split(lines.first_line()), false);
  std::vector<Style> styles = hinted_styles(lines, style, title_style);
  const bool is_named = styles.size() == 1 || title_style == "full";
  AtomComments comments;
  std::vector<Atom> atoms;  // not reserved, because the header's count may be wrong
  std::size_t columns = 0;

  for (lines.advance(); !lines.at_end() && !lines.at_section_name(); lines.advance()) {
    if (atoms.size() == declared) {
      lines.fail("too many atoms: the header declares " + std::to_string(declared) +
                 ", so a section name or the end of the file should be here");
    }
    if (atoms.empty()) {
      columns = lines.words().size();
      keep_styles_of_this_width(lines, styles);
      keep_styles_that_the_header_allows(styles, header, title_style);
    } else if (lines.words().size() != columns) {
      lines.fail("this atom line has " + std::to_string(lines.words().size()) +
                 " columns, but those before it have " + std::to_string(columns));
    }
    keep_styles_that_fit(lines, styles, header, labels);
    atoms.push_back(read_atom(lines, styles.front(), labels));
    comments.add(lines, atoms.back());
  }
  if (atoms.size() < declared) {
    lines.fail(std::string("too few atoms: the ") + (lines.at_end() ? "file" : "Atoms section") +
               " ends after " + std::to_string(atoms.size()) + " of the " +
               std::to_string(declared) + " that the header declares");
  }

  sort_by_id(lines, atoms);
  System system;
  system.box = header.box;
  system.description = {lines.first_line(), comments.notes(styles.front()),
                        std::string(styles.front().name),
                        std::string(rival_of(styles, atoms, header, is_named))};
  for (const Atom& atom : atoms) {
    system.ids.push_back(atom.id);
    system.positions.push_back(atom.position);
    system.types.push_back(atom.types[styles.front().type_column - 1]);
  }
  return system;
}

}  // namespace xp::detail::md

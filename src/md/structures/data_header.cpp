#include "md/structures/data_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

enum class Kind : std::uint8_t { count, restricted_box, general_box };

struct Keyword {
  std::string_view name;
  std::size_t value_count;
  Kind kind;
};

constexpr std::array<Keyword, 10> keywords{{
    {"atoms", 1, Kind::count},
    {"atom types", 1, Kind::count},
    {"xlo xhi", 2, Kind::restricted_box},
    {"ylo yhi", 2, Kind::restricted_box},
    {"zlo zhi", 2, Kind::restricted_box},
    {"xy xz yz", 3, Kind::restricted_box},
    {"avec", 3, Kind::general_box},
    {"bvec", 3, Kind::general_box},
    {"cvec", 3, Kind::general_box},
    {"abc origin", 3, Kind::general_box},
}};

/// Keeps products of edges finite.
constexpr double largest_box_value = 1e50;

struct Entry {
  std::size_t line = 0;
  Kind kind = Kind::count;
  std::int64_t count = 0;
  std::array<double, 3> values{};
};

using Entries = std::map<std::string_view, Entry>;

const Keyword* find_keyword(const LineReader& lines) {
  const std::string text = lines.text();
  for (const Keyword& keyword : keywords) {
    if (!text.ends_with(keyword.name)) continue;
    const std::size_t start = text.size() - keyword.name.size();
    if (start > 0 && text[start - 1] == ' ') return &keyword;
  }
  return nullptr;
}

/// Lines such as `12 bonds`. Nothing else is skipped: a misspelt tilt line would change the box.
bool at_other_count(const LineReader& lines) {
  const std::vector<std::string>& words = lines.words();
  return words.size() > 1 && parse_integer(words.front()).has_value() &&
         std::none_of(words.begin() + 1, words.end(),
                      [](const std::string& word) { return parse_real(word).has_value(); });
}

/// Such a count says something about the atom style, though it has no effect of its own.
void read_other_count(const LineReader& lines, DataHeader& header) {
  if (parse_integer(lines.words()[0]) <= 0) return;
  const auto counts = [&](std::initializer_list<std::string_view> things) {
    return std::ranges::count(things, lines.words()[1]) > 0;
  };
  if (counts({"ellipsoids", "lines", "triangles", "bodies"})) {
    lines.fail(in_quotes(lines.text()) +
               " belongs to an atom style of extended particles, which is not supported");
  }
  if (counts({"bonds", "angles", "dihedrals", "impropers"})) header.has_topology = true;
}

void read_type_names(const LineReader& lines, std::int64_t count, DataHeader& header) {
  const std::vector<std::string> names = lines.comment();
  for (std::int64_t k = 0; k < count && count == std::ssize(names); ++k)
    header.notes.push_back(
        {TypeNote::Source::comment, lines.line_number(), k + 1, without_punctuation(names[k])});
}

Entry read_entry(const LineReader& lines, const Keyword& keyword) {
  const auto name_words = static_cast<std::size_t>(1 + std::ranges::count(keyword.name, ' '));
  const std::size_t found = lines.words().size() - name_words;
  if (found != keyword.value_count) {
    lines.fail(in_quotes(keyword.name) + " takes " + std::to_string(keyword.value_count) +
               " value(s), but the line has " + std::to_string(found));
  }

  Entry entry;
  entry.line = lines.line_number();
  entry.kind = keyword.kind;
  if (keyword.kind == Kind::count) {
    entry.count = lines.integer(0, "the count");
    if (entry.count < 1) {
      lines.fail("the header declares " + in_quotes(lines.text()) + "; at least 1 is needed");
    }
    return entry;
  }
  for (std::size_t column = 0; column < found; ++column) {
    entry.values.at(column) = lines.real(column, "the box value");
    if (std::abs(entry.values.at(column)) > largest_box_value) {
      lines.fail("the box value " + in_quotes(lines.words()[column]) + " is beyond the limit of " +
                 format_real(largest_box_value));
    }
  }
  return entry;
}

Entries read_entries(LineReader& lines, DataHeader& header) {
  Entries entries;
  for (; !lines.at_end(); lines.advance()) {
    if (const Keyword* keyword = find_keyword(lines)) {
      const auto [place, is_new] = entries.emplace(keyword->name, read_entry(lines, *keyword));
      if (keyword->name == "atom types") read_type_names(lines, place->second.count, header);
      if (!is_new) {
        lines.fail(in_quotes(keyword->name) + " was already given on line " +
                   std::to_string(place->second.line));
      }
    } else if (lines.at_section_name()) {
      break;
    } else if (at_other_count(lines)) {
      read_other_count(lines, header);
    } else {
      lines.fail("expected a header line or a section name, found " + in_quotes(lines.text()));
    }
  }
  return entries;
}

Entry required(const LineReader& lines, const Entries& entries, std::string_view name) {
  const auto place = entries.find(name);
  if (place == entries.end()) {
    lines.fail("the header ends with no " + in_quotes(name) + " line" +
               (name == "atoms" ? " (line 1 is a title, and is never read)" : ""));
  }
  return place->second;
}

Vec3 as_vector(const Entry& entry) { return {entry.values[0], entry.values[1], entry.values[2]}; }

Box restricted_box(const LineReader& lines, const Entries& entries) {
  const auto length = [&](std::string_view name) {
    const Entry bounds = required(lines, entries, name);
    if (bounds.values[1] <= bounds.values[0]) {
      lines.fail_at(bounds.line,
                    "the upper bound of " + in_quotes(name) + " must exceed the lower");
    }
    return bounds.values[1] - bounds.values[0];
  };
  const Vec3 tilt = entries.contains("xy xz yz") ? as_vector(entries.at("xy xz yz")) : Vec3{};
  const Box box{{length("xlo xhi"), 0, 0},
                {tilt.x, length("ylo yhi"), 0},
                {tilt.y, tilt.z, length("zlo zhi")}};
  if (!std::isnormal(volume(box))) {
    lines.fail_at(entries.at("zlo zhi").line, "the box has no volume");
  }
  return box;
}

Box general_box(const LineReader& lines, const Entries& entries) {
  for (const auto& [name, entry] : entries) {
    if (entry.kind == Kind::restricted_box) {
      lines.fail_at(entry.line,
                    in_quotes(name) + " cannot be mixed with avec, bvec, cvec or abc origin");
    }
  }
  const auto edge = [&](std::string_view name) {
    return as_vector(required(lines, entries, name));
  };
  const Box box{edge("avec"), edge("bvec"), edge("cvec")};
  if (!has_volume(box)) {
    lines.fail_at(entries.at("cvec").line,
                  "the box has no volume: avec, bvec and cvec lie in one plane");
  }
  return box;
}

}  // namespace

DataHeader read_header(LineReader& lines) {
  DataHeader header;
  const Entries entries = read_entries(lines, header);

  const Entry atoms = required(lines, entries, "atoms");
  constexpr std::int64_t most_atoms = std::numeric_limits<std::int32_t>::max();
  if (atoms.count > most_atoms) {
    lines.fail_at(atoms.line, std::to_string(atoms.count) + " atoms are beyond the limit of " +
                                  std::to_string(most_atoms));
  }
  header.atom_count = atoms.count;
  if (entries.contains("atom types")) header.type_count = entries.at("atom types").count;

  const bool is_general = std::ranges::any_of(
      entries, [](const auto& named) { return named.second.kind == Kind::general_box; });
  header.box = is_general ? general_box(lines, entries) : restricted_box(lines, entries);
  return header;
}

bool at_header_keyword(const LineReader& lines) { return find_keyword(lines) != nullptr; }

}  // namespace xp::detail::md

#include "md/structures/data_file.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "md/structures/data_atoms.hpp"
#include "md/structures/data_header.hpp"

namespace xp::detail::md {
namespace {

bool is_section(const LineReader& lines, std::string_view name) {
  return in_lower_case(lines.text()) == in_lower_case(std::string(name));
}

void read_type_labels(LineReader& lines, TypeLabels& labels, std::vector<TypeNote>& notes) {
  for (lines.advance(); !lines.at_end() && !lines.at_section_name(); lines.advance()) {
    if (lines.words().size() != 2) {
      lines.fail("expected an atom type and its label, found " + in_quotes(lines.text()));
    }
    const std::string& label = lines.words()[1];
    const std::int64_t type = lines.integer(0, "the atom type");
    if (labels.emplace(label, type).first->second != type)
      lines.fail("the label " + in_quotes(label) + " already stands for another atom type");
    notes.push_back({TypeNote::Source::label, lines.line_number(), type, label});
  }
}

/// Reads Masses or Pair Coeffs. Each line starts with a type, and its comment may name it.
void read_notes(LineReader& lines, TypeNote::Source source, const TypeLabels& labels,
                std::vector<TypeNote>& notes) {
  for (lines.advance(); !lines.at_end() && !lines.at_section_name(); lines.advance()) {
    if (at_header_keyword(lines)) return;
    const std::vector<std::string>& words = lines.words();
    // A line for a range of types does not tell them apart.
    if (words[0].find('*') != std::string::npos) continue;
    TypeNote note{source, lines.line_number(), type_named(words[0], labels),
                  lines.first_comment_word()};
    if (source == TypeNote::Source::masses) note.mass = words.size() == 2 ? words[1] : "?";
    notes.push_back(std::move(note));
  }
}

DataHeader read_header_or_name_the_format(LineReader& lines) {
  try {
    return read_header(lines);
  } catch (const FileError&) {
    lines.refuse_other_formats();
    throw;
  }
}

}  // namespace

System read_data(std::istream& input, const std::string& name, const std::string& atom_style) {
  LineReader lines(input, name);
  const DataHeader header = read_header_or_name_the_format(lines);
  const std::size_t body_line = lines.line_number();

  TypeLabels labels;
  std::vector<TypeNote> notes = header.notes;
  System system;
  while (!lines.at_end()) {
    if (is_section(lines, "Atoms")) {
      if (!system.ids.empty()) lines.fail("found a second Atoms section");
      system = read_atoms(lines, header, labels, atom_style);
    } else if (is_section(lines, "Atom Type Labels")) {
      read_type_labels(lines, labels, notes);
    } else if (is_section(lines, "Masses")) {
      read_notes(lines, TypeNote::Source::masses, labels, notes);
    } else if (is_section(lines, "Pair Coeffs")) {
      read_notes(lines, TypeNote::Source::comment, labels, notes);
    } else if (at_header_keyword(lines)) {
      lines.fail(in_quotes(lines.text()) + " belongs in the header, which ended on line " +
                 std::to_string(body_line));
    } else {
      lines.advance();
    }
  }
  if (system.ids.empty()) lines.fail("the file ends with no Atoms section");
  system.description.notes.insert(system.description.notes.begin(), notes.begin(), notes.end());
  return system;
}

System read_data_file(const std::string& path, const std::string& atom_style) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    refuse_file(path, "is a directory, not a data file");
  std::ifstream input(path, std::ios::binary);
  if (!input) refuse_file(path, "cannot open: " + std::generic_category().message(errno));
  return read_data(input, path, atom_style);
}

}  // namespace xp::detail::md

#include "data_file.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "data_atoms.hpp"
#include "data_header.hpp"

namespace lj {
namespace {

TypeLabels read_type_labels(LineReader& lines) {
  TypeLabels labels;
  for (lines.advance(); !lines.at_end() && !lines.at_section_name(); lines.advance()) {
    if (lines.words().size() != 2) {
      lines.fail("expected an atom type and its label, found " + in_quotes(lines.text()));
    }
    labels[lines.words()[1]] = lines.integer(0, "the atom type");
  }
  return labels;
}

}  // namespace

System read_data(std::istream& input, const std::string& name) {
  LineReader lines(input, name);
  const DataHeader header = read_header(lines);
  const std::size_t body_line = lines.line_number();

  TypeLabels labels;
  System system;
  while (!lines.at_end()) {
    const std::string text = lines.text();
    if (text == "Atoms") {
      if (!system.ids.empty()) lines.fail("found a second Atoms section");
      system = read_atoms(lines, header, labels);
    } else if (text == "Atom Type Labels") {
      labels = read_type_labels(lines);
    } else if (at_header_keyword(lines)) {
      lines.fail(in_quotes(text) + " belongs in the header, which ended on line " +
                 std::to_string(body_line));
    } else {
      lines.advance();
    }
  }
  if (system.ids.empty()) lines.fail("the file ends with no Atoms section");
  return system;
}

System read_data_file(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw FileError(path + ": is a directory, not a data file");
  }
  std::ifstream input(path, std::ios::binary);
  if (!input) {
    const std::string cause = std::generic_category().message(errno);
    throw FileError(path + ": cannot open: " + cause);
  }
  return read_data(input, path);
}

}  // namespace lj

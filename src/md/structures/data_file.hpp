#pragma once

#include <istream>
#include <string>

#include "md/structures/line_reader.hpp"
#include "md/structures/system.hpp"

namespace xp::detail::md {

/// Reads a LAMMPS data file of at least one atom, or throws FileError. An `atom_style` that is not
/// empty overrules what the file says.
System read_data_file(const std::string& path, const std::string& atom_style = {});

/// The same from a stream, which messages call `name`.
System read_data(std::istream& input, const std::string& name, const std::string& atom_style = {});

}  // namespace xp::detail::md

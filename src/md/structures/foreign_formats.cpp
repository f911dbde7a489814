#include "md/structures/foreign_formats.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

using Words = std::vector<std::string>;

// Without the masses, ASE's data file would not say which element a type is.
std::string for_ase(const std::string& what, const std::string& format) {
  return "this is " + what + ", not a LAMMPS data file; convert it with 'ase convert -i " + format +
         " -o lammps-data FILE FILE.data --write-args masses=True'";
}

bool are_numbers(const Words& words, std::size_t first, std::size_t count) {
  return words.size() >= first + count &&
         std::all_of(words.begin() + static_cast<std::ptrdiff_t>(first),
                     words.begin() + static_cast<std::ptrdiff_t>(first + count),
                     [](const std::string& word) { return parse_real(word).has_value(); });
}

bool is_a_count(const Words& words) { return words.size() == 1 && parse_integer(words[0]); }
bool names_the_columns(const std::string& word) { return word.starts_with("Properties"); }
bool names_the_cell(const std::string& word) { return word.starts_with("Lattice"); }

}  // namespace

std::optional<std::string> describe_by_signature(std::string_view start) {
  struct Signature {
    std::string_view first_bytes;
    std::string cause;
  };
  const auto signatures = std::to_array<Signature>({
      {"\x1f\x8b", "the file is compressed with gzip; unpack it with gunzip"},
      {"\x28\xb5\x2f\xfd", "the file is compressed with zstd; unpack it with unzstd"},
      {"\3757zXZ", "the file is compressed with xz; unpack it with unxz"},
      {"BZh91AY", "the file is compressed with bzip2; unpack it with bunzip2"},
      {"PK\3\4",
       "this is a zip archive, as PyTorch's models and NumPy's .npz files are, not a LAMMPS data "
       "file"},
      {"\xff\xfe", "the file is UTF-16 text; save it as UTF-8 or ASCII"},
      {"\xfe\xff", "the file is UTF-16 text; save it as UTF-8 or ASCII"},
      {"LammpS RestartT", "this is a binary restart file; convert it with write_data"},
      {"ITEM:", "this is a dump file; write a data file with write_data"},
      {"\x89HDF",
       "this is an HDF5 file; if it holds DeePMD systems, convert it to folders with 'dpdata FILE "
       "-i deepmd/hdf5 -o deepmd/npy -O FOLDER -n', and with -m if there are several"},
      {"\x93NUMPY",
       "this is a NumPy array; if it is part of a DeePMD system, give the folder that holds "
       "type.raw"},
      {"- of Ulm", for_ase("an ASE trajectory", "traj")},
  });
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.first_bytes)) return signature.cause;
  }
  return std::nullopt;
}

bool has_data_header(const std::vector<Words>& lines) {
  return std::any_of(lines.begin() + 1, lines.end(), [](const Words& words) {
    return words.size() <= 4 && are_numbers(words, 0, 1) &&
           (words.back() == "atoms" || words.back() == "types" || words.back() == "xhi");
  });
}

bool starts_like_xyz(const std::vector<Words>& lines) {
  return lines.size() >= 3 && is_a_count(lines[0]) &&
         (are_numbers(lines[2], 1, 3) || std::ranges::any_of(lines[1], names_the_columns));
}

std::optional<std::string> describe_by_layout(const std::vector<Words>& lines) {
  const auto line = [&](std::size_t number) {
    return number <= lines.size() ? lines[number - 1] : Words();
  };
  const auto any_starts = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(lines, [&](const Words& words) {
      return !words.empty() &&
             std::ranges::any_of(starts, [&](auto start) { return words[0].starts_with(start); });
    });
  };
  // A truncated or mistyped data file must keep the message about its own fault.
  if (has_data_header(lines)) return std::nullopt;

  if (are_numbers(line(2), 0, 1) && are_numbers(line(3), 0, 3) && are_numbers(line(4), 0, 3) &&
      are_numbers(line(5), 0, 3) && !are_numbers(line(1), 0, 3))
    return for_ase("a VASP POSCAR file", "vasp");
  if (starts_like_xyz(lines))
    return for_ase("an XYZ file", "extxyz") +
           (std::ranges::any_of(line(2), names_the_cell)
                ? ""
                : ", once line 2 gives it a box, as in Lattice=\"30 0 0 0 30 0 0 0 30\"");
  if (is_a_count(line(2)) && are_numbers(line(3), 2, 4))
    return for_ase("a GROMACS file", "gromacs");
  if (any_starts({"data_", "_cell_"})) return for_ase("a CIF file", "cif");
  if (any_starts({"CRYST1", "HEADER", "HETATM", "ATOM", "REMARK"}))
    return for_ase("a PDB file", "proteindatabank");
  if (any_starts({"model:", "backend:", "'@variables':"}))
    return "this is a DeePMD model, not a LAMMPS data file";
  if (any_starts({"atom_style", "pair_style", "read_data", "units"}))
    return "this is a LAMMPS input script; give the data file that it reads, or write one with "
           "write_data";
  if (are_numbers(line(1), 0, 3) || (are_numbers(line(1), 0, 1) && are_numbers(line(2), 0, 1)))
    return "this is a table of numbers, not a LAMMPS data file; if it is part of a DeePMD system, "
           "give the folder that holds type.raw";
  return std::nullopt;
}

}  // namespace xp::detail::md

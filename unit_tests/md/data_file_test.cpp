#include "md/structures/data_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace xp_test::XP_TEST_FILE {
namespace {

using namespace xp::detail::md;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr std::string_view sample =
    "title\n"          // 1
    "2 atoms\n"        // 2
    "2 atom types\n"   // 3
    "0 10 xlo xhi\n"   // 4
    "-1 10 ylo yhi\n"  // 5
    "0 12 zlo zhi\n"   // 6
    "\n"               // 7
    "Atoms\n"          // 8
    "\n"               // 9
    "1 1 1.5 2 3\n"    // 10
    "2 2 4 5 6.25\n";  // 11

constexpr std::string_view sample_box = "0 10 xlo xhi\n-1 10 ylo yhi\n0 12 zlo zhi\n";

/// The sample with every `from` replaced.
std::string edited(std::string_view from, std::string_view to) {
  std::string text;
  std::string_view rest = sample;
  for (auto at = rest.find(from); at != std::string_view::npos; at = rest.find(from)) {
    text.append(rest.substr(0, at)).append(to);
    rest.remove_prefix(at + from.size());
  }
  EXPECT_NE(rest.size(), sample.size()) << "nothing was replaced";
  return text.append(rest);
}

/// The sample with other text from line 8 on.
std::string with_body(std::string_view body) {
  return edited(sample.substr(sample.find("Atoms")), body);
}

System parse(std::string_view text) {
  const std::string copy(text);
  std::istringstream input(copy);
  return read_data(input, "in.data");
}

void expect_sample_atoms(std::string_view text, const std::vector<std::int64_t>& ids = {1, 2}) {
  SCOPED_TRACE(text);
  const System system = parse(text);
  const std::vector<Vec3> positions{{1.5, 2, 3}, {4, 5, 6.25}};
  EXPECT_EQ(system.ids, ids);
  EXPECT_EQ(system.positions, positions);
}

void expect_box(std::string_view text, const Box& expected) {
  SCOPED_TRACE(text);
  const Box box = parse(text).box;
  EXPECT_EQ(box.a, expected.a);
  EXPECT_EQ(box.b, expected.b);
  EXPECT_EQ(box.c, expected.c);
}

void expect_error(std::string_view text, int line, const char* cause) {
  SCOPED_TRACE(text);
  const std::string place = "in.data:" + std::to_string(line) + ": ";
  EXPECT_THAT([text] { parse(text); },
              ThrowsMessage<FileError>(AllOf(StartsWith(place), HasSubstr(cause))));
}

TEST(DataFile, ReadsEachStyleWithAndWithoutHintAndImageFlags) {
  struct Style {
    const char* name;
    const char* before_position;
  };
  for (const Style& style :
       {Style{"atomic", "2"}, Style{"charge", "2 -0.8"}, Style{"bond", "7 2"},
        Style{"angle", "7 2"}, Style{"molecular", "0 2"}, Style{"full", "7 2 -0.8"}}) {
    const std::string named = std::string("# ").append(style.name);
    for (const std::string& hint : {std::string(), std::string("# metal"), named, named + "/kk"}) {
      for (const char* flags : {"", " -1 0 2"}) {
        std::ostringstream body;
        body << "Atoms " << hint << "\n\n"
             << "1 " << style.before_position << " 1.5 2 3" << flags << '\n'
             << "2 " << style.before_position << " 4 5 6.25" << flags << '\n';
        expect_sample_atoms(with_body(body.str()));
      }
    }
  }
}

TEST(DataFile, ReadsEachKindOfBox) {
  expect_box(sample, {{10, 0, 0}, {0, 11, 0}, {0, 0, 12}});
  expect_box(edited("zhi\n", "zhi\n1 -200 3 xy xz yz\n"), {{10, 0, 0}, {1, 11, 0}, {-200, 3, 12}});
  expect_box(edited(sample_box, "9 1 2 avec\n3 8 4 bvec\n-1 0 7 cvec\n5 5 5 abc origin\n"),
             {{9, 1, 2}, {3, 8, 4}, {-1, 0, 7}});
}

TEST(DataFile, SortsByIdOfAnySize) {
  expect_sample_atoms(with_body("Atoms\n\n9007199254740993 1 4 5 6.25\n17 1 1.5 2 3\n"),
                      {17, 9007199254740993});
}

TEST(DataFile, NumbersAtomsWhoseIdsAreAllZero) {
  expect_sample_atoms(with_body("Atoms\n\n0 1 1.5 2 3\n0 1 4 5 6.25\n"));
}

TEST(DataFile, KeepsAtomsOutsideTheBox) {
  EXPECT_EQ(parse(edited("1.5", "-31.5")).positions.at(0).x, -31.5);
}

TEST(DataFile, ReadsTypeLabels) {
  expect_sample_atoms(
      with_body("Atom Type Labels\n\n1 O\n2 H1\n\nMasses\n\nO 16\nH1 1\n\n"
                "Atoms\n\n1 O 1.5 2 3\n2 H1 4 5 6.25\n"));
}

TEST(DataFile, SkipsOtherSectionsAndCounts) {
  expect_sample_atoms(edited("Atoms", "Masses\n\n1 16\n\nPair Coeffs # lj/cut\n\n1 1 1\n\nAtoms"));
  expect_sample_atoms(
      edited("6.25\n", "6.25\n\nVelocities\n\n1 0 0 0\n2 0 0 0\n\nBonds\n\n1 1 1 2\n"));
  expect_sample_atoms(edited("6.25\n", "6.25\nBondBond13 Coeffs\n\n1 0 1 1\n"));
  expect_sample_atoms(edited("types\n", "types\n1 bonds\n2 extra bond per atom\n0 crossterms\n"));
}

TEST(DataFile, ReadsTextAsEditorsSaveIt) {
  expect_sample_atoms(edited("\n", "\r\n"));
  expect_sample_atoms(edited("\n", "\r"));
  expect_sample_atoms(edited("\n", " # 3 atoms\n# comment\n"));
  expect_sample_atoms(edited(" ", " \t"));
  expect_sample_atoms(edited("title", "\xEF\xBB\xBFtitle"));
  expect_sample_atoms(edited("title", ""));
  expect_sample_atoms(edited("title", "5 atoms"));
  expect_sample_atoms(edited("6.25\n", "6.25"));
}

TEST(DataFile, ReadsEachSpellingOfANumber) {
  expect_sample_atoms(edited("1 1 1.5 2 3", "+1 01 +1.5 2. .3E1"));
  expect_sample_atoms(edited("4 5 6.25", "4.0D+00 50d-1 625e-2"));
}

TEST(DataFile, SaysWhenAnotherStyleWouldGiveOtherTypes) {
  const auto rival = [](const std::string& text) { return parse(text).description.rival_style; };
  const std::string columns = "\n\n1 1 1 1.5 2 3\n2 1 2 4 5 6.25\n";
  EXPECT_EQ(rival(with_body("Atoms" + columns)), "molecular");
  EXPECT_EQ(rival(with_body("Atoms # molecular" + columns)), "");
  EXPECT_EQ(rival(with_body("Atoms\n\n1 1 1 1.5 2 3\n2 2 2 4 5 6.25\n")), "");
  EXPECT_EQ(rival(with_body("Atoms\n\n1 1 1 2.5 1.5 2 3\n2 2 1 2.5 4 5 6.25\n")), "sphere");
  EXPECT_EQ(rival(with_body("Atoms\n\n1 1 1 0.4 1.5 2 3\n2 2 1 -0.4 4 5 6.25\n")), "");
}

TEST(DataFileError, StylesThatOnlyTheHeaderShows) {
  expect_error(edited("types\n", "types\n2 ellipsoids\n"), 4, "extended particles");
  expect_error(edited("Atoms", "Atoms # dielectric: id mol type"), 8, "'dielectric' is not");
  // The hybrid style's `id type x y z molecule` would pass as the charge style, but for the bonds.
  std::string hybrid = with_body("Atoms\n\n1 1 1.5 2 3 1\n2 2 4.5 5 6 1\n");
  expect_error(hybrid.insert(hybrid.find("2 atom types"), "1 bonds\n"), 11, "atom type '1.5'");
}

TEST(DataFileError, AtomCount) {
  expect_error(edited("2 atoms", "1 atoms"), 11, "too many atoms");
  expect_error(edited("2 atoms", "3 atoms"), 11, "the file ends after 2 of the 3");
  expect_error(edited("2 2 4 5 6.25", "\nVelocities"), 12, "section ends after 1 of the 2");
  expect_error(edited("2 atoms", "2000000000 atoms"), 11, "too few atoms");
  expect_error(edited("2 atoms", "9000000000000 atoms"), 2, "limit of 2147483647");
  expect_error(edited("2 atoms", "0 atoms"), 2, "at least 1");
  expect_error(edited("2 atoms", "-2 atoms"), 2, "at least 1");
  expect_error(edited("2 atoms", "2.5 atoms"), 2, "'2.5' is not a 64-bit integer");
  expect_error(edited("title\n", ""), 7, "line 1 is a title");
}

TEST(DataFileError, Box) {
  expect_error(edited("0 10 xlo", "10 10 xlo"), 4, "must exceed");
  expect_error(edited("0 10 xlo", "0 inf xlo"), 4, "'inf' is not a finite number");
  expect_error(edited("0 10 xlo", "nan 10 xlo"), 4, "'nan' is not a finite number");
  expect_error(edited("0 10 xlo", "0 1e300 xlo"), 4, "limit");
  expect_error(edited("0 10 xlo", "10 xlo"), 4, "takes 2");
  expect_error(edited("0 12 zlo zhi", ""), 8, "no 'zlo zhi' line");
  expect_error(edited("zlo zhi", "xlo xhi"), 6, "already given on line 4");
  expect_error(edited("zhi\n", "zhi\n1 0 0 xy xz zy\n"), 7, "expected a header line");
  expect_error(edited("zhi\n", "zhi\nnote\n1 0 0 xy xz yz\n"), 8, "belongs in the header");
  expect_error(edited("zhi\n", "zhi\n1 0 0 avec\n"), 4, "cannot be mixed");
  expect_error(edited(sample_box, "1 0 0 avec\n0 1 0 bvec\n1 1 0 cvec\n"), 6, "no volume");
  expect_error(edited(sample_box, "1 0 0 avec\n0 1 0 bvec\n\n"), 8, "no 'cvec' line");
}

TEST(DataFileError, Id) {
  expect_error(edited("2 2 4", "1 2 4"), 11, "duplicate atom id 1, first used on line 10");
  expect_error(edited("2 2 4", "0 2 4"), 11, "not positive");
  expect_error(edited("2 2 4", "two 2 4"), 11, "the atom id 'two'");
  expect_error(edited("2 2 4", "99999999999999999999 2 4"), 11, "not a 64-bit integer");
}

TEST(DataFileError, Type) {
  expect_error(edited("2 2 4", "2 3 4"), 11, "atom type 3 is out of range");
  expect_error(edited("2 2 4", "2 0 4"), 11, "atom type 0 is out of range");
  expect_error(edited("2 2 4", "2 Ar 4"), 11, "atom type 'Ar'");
  expect_error(with_body("Atoms\n\n1 1 0.5 0 0 0\n2 3 0.5 1 1 1\n"), 11, "atom type 3");
  expect_error(with_body("Atoms\n\n1 9 1 0 0 0\n2 1 3 1 1 1\n"), 11, "atom type 3");
  expect_error(edited("Atoms", "Atom Type Labels\n\n1\nAtoms"), 10, "its label");
}

TEST(DataFileError, Number) {
  for (const char* word : {"nan", "-inf", "1e999", "6,25", "6.25x", "+-6"}) {
    expect_error(edited("6.25", word), 11, "is not a finite number");
  }
  expect_error(with_body("Atoms # full\n\n1 1 1 nan 0 0 0\n"), 10, "the charge 'nan'");
  expect_error(with_body("Atoms # full\n\n1 1.5 1 0 0 0 0\n"), 10, "the molecule id '1.5'");
  expect_error(with_body("Atoms\n\n1 1 0 0 0 0 0.5 0\n"), 10, "the image flag '0.5'");
}

TEST(DataFileError, Columns) {
  expect_error(edited("6.25", "6.25 0 0 0"), 11, "8 columns, but those before it have 5");
  expect_error(edited("1.5 2 3", "1.5 2"), 10, "5 to 10 columns");
  expect_error(edited("Atoms", "Atoms # full"), 10, "style 'full' has 7 columns");
  expect_error(edited("Atoms", "Atoms # sphere/kk"), 8, "style 'sphere' is not supported");
}

TEST(DataFileError, Sections) {
  expect_error(with_body("Masses\n\n1 1\n"), 10, "no Atoms section");
  expect_error(edited("Atoms", ""), 10, "expected a header line or a section name");
  expect_error(edited("6.25\n", "6.25\nAtoms\n"), 12, "second Atoms section");
}

TEST(DataFileError, EveryTruncationBeforeTheLastNumber) {
  for (std::size_t size = 0; size <= sample.find("6.25"); ++size) {
    EXPECT_THROW(parse(sample.substr(0, size)), FileError) << size;
  }
}

TEST(DataFileError, NotADataFile) {
  using namespace std::string_view_literals;
  expect_error("", 1, "empty");
  expect_error("\x1f\x8b\x08\0\0"sv, 1, "gzip");
  expect_error("\xff\xfet\0i\0"sv, 1, "UTF-16");
  expect_error("title\nab\0cd"sv, 2, "binary");
  expect_error("ITEM: TIMESTEP\n0\n", 1, "dump file");
}

TEST(DataFileError, NotAFile) {
  EXPECT_THAT([] { read_data_file("."); },
              ThrowsMessage<FileError>(StartsWith(".: is a directory")));
  EXPECT_THAT([] { read_data_file("absent.data"); },
              ThrowsMessage<FileError>(StartsWith("absent.data: cannot open")));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

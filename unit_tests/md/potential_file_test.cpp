// A potential's file: the released version, and files that are damaged or of another kind.

#include <gmock/gmock.h>

#include <string>

#include "md/potentials.hpp"
#include "support/file_parts.hpp"
#include "support/files.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using xp::Potential;

// This was saved from `passed_messages`. It must load and give the same results in every release,
// so neither the file nor the function may change.
std::string version_1_potential() { return XP_TEST_SOURCES "/md/version_1.xp"; }

TEST(PotentialFile, OfVersion1GivesItsFunctionsResults) {
  const Potential loaded = Potential::load(version_1_potential());
  EXPECT_EQ(loaded.cutoff(), test_cutoff);
  EXPECT_THAT(loaded.elements(), ElementsAre("A", "B"));
  const TestCrystal crystal(3);
  EXPECT_LT(largest_difference(crystal.under(loaded).forces,
                               crystal.under(potential_of(passed_messages)).forces),
            1e-12);
  EXPECT_EQ(xp::Program::load(version_1_potential()).inputs().size(), 4);
}

TEST(PotentialFile, KeepsEverySetting) {
  const ScratchFolder folder;
  const auto energy = [](const std::vector<Array>& in) {
    const Array r = lengths_of(in[3])(xp::ellipsis, xp::newaxis);
    const Array waves = xp::cos(r * xp::arange(0, 40, {.dtype = xp::float32}) / 9);
    return xp::segment_sum(xp::sum(waves, {.axis = 1}), in[1], in[0].symbolic_extent(0)) *
               in[4](1) +
           in[5](xp::slice(), 2);
  };
  const Potential saved = Potential::capture(energy, {2.1, {"O\"", "\\"}, xp::float32, 2, 3, true})
                              .tabulated({1e-4, 0.7});
  // The name's ending does not matter.
  saved.save(folder.file("model"));
  const Potential loaded = Potential::load(folder.file("model"), {.dtype = xp::float32});
  EXPECT_EQ(loaded.description(),
            "a program, cutoff 2.1 A, in float32, with tables to 0.0001 from 0.7 A");
  EXPECT_EQ(loaded.elements(), saved.elements());
  EXPECT_TRUE(loaded.graph_options().canonical);
  const TestCrystal crystal(3);
  const xp::PredictionOptions options{.frame_parameters = doubles({1, 2}),
                                      .atom_parameters = crystal.positions};
  EXPECT_LT(largest_difference(loaded(crystal.types, crystal.positions, options).energies,
                               saved(crystal.types, crystal.positions, options).energies),
            1e-4);
}

void expect_refusal(const std::string& bytes, const char* cause,
                    const xp::PotentialFileOptions& options = {}) {
  const ScratchFolder folder;
  write_contents(folder.file("given.xp"), bytes);
  EXPECT_THAT([&] { Potential::load(folder.file("given.xp"), options); },
              ThrowsMessage<xp::ValueError>(AllOf(HasSubstr("given.xp"), HasSubstr(cause))));
}

TEST(PotentialFile, IsRefusedWithTheCause) {
  const std::string bytes = contents_of(version_1_potential());
  expect_refusal(bytes.substr(0, 5), "");
  expect_refusal(bytes.substr(0, bytes.size() - 1), "");
  expect_refusal(bytes, "built in", {.dtype = xp::float32});
  expect_refusal(bytes, "built in", {.backend = "pt"});
  expect_refusal(FileParts(bytes).with("'cutoff':3.0", "'cutoff':2.0").joined(),
                 "checksum differs");
  expect_refusal(contents_of(XP_TEST_SOURCES "/program/version_1.xp"), "plain program");

  const FileParts unchecked =
      FileParts(bytes).with("potential_checksum", "other").with("\"checksum\"", "\"another\"");
  const auto refuses = [&](const char* from, const char* to, const char* cause) {
    expect_refusal(unchecked.with(from, to).joined(), cause);
  };
  refuses("'version':1", "'version':2", "a newer file needs a newer xp");
  refuses("'version':1", "'version':1,'novelty':1", "'novelty' is unknown");
  refuses("'cutoff':3.0,", "", "'cutoff' is missing");
  refuses("'cutoff':3.0", "'cutoff':-3.0", "the cutoff must be");
  refuses("'cutoff':3.0", "'cutoff':'far'", "must be a number");
  refuses("['A','B']", "[]", "from 1 to 1024 elements");
  refuses("'atom_parameters':0", "'atom_parameters':1", "inputs are not those of a potential");
  refuses("'doubt':''", "'doubt':'something'", "must return one array");
  refuses("'canonical':false", "'canonical':0", "true or false");
  refuses("'name':'reshape'", "'name':'to_ghosts'", "cannot be stored");
}

TEST(PotentialFile, StaysWholeIfASaveFails) {
  const ScratchFolder folder;
  write_contents(folder.file("model.xp"), "old");
  const Potential potential = potential_of(embedded_atoms);
  const FileSizeLimit limit(100);
  EXPECT_THROW(potential.save(folder.file("model.xp")), xp::ValueError);
  EXPECT_EQ(contents_of(folder.file("model.xp")), "old");
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

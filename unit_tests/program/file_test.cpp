// A program's file: the released version, damaged files, and saves that fail.

#include <array>
#include <complex>
#include <cstring>
#include <regex>
#include <string>
#include <vector>

#include "support/file_parts.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/programs.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::ellipsis;
using xp::newaxis;
using xp::slice;

// This was saved from `every_operation`. It must load and give the same results in every release,
// so neither the file nor the function may change.
std::string version_1_file() { return XP_TEST_SOURCES "/program/version_1.xp"; }

Arrays every_operation(const Arrays& in) {
  const Array& ids = in[1];
  const xp::Size n = in[0].symbolic_extent(0);
  xp::Tape tape;
  const Array x = tape.leaf(in[0]);
  const Array y = xp::matmul(x, array_of(xp::float64, {3, 3}, {2, 0, 1, 0, 3, 0, 1, 0.5, 4}));
  y.set({slice(1), 0}, 0.5);
  y.set({ids, 1}, xp::astype(ids, xp::float32));
  xp::linalg::diagonal(y).set({ellipsis}, 2);
  y.set({y(ellipsis, 2) > 3}, y(y(ellipsis, 2) > 3) / 2);
  xp::maximum_at(y, ids, 0.75, {xp::Indices::skip_negative});
  const Array square = xp::matmul(xp::matrix_transpose(y), y) + xp::eye(3);
  const Array edges = xp::take_along_axis(y, ids(ellipsis, newaxis), 0) * xp::take(y, ids, 0);
  const Array slopes =
      xp::grad(xp::sum(xp::cumulative_prod(x, {.axis = 1})), x, {.create_graph = true});
  const auto doubled =
      xp::custom_gradient([](const Array& z) { return z * 2; }, [](const Array& g) { return g; });
  Arrays results{
      xp::segment_sum(edges, ids, n + 1),
      xp::scatter_sum(x, 0, ids(ellipsis, newaxis), edges),
      xp::std(y, {.axis = 0}),
      xp::grad(xp::linalg::det(square), square),
      xp::linalg::solve(square, y(n - 1)),
      slopes,
      xp::argmax(y, {.axis = 1}),
      xp::searchsorted(xp::sort(ids), xp::arange(n / 2)),
      xp::repeat(ids, ids),
      xp::bincount(ids),
      doubled(y(slice(1, {}, 2))),
      xp::sparse_softmax(xp::concat({ids(slice(1)) * 0, xp::full({1}, n, {.dtype = xp::int32})}),
                         y(ellipsis, 0)),
      x(0) * xp::asarray(std::vector<std::complex<double>>{{1, 2}, {0, 1}, {3, 0}})};
  for (Array& result : results) result = result.detach();
  return results;
}

Arrays inputs_of_every_operation() {
  return {array_of(xp::float64, {4, 3}, {1, 0.5, 0.25, -1, 2, 1.5, 0.5, 0.5, 0.75, 2, -1, 0.125}),
          ints({3, 0, 2, 0, 1})};
}

xp::Program program_of_every_operation() {
  return xp::capture(every_operation, {{xp::float64, {"n", 3}}, {xp::int32, {"m"}}});
}

xp::Program loaded_from(const std::string& bytes) {
  const ScratchFolder folder;
  write_contents(folder.file("given.xp"), bytes);
  return xp::Program::load(folder.file("given.xp"));
}

TEST(ProgramFile, Version1LoadsAndRuns) {
  const Arrays inputs = inputs_of_every_operation();
  const xp::Program program = xp::Program::load(version_1_file());
  EXPECT_TRUE(agree(program(inputs), every_operation(inputs), 1024));
  EXPECT_TRUE(agree(program_of_every_operation()(inputs), every_operation(inputs), 1024));
  EXPECT_TRUE(agree(reloaded(program)(inputs), every_operation(inputs), 1024));
  const ScratchFolder folder;
  program.save(folder.file("once.xp"));
  reloaded(program).save(folder.file("twice.xp"));
  EXPECT_TRUE(contents_of(folder.file("once.xp")) == contents_of(folder.file("twice.xp")));
}

TEST(ProgramFile, RefusesAFaultByName) {
  const std::string whole = contents_of(version_1_file());
  const FileParts file(whole);
  const auto expect_refusal = [](const std::string& bytes, const char* cause) {
    EXPECT_THAT([&] { loaded_from(bytes); },
                testing::AllOf(says("xp::Program::load: "), says("given.xp"), says(cause)));
  };
  const auto expect_refusal_with = [&](const char* from, const std::string& to, const char* cause) {
    expect_refusal(file.with(from, to).joined(), cause);
  };
  expect_refusal("", "empty");
  expect_refusal("version https://example.org/large-files\noid 12\n", "not a safetensors file");
  expect_refusal("PK\3\4", "not a safetensors file");
  expect_refusal(whole.substr(0, 100), "ends inside its header");
  expect_refusal(whole.substr(0, whole.size() - 1), "ends inside the tensor");
  expect_refusal(whole + "\n", "1 bytes follow");
  expect_refusal(std::string("\0\0\0\0\1\0\0\0{}", 10), "past the limit");
  expect_refusal(std::string("\2\0\0\0\0\0\0\0{}", 10), "holds no xp program");
  std::string flipped = whole;
  flipped[8 + file.header.size() + 6] ^= 1;
  expect_refusal(flipped, "is damaged: its checksum differs");
  expect_refusal_with("\"version\":\"1\"", "\"version\":\"2\"", "format version 2");
  expect_refusal_with("'function':'multiply'", "'function':'subtract'",
                      "list of operations is damaged");
  expect_refusal_with("'name':'gather'", "'name':'system'", "the operation 'system' is unknown");
  expect_refusal_with("'function':'multiply'", "'function':'sin'", "sin takes 1 operands");
  expect_refusal_with("'axis':0", "'axis':7", "is not an axis");
  expect_refusal_with("'axis':0", "'axis':0,'mode':1", "the attribute mode is unknown");
  expect_refusal_with("'axis':0", "'axes':0", "the attribute axis is missing");
  expect_refusal_with("'operands':[", "'operands':[9999,", "value 9999 is used before it is made");
  expect_refusal_with("'segments':{'sum':[{'size':'n'", "'segments':{'sum':[{'size':'k'",
                      "the size k is not");
  expect_refusal_with("'shape':[{'size':'n'},3]", "'shape':[{'size':'n'},4]",
                      "cannot be multiplied");
  expect_refusal_with("'outputs':", "'outputs':[,", "not valid JSON");
  expect_refusal_with(
      "'outputs':", "'deep':" + std::string(100000, '[') + std::string(100000, ']') + ",'outputs':",
      "nests more than");
  expect_refusal_with("\"dtype\":\"F64\"", "\"dtype\":\"I64\"", "does not have the type");
  expect_refusal_with("\"shape\":[3,3]", "\"shape\":[3000000000,3]", "offsets do not fit");
  std::string power = "{'sum':[{'size':'n'},{'size':'m'},1]}";
  for (int k = 0; k < 5; ++k)
    power = std::string("{'product':[").append(power).append(",").append(power).append("]}");
  expect_refusal_with("'segments':{'sum':[", "'segments':{'sum':[" + power + ",", "past the limit");
  std::string many_steps;
  for (int k = 0; k < 500; ++k) many_steps += "{'size':'a" + std::to_string(k) + "'},";
  for (int k = 0; k < 100000; ++k) many_steps += "1,";
  expect_refusal_with("'segments':{'sum':[", "'segments':{'sum':[" + many_steps, "symbols in all");
  EXPECT_THAT([] { xp::Program::load("no such file.xp"); }, says("cannot open"));
}

TEST(ProgramFile, LoadingDoesNoWorkThatTheFileOnlyDescribes) {
  const auto huge = [](const Array& x) { return x + xp::sum(xp::sin(xp::arange(two_to(50)))); };
  EXPECT_THAT(listing_of(reloaded(xp::capture(huge, {{xp::float64, {}}}))),
              testing::HasSubstr("stream along 1125899906842624"));
  const auto deep = [](Array x, const Array& weights) {
    for (int layer = 0; layer < 20; ++layer) x = xp::tanh(xp::matmul(x, weights));
    return x;
  };
  EXPECT_THAT(listing_of(reloaded(
                  xp::capture(deep, {{xp::float32, {"n", 65536}}, {xp::float32, {65536, 65536}}}))),
              testing::HasSubstr("too many rows"));
  const auto solved = [](const Array& x) {
    return x + xp::sum(xp::linalg::solve(xp::eye(256), xp::zeros({100000, 256, 0})));
  };
  EXPECT_THAT(listing_of(reloaded(xp::capture(solved, {{xp::float64, {}}}))),
              testing::HasSubstr("solve"));
}

TEST(ProgramFile, AFailedSaveLeavesTheOldFileWhole) {
  const xp::Program program = program_of_every_operation();
  const ScratchFolder folder;
  write_contents(folder.file("old.xp"), "the old file");
  const auto save_on_a_full_disk = [&] {
    const FileSizeLimit full_disk(100);
    program.save(folder.file("old.xp"));
  };
  EXPECT_THAT(save_on_a_full_disk, says("cannot write"));
  EXPECT_EQ(contents_of(folder.file("old.xp")), "the old file");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

// Swaps a few words and numbers of the header for others. Without its checksum, many such files are
// programs still, and these must run or throw, and do nothing worse. Returns how many have run.
int run_mutants(int seed, int count) {
  const FileParts original =
      FileParts(contents_of(version_1_file())).with("\"checksum\"", "\"unused\"");
  std::vector<std::pair<std::size_t, std::string>> tokens[2];
  const std::regex token(R"((-?\d+)|[:\[,]\\?"(\w+)\\?"[,}\]]|(true|false|null))");
  for (std::sregex_iterator it(original.header.begin(), original.header.end(), token), end;
       it != end; ++it) {
    const int group = (*it)[1].matched ? 1 : ((*it)[2].matched ? 2 : 3);
    tokens[group == 1 ? 0 : 1].emplace_back(it->position(group), it->str(group));
  }
  constexpr std::array numbers{
      "0", "1", "2", "3", "-1", "-2", "8", "4099", "-9223372036854775808", "9223372036854775807"};
  constexpr std::array words{"bool",  "int8", "uint64",  "float32", "complex64", "pow",
                             "where", "clip", "minimum", "true",    "null"};
  const Arrays inputs = inputs_of_every_operation();
  Random random(seed);
  int runs = 0;
  for (int mutant = 0; mutant < count; ++mutant) {
    FileParts file = original;
    std::size_t limit = file.header.size();
    for (int change = random.below(3); change >= 0; --change) {
      const int kind = random.below(2);
      const auto& [position, text] =
          tokens[kind][random.below(static_cast<int>(tokens[kind].size()))];
      const std::string other =
          random.one_in(2)
              ? tokens[kind][random.below(static_cast<int>(tokens[kind].size()))].second
              : (kind == 0 ? random.pick(numbers) : random.pick(words));
      if (position + text.size() > limit) continue;
      file.header.replace(limit = position, text.size(), other);
    }
    try {
      loaded_from(file.joined())(inputs);
      ++runs;
    } catch (const xp::Error&) {
      continue;
    }
  }
  return runs;
}

TEST(ProgramFile, MutantsRunOrAreRefused) { EXPECT_GT(run_mutants(1, 150), 5); }

// This is the fuzzer. Run it in the sanitize build, with --gtest_also_run_disabled_tests,
// --gtest_shuffle and --gtest_repeat, which give it a new seed each time.
TEST(ProgramFile, DISABLED_Fuzz) {
  EXPECT_GT(run_mutants(testing::UnitTest::GetInstance()->random_seed(), 2000), 50);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

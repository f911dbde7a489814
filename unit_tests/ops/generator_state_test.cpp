// How a generator advances, restarts and refuses a state.

#include <cstdint>
#include <sstream>

#include "support/arrays.hpp"
#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using std::uint64_t;
using xp::Generator;
using State = Generator::State;

constexpr uint64_t most_calls = uint64_t{1} << 48;

TEST(GeneratorState, EachCallAdvancesItByOneWhateverItsSize) {
  Generator generator(6, 2);
  xp::rand(generator, 0);
  xp::randn(generator, 1000);
  xp::randint(generator, 0, 9, 1);
  xp::randperm(generator, 0);
  EXPECT_TRUE(generator.state() == (State{6, 2, 4}));
}

TEST(GeneratorState, ARestartContinuesWhereTheRunStopped) {
  Generator generator(most_uint64, 12);
  xp::rand(generator, 7);
  std::stringstream file;
  file << std::hex << generator << '\n' << 42;
  const State saved = generator.state();
  const Tensor expected = download(xp::randn(generator, 9));

  Generator from_text;
  int next_field = 0;
  file >> from_text >> next_field;
  EXPECT_EQ(next_field, 42);
  EXPECT_TRUE(matches(xp::randn(from_text, 9), expected));
  generator.set_state(saved);
  EXPECT_TRUE(matches(xp::randn(generator, 9), expected));
}

TEST(GeneratorState, RefusesOtherText) {
  for (const char* text :
       {"", "xp-philox4x32-10 1 2 3 4", "mt19937 1 2 3 4", "xp-philox4x32-10 2 2 3 4 end",
        "xp-philox4x32-10 1 2 3 end", "xp-philox4x32-10 1 -2 3 4 end",
        "xp-philox4x32-10 1 2 3 4x end", "xp-philox4x32-10 1 18446744073709551616 3 4 end",
        "xp-philox4x32-10 1 2 4294967296 4 end", "xp-philox4x32-10 1 2 3 281474976710657 end"}) {
    std::istringstream stored(text);
    Generator generator(8);
    EXPECT_THROW(stored >> generator, xp::ValueError) << text;
    EXPECT_EQ(generator, Generator(8)) << text;
  }
}

TEST(GeneratorState, NeverWrapsAround) {
  Generator generator(State{1, 0, most_calls - 1});
  xp::rand(generator, 1);
  EXPECT_THROW(xp::rand(generator, 1), xp::StateError);
  EXPECT_THROW(generator.set_state({1, 0, most_calls + 1}), xp::ValueError);
  EXPECT_THROW(static_cast<void>(Generator(1, -1)), xp::ValueError);
  EXPECT_THROW(static_cast<void>(Generator(1, int64_t{1} << 32)), xp::ValueError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

#include "md/structures/neighbours.hpp"

#include <gmock/gmock.h>

#include <stdexcept>
#include <utility>
#include <vector>

namespace xp_test::XP_TEST_FILE {
namespace {

namespace md = xp::detail::md;

md::System in_a_cube(double edge, std::vector<md::Vec3> positions) {
  md::System system{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}, {}, std::move(positions)};
  while (system.ids.size() < system.positions.size())
    system.ids.push_back(static_cast<std::int64_t>(10 * system.ids.size() + 10));
  return system;
}

void expect_refusal(const md::System& system, double cutoff, const char* cause) {
  EXPECT_THAT([&] { md::find_neighbours(system, cutoff, false, {1000, "the test's limit"}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(cause)));
}

TEST(StructureNeighbours, FollowTheBoundaries) {
  md::System system = in_a_cube(4, {{0.5, 0, 0}, {3.5, 0, 0}});
  EXPECT_EQ(md::as_vectors(md::find_neighbours(system, 2).vectors()),
            (std::vector<md::Vec3>{{-1, 0, 0}, {1, 0, 0}}));
  system.periodic = {false, true, true};
  EXPECT_EQ(md::find_neighbours(system, 2).num_edges(), 0);
}

TEST(StructureNeighbours, NameAtomsByTheirIds) {
  expect_refusal(in_a_cube(9, {{1, 1, 1}, {3, 3, 3}, {1, 1, 1}}), 2.5, "atoms 10 and 30 coincide");
  expect_refusal(in_a_cube(9.1, {{0.2, 1, 1}, {9.3, 1, 1}}), 2.5,
                 "atoms 10 and 20 coincide across the periodic boundary");
  expect_refusal(in_a_cube(9, {{0, 0, 0}, {1e300, 0, 0}}), 2.5, "atom 20 is more than");
}

TEST(StructureNeighbours, SayWhatLimitsThePairs) {
  expect_refusal(in_a_cube(1, {{0, 0, 0}}), 10, "the limit is 1000 (the test's limit)");
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

// The demo's hand-written forces against the gradient of its energy.

#include <gtest/gtest.h>

#include <filesystem>
#include <xp/xp.hpp>

#include "md/structures/data_file.hpp"
#include "transfer.hpp"

namespace lj {
namespace {

using xp::detail::md::read_data_file;

void expect_same_forces(const System& system, double cutoff) {
  const DeviceSystem atoms = to_device(system, cutoff);
  const Exec exec;
  CallTimer timer(exec);
  const xp::Array by_hand = compute_forces(exec, atoms, timer).forces;
  const xp::Array gradient = xp::value_and_grad([&](const xp::Array& x) {
                               const auto graph =
                                   xp::NeighbourGraph::from_positions(x, cutoff, atoms.boundaries);
                               const xp::Array inverse_r6 =
                                   xp::pow(xp::sum(xp::square(graph.vectors()), {.axis = -1}), -3);
                               return 2 * xp::sum(inverse_r6 * (inverse_r6 - 1));
                             })(atoms.positions)
                                 .second;
  const auto largest = xp::max(xp::abs(by_hand)).item<double>();
  EXPECT_GT(largest, 1);
  EXPECT_LT(xp::max(xp::abs(by_hand + gradient)).item<double>(), 1e-12 * largest);
}

TEST(TapeForces, ShippedWater) {
  expect_same_forces(read_data_file(XP_EXAMPLES "/deepmd/water.data"), 6);
}

TEST(TapeForces, ReferenceWater) {
  const char* path = XP_REFERENCE_DATA "/deepmd/water.lmp";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "there is no reference data";
  expect_same_forces(read_data_file(path), 6);
}

}  // namespace
}  // namespace lj

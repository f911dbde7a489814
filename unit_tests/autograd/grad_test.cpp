// xp::grad, and derivatives of higher order. gradient_test.cpp checks those of each function.

#include <gmock/gmock.h>

#include <cmath>
#include <tuple>
#include <vector>

#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

Array slope(const Array& y, const Array& x) {
  return xp::grad(xp::sum(y), x, {.create_graph = true});
}

TEST(Grad, ReachesAnyOrder) {
  xp::Tape tape;
  const Array x = tape.leaf(doubles({2, -1}));
  Array y = x * x * xp::pow(x, 3);
  for (const Values& expected : std::vector<Values>{
           {80, 5}, {160, -20}, {240, 60}, {240, -120}, {120, 120}, {0, 0}, {0, 0}}) {
    y = slope(y, x);
    EXPECT_TRUE(y.requires_grad());
    EXPECT_TRUE(has_values(y + 0.0, expected));
  }
}

TEST(Grad, ChangesNoLeafAndGivesZerosToAnUnusedInput) {
  xp::Tape tape;
  const Array a = tape.leaf(doubles({1, 2}));
  const Array b = tape.leaf(array_of(xp::float32, {3}));
  const Array unused = tape.leaf(zeros_of(xp::float32, {2, 1}));
  const std::vector<Array> gradients = xp::grad(xp::sum(a * b), {a, unused, b, a});
  EXPECT_TRUE(has_values(gradients[0], {3, 3}));
  EXPECT_TRUE(matches(gradients[1], Tensor(xp::float32, {2, 1})));
  EXPECT_TRUE(matches(gradients[2], Tensor(xp::float32, {1}, {3})));
  EXPECT_NE(gradients[3].data(), gradients[0].data());
  EXPECT_FALSE(gradients[0].requires_grad());
  EXPECT_FALSE(a.has_grad() || b.has_grad() || unused.has_grad());
  EXPECT_TRUE(xp::grad(xp::sum(a), std::vector<Array>()).empty());
}

TEST(Grad, TakesResultsAndViewsAsInputs) {
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2, 3}));
  const Array h = x * x;
  const Array y = xp::sum(h * h);
  const std::vector<Array> gradients = xp::grad(y, {h, x(xp::slice({}, {}, -2)), y});
  EXPECT_TRUE(has_values(gradients[0], {2, 8, 18}));
  EXPECT_TRUE(has_values(gradients[1], {108, 4}));
  EXPECT_TRUE(has_values(gradients[2], {1}));
}

TEST(Grad, FollowsEachElementSinceItWasLastWritten) {
  xp::Tape tape;
  const Array h = +tape.leaf(array_of(xp::float64, {2, 2}, {1, 2, 3, 4}));
  const Array early = xp::sum(2 * h);
  h.set({xp::slice(), 1}, 5 * h(xp::slice(), 0));
  h.set({1, 0}, 0);
  const Array y = early + xp::sum(100 * h);
  const xp::GradOptions again{.retain_graph = true};
  EXPECT_TRUE(has_values(xp::grad(y, h, again), {602, 100, 100, 100}));
  EXPECT_TRUE(has_values(xp::grad(y, h(0, 0), again), {602}));
  EXPECT_TRUE(has_values(xp::grad(early, h(0), again), {2, 0}));
}

TEST(Grad, ComputesOnlyWhatLeadsToItsInputs) {
  int calls = 0;
  const auto counted = xp::custom_gradient([](const Array& a) { return a; },
                                           [&](const Array& g) { return ++calls, g; });
  xp::Tape tape;
  const Array a = tape.leaf(doubles({1}));
  const Array b = tape.leaf(doubles({2}));
  const Array h = counted(a);
  const Array y = h * b + counted(a) + xp::nextafter(a, 2);
  EXPECT_TRUE(has_values(xp::grad(y, b, {.retain_graph = true}), {1}));
  EXPECT_TRUE(has_values(xp::grad(y, h), {2}));
  EXPECT_EQ(calls, 0);
}

TEST(Grad, TakesACotangentAndDifferentiatesThroughIt) {
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array weights = tape.leaf(doubles({10, 20}));
  const Array g = xp::grad(x * x, x, {.create_graph = true, .cotangent = weights});
  EXPECT_TRUE(has_values(g, {20, 80}));
  tape.backward(xp::sum(g));
  EXPECT_TRUE(has_values(x.grad(), {20, 40}));
  EXPECT_TRUE(has_values(weights.grad(), {2, 4}));
}

TEST(Grad, RefusesWhatItCannotAnswer) {
  xp::Tape tape;
  xp::Tape other;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array y = xp::sum(x * x);
  EXPECT_THAT([&] { xp::grad(y, x.detach()); }, refuses("xp::grad", "input 0 is on no tape"));
  EXPECT_THAT([&] { xp::grad(y, {x, other.leaf(doubles({1}))}); },
              refuses("input 1", "two different"));
  EXPECT_THROW(xp::grad(x * x, x), xp::ShapeError);
  EXPECT_THROW(xp::grad(y, x, {.cotangent = x}), xp::ShapeError);
  EXPECT_THAT([&] { xp::grad(y, xp::broadcast_to(x, {3, 2})); }, says("overlap"));
  const Array constant = xp::grad(y, x);
  EXPECT_THAT([&] { xp::grad(xp::sum(constant), x); }, refuses("create_graph"));
  EXPECT_THAT([&] { xp::grad(y, x); }, refuses("retain_graph"));
}

TEST(Grad, ASecondPassNoticesAnOverwrittenValue) {
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array y = xp::exp(x);
  const Array g = slope(y, x);
  y += 1;
  EXPECT_THAT([&] { xp::grad(xp::sum(g), x); }, refuses("xp::operator+=", "overwrote"));
}

TEST(Grad, ACustomGradientIsAnErrorAtSecondOrderUnlessItIsWrittenForIt) {
  const auto cube = [](const Array& a) { return a * a * a; };
  const auto adjoint = [](const Array& g, const Array& a) { return 3 * g * a * a; };
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array w = tape.leaf(doubles({5}));
  EXPECT_TRUE(has_values(
      slope(slope(xp::custom_gradient(cube, adjoint, {.differentiable = true})(x), x), x),
      {6, 12}));

  // Another term keeps the loss on the tape, which is where a silent zero would hide.
  const Array g = slope(xp::custom_gradient(cube, adjoint)(x) + x * x, x);
  EXPECT_TRUE(has_values(g, {5, 16}));
  EXPECT_THAT([&] { slope(g, x); }, refuses("xp::custom_gradient", ".differentiable"));
  EXPECT_TRUE(has_values(slope(g * w, w), {21}));

  // Even an adjoint that saves nothing passes on a gradient that may depend on a leaf.
  const auto same = [](const Array& a) { return a; };
  EXPECT_THAT([&] { slope(slope(xp::custom_gradient(same, same)(x) * w, x), w); },
              refuses(".differentiable"));
  const auto through_a_view = xp::custom_gradient(
      same, [](const Array& gradient) { return gradient.detach(); }, {.differentiable = true});
  EXPECT_THAT([&] { slope(slope(xp::square(through_a_view(x)), x), x); }, refuses("on no tape"));
}

/// Water, with Morse bonds to the oxygen, which is atom 0, and a harmonic angle between them.
Array energy_of_water(const Array& positions) {
  const auto graph = xp::NeighbourGraph::from_pairs(positions, ints({0, 0}), ints({1, 2}));
  const Array lengths = xp::linalg::vector_norm(graph.vectors(), {.axis = 1});
  const Array directions = xp::normalize(graph.vectors());
  const Array angle = xp::acos(xp::vecdot(directions(0), directions(1)));
  return xp::sum(4.4 * xp::square(1 - xp::exp(2.57 * (0.9572 - lengths)))) +
         2.1 * xp::square(angle - 1.824);
}

TEST(Grad, GivesTheHessianOfAMolecule) {
  const Array positions =
      array_of(xp::float64, {3, 3}, {0.02, -0.01, 0.03, 0.98, 0.05, -0.02, -0.21, 0.90, 0.11});
  xp::Tape tape;
  const Array x = tape.leaf(positions);
  const Array gradient = xp::reshape(slope(energy_of_water(x), x), {9});
  std::vector<Array> rows;
  std::vector<Array> differences;
  constexpr double step = 1e-5;
  for (int k = 0; k < 9; ++k) {
    rows.push_back(xp::reshape(xp::grad(gradient(k), x, {.retain_graph = true}), {9}));
    const Array move = step * xp::reshape(xp::eye(9, 9, {.dtype = xp::float64})(k), {3, 3});
    const auto forces = [](const Array& at) {
      return -xp::value_and_grad(energy_of_water)(at).second;
    };
    differences.push_back(xp::reshape(forces(positions - move) - forces(positions + move), {9}) /
                          (2 * step));
  }
  const Array hessian = xp::stack(rows);
  const auto largest = [](const Array& a) { return xp::max(xp::abs(a)).item<double>(); };
  EXPECT_GT(largest(hessian), 30);
  EXPECT_LT(largest(hessian - xp::matrix_transpose(hessian)), 1e-12);
  EXPECT_LT(largest(hessian - xp::stack(differences)), 1e-6);
  // Moving the whole molecule changes no force.
  EXPECT_LT(largest(xp::sum(xp::reshape(hessian, {9, 3, 3}), {.axis = 1})), 1e-12);
}

// The sizes reach every parallel path, and the reference is the sum written out.
TEST(Grad, ALargeSecondDerivativeIsRight) {
  constexpr int64_t atoms = 700;
  constexpr int64_t edges = 90000;
  Random random(9);
  const Tensor h = random.whole_numbers(xp::float64, {atoms});
  const Tensor v = random.whole_numbers(xp::float64, {atoms});
  const Tensor i = random.indices(xp::int32, {edges}, atoms);
  const Tensor j = random.indices(xp::int32, {edges}, atoms);
  Values expected(atoms);
  for (int64_t e = 0; e < edges; ++e) {
    const auto a = static_cast<int64_t>(i.real(e));
    const auto b = static_cast<int64_t>(j.real(e));
    expected[a] += 2 * h.real(b) * v.real(b);
    expected[b] += 2 * h.real(b) * v.real(a) + 2 * h.real(a) * v.real(b);
  }
  xp::Tape tape;
  const Array x = tape.leaf(upload(h));
  const Array y = x * xp::segment_sum(xp::square(xp::take(x, upload(j), 0)), upload(i), atoms);
  EXPECT_TRUE(has_values(xp::grad(xp::sum(slope(y, x) * upload(v)), x) + 0.0, expected));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

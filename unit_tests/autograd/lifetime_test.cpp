// What a tape follows, how much it holds, and what may happen to it during a pass.

#include <gmock/gmock.h>

#include <memory>
#include <vector>

#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

TEST(TapeLifetime, AViewTakenWithoutGradientsIsAConstant) {
  using View = Array (*)(const Array&);
  const View views[] = {[](const Array& h) { return h(0); },
                        [](const Array& h) { return h(xp::ellipsis); },
                        [](const Array& h) { return xp::reshape(h, {2}); },
                        [](const Array& h) { return xp::flip(h, {.axis = Shape{}}); },
                        [](const Array& h) { return xp::broadcast_to(h, {1, 2}); },
                        [](const Array& h) { return xp::swapaxes(h, 0, 0); },
                        [](const Array& h) { return xp::take_first_n(h, 0, 2); },
                        [](const Array& h) { return xp::as_strided(h, {1}, {1}); },
                        [](const Array& h) { return xp::unstack(h)[0]; }};
  for (const View view : views) {
    xp::Tape tape;
    const Array x = tape.leaf(doubles({1, 2}));
    const Array h = x * x;
    const Array v = [&] {
      const xp::NoGrad no_grad;
      return view(h);
    }();
    EXPECT_FALSE(v.requires_grad());
    EXPECT_EQ(v.data(), h.data());
    tape.backward(xp::reshape(v, {-1})(0) * x(1));
    EXPECT_TRUE(has_values(x.grad(), {0, 1}));
  }
}

TEST(TapeLifetime, ARecordedWriteThroughSuchAViewIsSeen) {
  const auto first_of = [](const Array& h) {
    const xp::NoGrad no_grad;
    return h(xp::slice(1));
  };
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array h = x * x;
  first_of(h).set({xp::ellipsis}, 0);
  EXPECT_TRUE(has_values(xp::grad(xp::sum(h), x, {.retain_graph = true}) + 0, {0, 4}));
  const Array v = first_of(h);
  v += 3 * x(1);
  EXPECT_TRUE(has_values(xp::grad(xp::sum(h + v), x, {.retain_graph = true}) + 0, {0, 13}));
  xp::sigmoid(doubles({0}), xp::out(first_of(h)));
  EXPECT_TRUE(has_values(xp::grad(xp::sum(h), x) + 0, {0, 4}));
}

TEST(TapeLifetime, CallsThroughAPlanServeManyPasses) {
  xp::Tape tape;
  const Array x = tape.leaf(array_of(xp::float64, {2, 3}, {0, 0, 0, 1, 2, 3}));
  const auto graph = xp::NeighbourGraph::from_pairs(x, ints({0}), ints({1}));
  const Array y =
      xp::take(xp::segment_mean(graph.vectors(), graph.centre_plan()), graph.centre_plan(), 0);
  for (int pass = 0; pass < 2; ++pass) tape.backward(xp::sum(xp::square(y)));
  EXPECT_TRUE(has_values(x.grad(), {-4, -8, -12, 4, 8, 12}));
}

TEST(TapeLifetime, AnOperandThatTheHostStagesMayBeOverwritten) {
  if (uses_device_kernels()) GTEST_SKIP() << "a device reads any operand in place";
  const auto gradient = [](bool in_place) {
    return xp::value_and_grad([&](const Array& x) {
             const Array h = xp::matrix_transpose(x) * 1;
             return xp::sum(xp::sin(in_place ? h += xp::layer_norm(h) : h + xp::layer_norm(h)));
           })(array_of(xp::float64, {3, 2}, {1, 2, 4, 3, 9, 7}))
        .second;
  };
  EXPECT_TRUE(is_close(gradient(true), download(gradient(false)), 8));
}

TEST(TapeLifetime, ACopiedCotangentGivesARowMajorGradient) {
  xp::Tape tape;
  const Array x = tape.leaf(zeros_of(xp::float64, {2, 3}));
  tape.backward(xp::matrix_transpose(x), zeros_of(xp::float64, {3, 2}));
  EXPECT_EQ(x.grad().strides(), (Strides{3, 1}));
}

TEST(TapeLifetime, AnIndexedWriteSavesOnlyItsIndices) {
  constexpr int count = 300;
  constexpr int64_t bytes = int64_t{count} * 50 * 8;
  for (const bool by_mask : {false, true}) {
    xp::Tape tape;
    const Array rows = tape.leaf(xp::ones({count, 50}, {.dtype = xp::float64}));
    const Array o = xp::zeros_like(rows);
    const Array numbers = xp::arange(0, count);
    const int64_t before = xp::memory_usage().bytes_in_use;
    for (int k = 0; k < count; ++k)
      o.set({by_mask ? numbers == k : xp::asarray({k})}, rows(xp::slice(k, k + 1)));
    EXPECT_LT(xp::memory_usage().bytes_in_use - before, 2 * bytes);
    tape.backward(xp::sum(o * numbers(xp::ellipsis, xp::newaxis)));
    EXPECT_TRUE(xp::all(xp::matrix_transpose(rows.grad()) == numbers));
  }
}

TEST(TapeLifetime, IndicesAndMasksMayBeReusedBeforeThePass) {
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1, 2}));
  const Array index = array_of(xp::int64, {1});
  const Array mask = bools({1, 0});
  const Array y = x * mask;
  y.set({index}, 3 * x(1));
  xp::setitem_at(y, mask, 5 * x(0));
  index.set({0}, 0);
  mask.set({xp::ellipsis}, false);
  tape.backward(xp::sum(y));
  EXPECT_TRUE(has_values(x.grad(), {5, 3}));
}

TEST(TapeLifetime, AnAdjointMayNotResetOrDestroyItsTape) {
  const auto same = [](const Array& a) { return a; };
  auto tape = std::make_unique<xp::Tape>();
  const Array x = tape->leaf(doubles({1, 2}));
  const auto resets = xp::custom_gradient(same, [&](const Array& g) { return tape->reset(), g; });
  EXPECT_THAT([&] { tape->backward(xp::sum(resets(x * x))); },
              refuses("xp::Tape::reset", "backward pass is running"));
  EXPECT_FALSE(x.has_grad());

  Array y;
  y = xp::sum(xp::custom_gradient(same, [&](const Array& g) { return tape->backward(y), g; })(x));
  EXPECT_THAT([&] { tape->backward(y); }, refuses("the adjoint that has started it"));

  tape->reset();
  tape->backward(xp::sum(x * x));
  EXPECT_TRUE(has_values(x.grad(), {2, 4}));
  const auto destroys =
      xp::custom_gradient(same, [&](const Array& g) { return tape = nullptr, g; });
  EXPECT_THAT([&] { xp::grad(xp::sum(destroys(x * x)), x); }, refuses("destroyed the tape"));
  EXPECT_FALSE(x.requires_grad());
}

TEST(TapeLifetime, AnUnusedEntryOfValueAndGradGetsZeros) {
  const auto gradients = xp::value_and_grad([](const std::vector<Array>& x) {
                           return xp::sum(x[0] * x[0]);
                         })(std::vector{doubles({1, 2}), array_of(xp::float32, {1, 2}, {3, 4})})
                             .second;
  EXPECT_TRUE(has_values(gradients[0], {2, 4}));
  EXPECT_TRUE(matches(gradients[1], Tensor(xp::float32, {1, 2})));
}

TEST(TapeLifetime, AGraphOfSecondOrderIsFreedWithItsArrays) {
  xp::Tape tape;
  const Array x = tape.leaf(xp::ones({64, 64}, {.dtype = xp::float64}));
  const int64_t before = xp::memory_usage().bytes_in_use;
  {
    const Array y = xp::sum(xp::exp(xp::linear(x(xp::slice(9)), x, {xp::Activation::silu}) / 64));
    const Array g = xp::grad(y, x, {.create_graph = true});
    EXPECT_GT(xp::memory_usage().bytes_in_use, before);
  }
  EXPECT_EQ(xp::memory_usage().bytes_in_use, before);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

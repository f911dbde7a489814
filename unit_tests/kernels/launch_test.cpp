// How many launches and waits a call takes, as Kokkos Tools sees them. The host's kernels run small
// calls without a launch, so these tests are for the device's. Tools do not see cuBLAS, CUB or
// rocPRIM.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "support/arrays.hpp"
#include "support/trace.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Le;
using testing::SizeIs;

class Launches : public testing::Test {
 protected:
  void SetUp() override {
    if (!uses_device_kernels()) GTEST_SKIP() << "these are the host's kernels";
  }

  Array reals(const Shape& shape, DType dtype = xp::float64) {
    return upload(random.reals(dtype, shape, 0.5, 2));
  }
  Array column_major_reals(const Shape& shape) {
    return upload(random.reals(xp::float64, shape, 0.5, 2), column_major(shape));
  }

  Random random{1};
};

/// The labels of a warm run's kernels. It must neither allocate nor wait.
std::vector<std::string> launches_of(const std::function<void()>& work) {
  const Trace trace = record_warm(work);
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  EXPECT_THAT(trace.instance_fences, IsEmpty());
  std::vector<std::string> labels;
  labels.reserve(trace.kernels.size());
  for (const Trace::Kernel& kernel : trace.kernels) labels.push_back(kernel.label);
  return labels;
}

/// From an empty pool, where every block that the call holds at once is an allocation.
std::size_t blocks_of(const std::function<void()>& work) {
  work();
  xp::release_cached_memory();
  const Trace trace = record(work);
  return static_cast<std::size_t>(std::ranges::count(trace.allocations, "xp::pool"));
}

TEST_F(Launches, AScalarOperandCostsNothing) {
  Array x = reals({50, 3});
  const Array singles = reals({50}, xp::float32);
  const Array mask = x(xp::slice(), 0) > 1;
  const Array indices = upload(random.indices(xp::int32, {200}, 50));
  const Array offsets = ints({0, 20, 50});
  const Array counts = zeros_of(xp::int64, {50});
  const Array sorted = xp::sort(singles);
  const xp::IndexOptions unchecked{.indices = xp::Indices::unchecked};
  struct Case {
    const char* name;
    std::size_t launches;
    std::size_t blocks;
    std::function<void()> run;
  };
  const Case cases[] = {
      {"x * 2", 1, 1, [&] { static_cast<void>(x * 2); }},
      {"2 - x", 1, 1, [&] { static_cast<void>(2 - x); }},
      {"x += 1", 1, 0, [&] { x += 1; }},
      {"where", 1, 1, [&] { xp::where(mask, 1.5, 2.5); }},
      {"clip", 1, 1, [&] { xp::clip(x, {.min = 0.75, .max = 1.25}); }},
      {"a bound beyond float32", 1, 1, [&] { static_cast<void>(singles < 1e300); }},
      {"set", 1, 0, [&] { x.set({xp::slice(3, 9)}, 1); }},
      {"set by a mask", 1, 0, [&] { x.set({mask}, 1); }},
      {"setitem_at", 1, 0, [&] { xp::setitem_at(x, mask, 1); }},
      {"add_at", 1, 0, [&] { xp::add_at(x, indices, 1, unchecked); }},
      {"maximum_at", 1, 0, [&] { xp::maximum_at(x, indices, 1, unchecked); }},
      {"searchsorted", 1, 1, [&] { xp::searchsorted(sorted, 1.0); }},
      {"isin", 1, 1, [&] { xp::isin(x, 1.0); }},
      {"a denominator", 1, 1,
       [&] { xp::sparse_softmax(offsets, singles, {.check = false, .denominator = 1.0}); }},
      // The first launch zeroes the bins.
      {"bincount", 2, 0,
       [&] { xp::bincount(indices, xp::out(counts), {.indices = xp::Indices::unchecked}); }},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_THAT(launches_of(each.run), SizeIs(each.launches));
    EXPECT_EQ(blocks_of(each.run), each.blocks);
  }
}

TEST_F(Launches, AScalarCostsNothingOnATapeEither) {
  const Array values = reals({50});
  const auto forward_and_back = [&](const std::function<Array(const Array&)>& function) {
    return launches_of([&] {
      xp::Tape tape;
      tape.backward(function(tape.leaf(values)), values);
    });
  };
  const Array factor = reals({});
  EXPECT_EQ(forward_and_back([](const Array& x) { return x * 3; }),
            forward_and_back([&](const Array& x) { return x * factor; }));
  // The rule for a power computes n - 1, and guards it, in three operations on the exponent alone.
  // For a number they run on the host, where this build may launch the device's kernels.
  const std::size_t on_the_host = has_device ? 3 : 0;
  EXPECT_EQ(forward_and_back([](const Array& x) { return xp::pow(x, -6); }).size() + on_the_host,
            forward_and_back([&](const Array& x) { return xp::pow(x, factor); }).size());
}

TEST_F(Launches, ALinearLayerIsOneProductAndAtMostOneLaunchMore) {
  using xp::Activation;
  // These reach the tiles, the thread for each element, the split sums and the empty sum.
  const Shape sizes[] = {{70, 20, 33}, {3, 4, 2}, {5, 3000, 7}, {20, 3000, 20}, {4, 0, 3}};
  for (const Shape& size : sizes) {
    const bool uses_cublas = XP_HAS_CUBLAS && size[0] * size[2] > 16;
    const auto is_few = SizeIs(Le(uses_cublas ? 1U : 2U));
    const Array weight = reals({size[1], size[2]});
    const Array bias = reals({size[2]});
    for (const Array& x : {reals({size[0], size[1]}), column_major_reals({size[0], size[1]})}) {
      for (const Activation activation : {Activation::none, Activation::tanh, Activation::gelu}) {
        SCOPED_TRACE(describe(size, static_cast<int>(activation)));
        const xp::LinearOptions options{.activation = activation};
        EXPECT_THAT(launches_of([&] { xp::linear(x, weight, bias, options); }), is_few);
        xp::Tape tape;
        const Array leaf = tape.leaf(x);
        EXPECT_THAT(launches_of([&] { xp::linear(leaf, weight, bias, options); }), is_few);
      }
    }
  }
}

TEST_F(Launches, LayerNormAndNormalizeAreOne) {
  const Array inputs[] = {reals({40, 33}), column_major_reals({40, 33}), reals({2, 5000}),
                          column_major_reals({4, 5, 6}),
                          reals({40, 66}, xp::float32)(xp::slice(), xp::slice({}, {}, 2))};
  for (const Array& x : inputs) {
    SCOPED_TRACE(describe(x.shape(), x.strides()));
    const xp::LayerNormOptions options{.weight = reals({x.extent(-1)}),
                                       .bias = reals({x.extent(-1)}, xp::float32)};
    xp::Tape tape;
    for (const Array& operand : {x, tape.leaf(x)}) {
      EXPECT_THAT(launches_of([&] { xp::layer_norm(operand, options); }),
                  ElementsAre("xp::normalize"));
      EXPECT_THAT(launches_of([&] { xp::normalize(operand); }), ElementsAre("xp::normalize"));
    }
  }
}

TEST_F(Launches, ItemWaitsOnceAndLaunchesNothing) {
  const Array x = doubles({1, 2, 3})(1);
  xp::release_cached_memory();
  const Trace trace = record([&] { EXPECT_EQ(x.item<double>(), 2); });
  EXPECT_THAT(trace.kernels, IsEmpty());
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  EXPECT_THAT(trace.instance_fences, SizeIs(has_device ? 1U : 0U));
}

TEST_F(Launches, AnArgsortOfWideKeysTakesFew) {
  const Array keys = upload(random.indices(xp::int64, {60000}, int64_t{1} << 62));
  // One pairs the keys and one writes the order. Between them a vendor's sort is one call, and
  // xp's own makes runs of 64 and then merges four at a time.
  EXPECT_THAT(launches_of([&] { xp::argsort(keys); }),
              SizeIs(XP_HAS_VENDOR_SORT ? 2U : 2U + 1U + 5U));
}

TEST_F(Launches, AWholeStepOfAPotentialWaitsOnlyForItsEdgeCount) {
  const Array x = reals({200, 3});
  const Array lists = upload(random.indices(xp::int32, {200, 40}, 200));
  const Array forces = zeros_of(xp::float64, {200, 3});
  const Array weight = reals({3, 24});
  const Array bias = reals({24});
  const Trace trace = record_warm([&] {
    const auto graph =
        xp::NeighbourGraph::from_padded(x, lists, {.cutoff = 1.0, .canonical = true});
    xp::Tape tape;
    const Array vectors = tape.leaf(graph.vectors());
    const Array features = xp::linear(xp::normalize(vectors) * 0.5, weight, bias,
                                      {.activation = xp::Activation::silu});
    const Array sums = xp::segment_sum(xp::layer_norm(features), graph.centre_plan());
    tape.backward(xp::sum(xp::pow(sums, 3)));
    xp::add_forces(forces, graph, vectors.grad());
  });
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  EXPECT_THAT(trace.instance_fences, SizeIs(has_device ? 1U : 0U));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

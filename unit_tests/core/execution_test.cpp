// How calls run, as Kokkos Tools sees it: labels, instances, allocations and fences.

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <future>
#include <string>
#include <type_traits>
#include <vector>

#include "support/arrays.hpp"
#include "support/trace.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::IsEmpty;
using testing::StartsWith;

constexpr int64_t small_size = 100;
constexpr int64_t parallel_size = 60000;

#ifdef KOKKOS_ENABLE_OPENMP
template <class Space>
constexpr bool is_openmp = std::is_same_v<Space, Kokkos::OpenMP>;
#else
template <class Space>
constexpr bool is_openmp = false;
#endif

/// Not the default instance. On OpenMP it has one thread.
template <class Space = Exec>
Space other_instance() {
  if constexpr (is_openmp<Space>) {
    return Space(1);
  } else {
    return Kokkos::Experimental::partition_space(Space(), std::vector<int>(1, 1))[0];
  }
}

/// An in-place or `out` call.
struct Call {
  std::string name;
  bool may_fence = false;
  std::function<void()> run;
  std::function<void(const Exec&)> run_on;
};

/// Each operation on about `count` rows of three.
std::vector<Call> every_call(int64_t count) {
  Random random(count);
  const int64_t rows = count / 20;
  const Array x = zeros_of(xp::float64, {rows, 3});
  const Array y = zeros_of(xp::float64, {rows, 3});
  const Array indices = upload(random.indices(xp::int32, {count}, rows));
  const Array narrow = upload(random.indices(xp::int16, {count}, rows));
  const Array column = restride(indices, {count, 1}, {1, 1});
  const Array values = upload(random.whole_numbers(xp::float64, {count, 3}));
  const Array floats = zeros_of(xp::float32, {count, 3});
  const Array result = zeros_of(xp::float64, {count, 3});
  const Array weights = zeros_of(xp::float32, {count});
  const Array counts = zeros_of(xp::int64, {rows});
  const Array sums = zeros_of(xp::float32, {rows});
  const Array mask = broadcast(bools({1}), {count});
  const Array heads = xp::swapaxes(values, 0, 1);
  const Array head_result = xp::swapaxes(result, 0, 1);
  Tensor starts(xp::int32, {rows + 1});
  for (int64_t row = 0; row <= rows; ++row) {
    const int64_t start = row * count / rows;
    starts.set_real(row, static_cast<long double>(start));
  }
  const Array offsets = upload(starts);
  const Array order = xp::rows_by_length(offsets);
  const xp::IndexPlan plan(indices, rows);
  const xp::IndexPlan exact_plan(indices, rows, {.deterministic = true});

  std::vector<Call> calls;
  const auto add = [&calls](const char* name, bool may_fence, const auto& call) {
    calls.push_back({name, may_fence, call, call});
  };
  for (const bool check : {true, false}) {
    const xp::Indices mode = check ? xp::Indices::wrap : xp::Indices::unchecked;
    const xp::IndexOptions options{.indices = mode};
    const xp::IndexOptions exact{.indices = mode, .deterministic = true};
    const xp::BincountOptions bins{.indices = mode};
    const xp::SoftmaxOptions softmax{.check = check};
    const xp::SoftmaxOptions ordered{.row_order = order, .check = check};
    add("take", check,
        [=](const auto&... on) { xp::take(on..., x, indices, 0, xp::out(result), options); });
    add("take_along_axis", check, [=](const auto&... on) {
      xp::take_along_axis(on..., x, column, 0, xp::out(result), options);
    });
    add("add_at", check,
        [=](const auto&... on) { xp::add_at(on..., x, indices, values, options); });
    add("add_at", check, [=](const auto&... on) { xp::add_at(on..., x, indices, values, exact); });
    add("add_at", check, [=](const auto&... on) { xp::add_at(on..., x, narrow, floats, options); });
    add("maximum_at", check,
        [=](const auto&... on) { xp::maximum_at(on..., x, indices, values, options); });
    add("minimum_at", check,
        [=](const auto&... on) { xp::minimum_at(on..., x, indices, 1, options); });
    add("scatter_sum", check, [=](const auto&... on) {
      xp::scatter_sum(on..., x, 0, column, values, xp::out(y), options);
    });
    add("bincount", check,
        [=](const auto&... on) { xp::bincount(on..., indices, xp::out(counts), bins); });
    add("bincount", check,
        [=](const auto&... on) { xp::bincount(on..., indices, weights, xp::out(sums), bins); });
    add("segment_mean", check, [=](const auto&... on) {
      xp::segment_mean(on..., values, indices, rows, xp::out(y), options);
    });
    add("segment_softmax", check, [=](const auto&... on) {
      xp::segment_softmax(on..., values, indices, rows, xp::out(result), options);
    });
    add("sparse_softmax", check, [=](const auto&... on) {
      xp::sparse_softmax(on..., offsets, heads, xp::out(head_result), softmax);
    });
    add("sparse_softmax_backward", check, [=](const auto&... on) {
      xp::sparse_softmax_backward(on..., offsets, heads, heads, xp::out(head_result), ordered);
    });
  }
  add("take", false, [=](const auto&... on) { xp::take(on..., x, plan, 0, xp::out(result)); });
  add("add_at", false, [=](const auto&... on) { xp::add_at(on..., x, plan, values); });
  add("add_at", false, [=](const auto&... on) { xp::add_at(on..., x, exact_plan, values); });
  add("maximum_at", false, [=](const auto&... on) { xp::maximum_at(on..., x, plan, values); });
  add("bincount", false, [=](const auto&... on) { xp::bincount(on..., plan, xp::out(counts)); });
  add("segment_sum", false,
      [=](const auto&... on) { xp::segment_sum(on..., values, plan, xp::out(y)); });
  add("segment_max", false,
      [=](const auto&... on) { xp::segment_max(on..., values, plan, xp::out(y)); });
  add("sigmoid", false, [=](const auto&... on) { xp::sigmoid(on..., values, xp::out(result)); });
  add("astype", false, [=](const auto&... on) { xp::astype(on..., floats, xp::out(result)); });
  add("asarray", false, [=](const auto&... on) { xp::asarray(on..., values, xp::out(result)); });
  add("setitem_at", false, [=](const auto&... on) { xp::setitem_at(on..., result, mask, 1); });
  add("setitem_at", true, [=](const auto&... on) { xp::setitem_at(on..., result, mask, values); });
  add("rows_by_length", true,
      [=](const auto&... on) { xp::rows_by_length(on..., offsets, xp::out(counts)); });
  return calls;
}

std::string label_of(const Call& call) {
  return call.name + (call.may_fence ? ", checked" : ", with nothing to check");
}

void expect_kernels_on(const Trace& trace, const Exec& exec) {
  for (const Trace::Kernel& kernel : trace.kernels) {
    EXPECT_EQ(kernel.device_id, Kokkos::Tools::Experimental::device_id(exec)) << kernel.label;
  }
}

void expect_warm(const Trace& trace, const Call& call) {
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  EXPECT_THAT(trace.instance_fences,
              testing::SizeIs(testing::Le(call.may_fence ? fences_of_one_wait() : 0U)));
}

void expect_little_scratch(int64_t bytes) {
  Random random(1);
  const int64_t size = bytes / 8;
  const Array x = zeros_of(xp::float64, {size});
  const Array indices = upload(random.indices(xp::int32, {100}, size));
  xp::release_cached_memory();
  const Trace trace = record([&] {
    xp::add_at(x, indices, 1);
    xp::add_at(x, indices, 1, {.deterministic = true});
    xp::maximum_at(x, indices, 1);
  });
  EXPECT_LT(trace.bytes_allocated, static_cast<std::uint64_t>(bytes / 8));
}

TEST(Tools, SeeWhatKokkosDoes) {
  const Trace trace = record([] {
    const Kokkos::View<double*> view("probe", 10);
    Exec().fence("own");
    Kokkos::fence("all");
  });
  EXPECT_THAT(trace.allocations, testing::Contains("probe"));
  EXPECT_THAT(trace.instance_fences, testing::Contains("own"));
  EXPECT_THAT(trace.global_fences, testing::Contains("all"));
}

TEST(Labels, EveryRegionAndKernelNamesXp) {
  for (const int64_t count : {small_size, parallel_size}) {
    for (const Call& call : every_call(count)) {
      SCOPED_TRACE(label_of(call));
      xp::release_cached_memory();
      const Trace cold = record(call.run);
      EXPECT_THAT(cold.outermost_regions, testing::ElementsAre("xp::" + call.name));
      EXPECT_EQ(cold.regions_left_open, 0);
      for (const Trace::Kernel& kernel : cold.kernels)
        EXPECT_TRUE(kernel.in_xp_region) << kernel.label;
      const Trace warm = record(call.run);
      for (const Trace::Kernel& kernel : warm.kernels)
        EXPECT_THAT(kernel.label, StartsWith("xp::"));
    }
  }
}

TEST(Labels, AThrowingCallClosesItsRegion) {
  const Array x = doubles({1});
  const Array indices = ints({1});
  const Trace trace = record([&] { EXPECT_THROW(xp::add_at(x, indices, 1), xp::IndexError); });
  EXPECT_EQ(trace.regions_left_open, 0);
}

// A step makes many calls of its own in its backward passes, and each must keep the same rules.
TEST(Instances, AWholeTrainingStepKeepsEveryConvention) {
  constexpr int64_t atoms = 600;
  Random random(2);
  const Array x = upload(random.reals(xp::float64, {atoms, 3}, 0, 9));
  const Array lists = upload(random.indices(xp::int32, {atoms, 30}, atoms));
  const auto graph = xp::NeighbourGraph::from_padded(x, lists);
  const Array weight = upload(random.reals(xp::float64, {3, 6}, -1, 1));
  const xp::SparsePlan sparse(graph);
  const auto step = [&] {
    xp::Tape tape;
    const Array w = tape.leaf(weight);
    const Array positions = tape.leaf(x);
    const Array hidden =
        xp::linear(xp::edge_vectors(graph, positions), w, {xp::Activation::tanh, true});
    const Array h = xp::layer_norm(xp::segment_sum(xp::silu(hidden), graph.centre_plan()));
    const Array energy = xp::sum(xp::sparse_attention(sparse, h, h, h(xp::slice(), xp::slice(2))));
    const Array slopes = xp::grad(energy, positions, {.create_graph = true});
    const Array change = xp::grad(xp::mean(xp::square(slopes)) + energy, w);
    weight -= 1e-9 * change;
  };

  const Exec exec = other_instance();
  const Trace usual = record_warm(step);
  const xp::Scope scope(exec);
  const Trace scoped = record_warm(step);
  for (const Trace* trace : {&usual, &scoped}) {
    expect_warm(*trace, {});
    EXPECT_EQ(trace->regions_left_open, 0);
    EXPECT_THAT(trace->outermost_regions, testing::Each(StartsWith("xp::")));
    for (const Trace::Kernel& kernel : trace->kernels) {
      EXPECT_THAT(kernel.label, StartsWith("xp::"));
      EXPECT_TRUE(kernel.in_xp_region) << kernel.label;
    }
  }
  EXPECT_GT(scoped.outermost_regions.size(), 50U);
  expect_kernels_on(scoped, exec);
  // One thread works inline, so any kernel at all would have run on another instance.
  if (is_openmp<Exec> && !uses_device_kernels()) {
    EXPECT_THAT(scoped.kernels, IsEmpty());
  }
}

TEST(Instances, KernelsRunOnTheOneGivenOrOnTheScopes) {
  const Exec exec = other_instance();
  // All OpenMP instances share one id. But one thread works inline, so any kernel ran elsewhere.
  const bool works_inline = is_openmp<Exec> && !uses_device_kernels();
  for (const Call& call : every_call(parallel_size)) {
    SCOPED_TRACE(label_of(call));
    call.run_on(exec);
    const Trace given = record([&] { call.run_on(exec); });
    const xp::Scope scope(exec);
    const Trace scoped = record(call.run);
    for (const Trace& trace : {given, scoped}) {
      expect_kernels_on(trace, exec);
      expect_warm(trace, call);
      EXPECT_FALSE(works_inline && !trace.kernels.empty());
    }
    exec.fence();
  }
}

// A long sum into a small result is where cuBLAS splits the work and uses its workspace.
TEST(Instances, ProductsOnTwoAtOnceGiveTheBitsOfOne) {
  Random random(7);
  const Array a = upload(random.reals(xp::float32, {24, 20000}, -1, 1));
  const Array b = upload(random.reals(xp::float32, {20000, 24}, -1, 1));
  const Exec instances[] = {other_instance(), other_instance()};
  const auto product_on = [&](const Exec& exec) {
    const xp::Scope scope(exec);
    return xp::matmul(a, b);
  };
  Kokkos::fence();
  const Array alone = product_on(instances[0]);
  Kokkos::fence();
  std::vector<Array> products(8);
  for (std::size_t k = 0; k < products.size(); ++k) products[k] = product_on(instances[k % 2]);
  Kokkos::fence();
  for (const Array& product : products) EXPECT_TRUE(xp::all(product == alone).item<bool>());
}

TEST(Instances, ScopesNestEndAndYieldToAnArgument) {
  if (Exec().concurrency() == 1) GTEST_SKIP() << "one thread launches no kernels";
  const Array x = zeros_of(xp::float32, {1000000});
  const auto expect_default_instance = [&](const auto&... on) {
    const Trace trace = record([&] { xp::sigmoid(on..., x, xp::out(x)); });
    EXPECT_FALSE(trace.kernels.empty());
    expect_kernels_on(trace, Exec());
  };
  {
    const xp::Scope outer(other_instance());
    expect_default_instance(Exec());
    // A Scope belongs to its thread.
    std::async(std::launch::async, [&] { expect_default_instance(); }).get();
    const xp::Scope inner{Exec()};
    expect_default_instance();
  }
  expect_default_instance();
}

TEST(WarmCalls, NeitherAllocateNorFenceMoreThanTheyMust) {
  for (const int64_t count : {small_size, parallel_size}) {
    for (const Call& call : every_call(count)) {
      SCOPED_TRACE(label_of(call));
      call.run();
      expect_warm(record(call.run), call);
    }
  }
}

TEST(WarmCalls, StayWarmWhenSizesDrift) {
  xp::release_cached_memory();
  for (const Call& call : every_call(parallel_size)) call.run();
  for (const int64_t percent : {97, 103}) {
    for (const Call& call : every_call(parallel_size * percent / 100)) {
      SCOPED_TRACE(describe(label_of(call), "at", percent, "percent"));
      expect_warm(record(call.run), call);
    }
  }
}

TEST(WarmCalls, ArrayResultsComeFromThePool) {
  const Array x = zeros_of(xp::float64, {parallel_size});
  const Call call{"sigmoid", false, [&] { xp::sigmoid(xp::sigmoid(x)); }, nullptr};
  call.run();
  expect_warm(record(call.run), call);
}

TEST(Scratch, FewUpdatesDoNotCopyTheDestination) { expect_little_scratch(int64_t{16} << 20); }

TEST(DISABLED_Large, FewUpdatesDoNotCopy256Megabytes) { expect_little_scratch(int64_t{256} << 20); }

TEST(HostThreads, TwoMayCallAtOnceAndShareAPlan) {
  Random random(1);
  constexpr int64_t rows = 500;
  const Tensor chosen = random.indices(xp::int32, {parallel_size}, rows);
  const Tensor amounts = random.whole_numbers(xp::float64, {parallel_size, 3});
  const Tensor expected = reference::segment_sum(amounts, chosen, rows, xp::Indices::wrap);
  const Array indices = upload(chosen);
  const Array values = upload(amounts);
  const xp::IndexPlan plan(indices, rows);
  Kokkos::fence();
  const auto work = [&](const Exec& exec) {
    const xp::Scope scope(exec);
    std::vector<Array> results;
    for (int run = 0; run < 10; ++run) {
      results.push_back(xp::segment_sum(values, indices, rows));
      results.push_back(xp::segment_sum(values, plan));
    }
    return results;
  };
  for (const Exec& second : {Exec(), other_instance()}) {
    auto pending = std::async(std::launch::async, [&] { return work(second); });
    const std::vector<Array> mine = work(Exec());
    const std::vector<Array> theirs = pending.get();
    for (const Array& result : mine) EXPECT_TRUE(matches(result, expected));
    for (const Array& result : theirs) EXPECT_TRUE(matches(result, expected));
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

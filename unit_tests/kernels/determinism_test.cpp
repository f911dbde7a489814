// Sums of fractions, whose bits depend on the order of the additions, and random numbers.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

struct Problem {
  int64_t rows;
  int64_t updates;
  int64_t width;
  bool sorted;
  DType dtype;
};

constexpr Problem problems[] = {
    {1, 100000, 1, false, xp::float32},   {20, 100000, 1, false, xp::float64},
    {3000, 40000, 3, false, xp::float64}, {7, 40000, 3, true, xp::float32},
    {3000, 70000, 1, true, xp::float64},  {200, 4000, 32, false, xp::float32},
    {50000, 70000, 2, false, xp::float32}};

using Visit = std::function<void(const std::string& label, const std::function<Array()>& sum)>;

void for_each_sum(bool deterministic, const Visit& visit) {
  const xp::IndexOptions options{.deterministic = deterministic};
  Random random(1);
  for (const Problem& problem : problems) {
    const int64_t rows = problem.rows;
    const Shape shape{problem.updates, problem.width};
    const Tensor drawn = random.indices(xp::int32, {problem.updates}, rows);
    const Tensor start = random.reals(problem.dtype, {rows, problem.width}, -1, 1);
    const Array indices = upload(problem.sorted ? reference::sorted(drawn) : drawn);
    const Array index = upload(random.indices(xp::int32, shape, rows));
    const Array values = upload(random.reals(problem.dtype, shape, -1, 1));
    const Array weights = upload(random.reals(xp::float64, {problem.updates}, -1, 1));
    const xp::IndexPlan plan(indices, rows, options);
    const std::string size = describe(shape, "into", rows);
    visit(size + "add_at", [&] { return xp::add_at(upload(start), indices, values, options); });
    visit(size + "add_at by plan", [&] { return xp::add_at(upload(start), plan, values); });
    visit(size + "scatter_sum",
          [&] { return xp::scatter_sum(upload(start), 0, index, values, options); });
    visit(size + "bincount",
          [&] { return xp::bincount(indices, weights, {.deterministic = deterministic}); });
    visit(size + "bincount by plan", [&] { return xp::bincount(plan, weights); });
    visit(size + "segment_sum", [&] { return xp::segment_sum(values, indices, rows, options); });
    visit(size + "segment_mean", [&] { return xp::segment_mean(values, plan); });
    visit(size + "segment_softmax", [&] { return xp::segment_softmax(values, plan); });
  }
}

void for_each_draw(const Visit& visit) {
  for (const int64_t size : {1001, 100003}) {
    const auto draw = [&](const char* call, DType dtype,
                          const std::function<Array(xp::Generator&)>& make) {
      visit(describe(call, size, dtype), [&] {
        xp::Generator generator(1, 2);
        return make(generator);
      });
    };
    for (const DType dtype : float_dtypes) {
      const xp::CreateOptions options{.dtype = dtype};
      draw("rand", dtype, [&](xp::Generator& g) { return xp::rand(g, {size}, options); });
      draw("randn", dtype, [&](xp::Generator& g) { return xp::randn(g, {size}, options); });
    }
    draw("randint", xp::int64,
         [&](xp::Generator& g) { return xp::randint(g, 0, int64_t{3} << 61, size); });
    draw("randperm", xp::int64, [&](xp::Generator& g) { return xp::randperm(g, size); });
  }
}

void for_each_reduction(const Visit& visit) {
  Random random(2);
  for (const Shape& shape : {Shape{200003}, Shape{30000, 3}, Shape{300, 310}, Shape{4, 700, 50}}) {
    const Array x = upload(random.reals(xp::float32, shape, -1, 1));
    visit(describe(shape, "sum"), [&] { return xp::sum(x); });
    for (int axis = 0; axis < shape.size(); ++axis) {
      visit(describe(shape, "var along", axis), [&] { return xp::var(x, {.axis = axis}); });
      visit(describe(shape, "cumulative_sum along", axis),
            [&] { return xp::cumulative_sum(x, {.axis = axis}); });
    }
  }
  const Array x = upload(random.reals(xp::float64, {3000, 3}, -1, 1));
  const Array lists = upload(random.indices(xp::int32, {3000, 30}, 3000));
  const auto graph = xp::NeighbourGraph::from_padded(x, lists, {.deterministic = true});
  const Array gradients = xp::sin(graph.vectors());
  visit("add_forces", [&] { return xp::add_forces(xp::zeros_like(x), graph, gradients); });
  visit("virial", [&] { return xp::virial(graph, gradients); });
  visit("atom_virial", [&] { return xp::atom_virial(graph, gradients); });
}

std::size_t digest(const Array& array) {
  const Tensor tensor = download(array);
  const std::vector<unsigned char>& bytes = tensor.bytes();
  return std::hash<std::string_view>()(
      std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

// compare_thread_counts.cmake reads the lines that this prints.
TEST(Determinism, DeterministicSumsRepeat) {
  const Visit print_digest = [](const std::string& label, const std::function<Array()>& make) {
    const std::size_t first = digest(make());
    EXPECT_EQ(digest(make()), first) << label;
    std::cout << "digest of " << label << ": " << first << '\n';
  };
  for_each_sum(true, print_digest);
  for_each_draw(print_digest);
  for_each_reduction(print_digest);
}

TEST(Determinism, DefaultSumsRepeatOnTheHost) {
  if (uses_device_kernels()) GTEST_SKIP() << "atomic sums have no fixed order";
  for_each_sum(false, [](const std::string& label, const std::function<Array()>& sum) {
    const std::size_t first = digest(sum());
    for (int run = 0; run < 2; ++run) EXPECT_EQ(digest(sum()), first) << label;
  });
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

// Seeded random functions on a graph, with their gradients: captured, reloaded and call by call.

#include <array>
#include <cmath>
#include <vector>

#include "support/instruction_sets.hpp"
#include "support/programs.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::ellipsis;
using xp::newaxis;
using xp::slice;

constexpr int atom_width = 19;

// Builds one function step by step. Each value has a row for every atom or for every edge, and the
// steps keep it near 1, so that a wrong element cannot hide beside a large one.
class RandomFunction {
 public:
  RandomFunction(int seed, const Arrays& in, xp::Indices mode)
      : random_(seed),
        dtype_(in[0].dtype()),
        atoms_(in[0].symbolic_extent(0)),
        ends_{in[2], in[3]},
        mode_(mode),
        leaves_{tape_.leaf(in[0]), tape_.leaf(in[1]), tape_.leaf(in[4])},
        values_{{leaves_[0]}, {leaves_[1]}} {}

  Arrays results() {
    for (int step = 0; step < 14; ++step) add_step();
    Arrays results{values_[0].back(), values_[1].back()};
    const Array total =
        xp::sum(xp::sin(results[0])) + xp::sum(results[1] * results[1]) + xp::sum(leaves_[2] * 0.5);
    for (const Array& gradient : xp::grad(total, leaves_)) results.push_back(gradient);
    results.push_back(total);
    for (Array& result : results) result = result.detach();
    return results;
  }

 private:
  Array earlier(int kind) {
    return values_[kind][random_.below(3) > 0
                             ? values_[kind].size() - 1
                             : random_.below(static_cast<int>(values_[kind].size()))];
  }
  const Array& end() { return ends_[random_.below(2)]; }
  Array constant(const Shape& shape, double size) {
    return upload(random_.reals(dtype_, shape, -size, size));
  }
  Array with_width(const Array& x, int64_t width) {
    return x.extent(1) == width
               ? x
               : xp::matmul(x, constant({x.extent(1), width}, 1 / std::sqrt(x.extent(1))));
  }

  void add_step() {
    const int kind = random_.below(3) > 0 ? 1 : 0;
    if (random_.one_in(4)) {
      values_[kind].push_back(kind == 1 ? gathered(earlier(0)) : scattered(earlier(1)));
      return;
    }
    const Array x = earlier(kind);
    const int family = random_.below(4);
    values_[kind].push_back(family == 0   ? elementwise(x, with_width(earlier(kind), x.extent(1)))
                            : family == 1 ? rearranged(x)
                                          : (family == 2 ? multiplied(x) : reduced(x)));
  }

  Array gathered(const Array& x) {
    if (random_.one_in(4)) return xp::take_along_axis(x, end()(ellipsis, newaxis), 0, {mode_});
    if (random_.one_in(4))
      return xp::matrix_transpose(xp::take(xp::matrix_transpose(x), end(), 1, {mode_}));
    return xp::take(x, xp::astype(end(), random_.one_in(2) ? xp::int64 : xp::int32), 0, {mode_});
  }

  Array scattered(const Array& x) {
    const Array start = with_width(earlier(0), x.extent(1)) * 1;
    switch (random_.below(6)) {
      case 0:
        return xp::segment_mean(x, end(), atoms_, {mode_});
      case 1:
        return xp::tanh(xp::scatter_sum(start, 0, end()(ellipsis, newaxis), x, {mode_}) * 0.1);
      case 2:
        xp::add_at(start, end(), xp::segment_softmax(x, ends_[0], atoms_, {mode_}), {mode_});
        return xp::tanh(start * 0.1);
      default:
        return xp::tanh(xp::segment_sum(x, end(), atoms_, {mode_}) * 0.1);
    }
  }

  Array elementwise(const Array& x, const Array& y) {
    // clang-format off
    switch (random_.below(9)) {
      case 0: return x * y - 0.3 * x;
      case 1: return xp::silu(x + y) / 1.7;
      case 2: return x / (1.5 + xp::square(y));
      case 3: return xp::where(x > 0, x * x, xp::expm1(x) - x) + 0.5 * y;
      case 4: return xp::pow(xp::cos(x), 5) - xp::pow(2 + xp::sin(y), -2);
      case 5: return xp::sqrt(x * x + 1) * constant({x.extent(1)}, 1) + leaves_[2](0, 1);
      case 6: return xp::astype(xp::atan(xp::astype(x, xp::float64) * 2), dtype_);
      case 7: return xp::astype(xp::logical_and(x <= 1e3, y != 77), dtype_) * xp::gelu(x);
      default: return -(x - (y - x)) * 0.5;
    }
    // clang-format on
  }

  Array rearranged(const Array& x) {
    const int64_t width = x.extent(1);
    switch (random_.below(6)) {
      case 0:
        return xp::concat({x(ellipsis, slice(20)), xp::zeros_like(x(ellipsis, slice(1))),
                           xp::flip(x, {1})(ellipsis, slice(3))},
                          {.axis = 1});
      case 1:
        return x(ellipsis, slice(width / 3, {}, 2));
      case 2:
        return xp::take(x, upload(random_.indices(xp::int32, {7}, width, mode_)), 1, {mode_});
      case 3: {
        const Array y = x * 1;
        y.set({ellipsis, -1}, xp::sin(x(ellipsis, 0)));
        y.set({ellipsis, slice(width / 2)}, 0.25);
        return y;
      }
      case 4:
        return xp::reshape(xp::swapaxes(xp::stack({x, x * x}, {.axis = 1}), 1, 2), {-1, 2 * width})(
            ellipsis, slice(40));
      default:
        return xp::linalg::diagonal(x(ellipsis, slice(5), newaxis) *
                                    x(ellipsis, newaxis, slice(5)));
    }
  }

  Array multiplied(const Array& x) {
    const Array six = with_width(x, 6);
    switch (random_.below(6)) {
      case 0:
        return xp::tanh(with_width(x, random_.pick(std::array{1, 7, 33, 150})));
      case 1:
        return xp::linear(with_width(x, 9), leaves_[2], leaves_[2](2), {xp::Activation::tanh});
      // The long axis is first merged with a short one, and then last.
      case 2:
        return xp::reshape(xp::matmul(xp::reshape(six, {-1, 2}), leaves_[2](slice(2), slice(5))),
                           {-1, 15});
      case 3:
        return xp::matrix_transpose(
            xp::matmul(leaves_[2](ellipsis, slice(6)), xp::matrix_transpose(six)));
      case 4:
        return xp::matmul(six, xp::eye(6, 11, {.k = 2, .dtype = dtype_}) * 0.7);
      default: {
        const Array matrices = xp::reshape(six, {-1, 2, 3});
        return xp::tanh(xp::reshape(xp::matmul(matrices, xp::matrix_transpose(matrices)), {-1, 4}));
      }
    }
  }

  Array reduced(const Array& x) {
    switch (random_.below(6)) {
      case 0:
        return x - xp::mean(x, {.axis = 1, .keepdims = true});
      case 1:
        return xp::layer_norm(x, {.eps = 0.5});
      case 2:
        return xp::softmax(x) * 2;
      case 3:
        return xp::tanh(xp::cumulative_sum(x, {.axis = 1}) * 0.3);
      // These two do not stream, or end a region.
      case 4:
        return x * 0.5 + xp::sum(x * x, {.axis = 0}) / (x.symbolic_extent(0) + 1) * 0.1;
      default:
        return xp::flip(x, {0}) * xp::cos(x);
    }
  }

  Random random_;
  DType dtype_;
  xp::Size atoms_;
  Array ends_[2];
  xp::Indices mode_;
  xp::Tape tape_;
  Arrays leaves_;
  /// These are the values on atoms, and those on edges.
  Arrays values_[2];
};

Arrays graph_inputs(Random& random, DType dtype, int64_t atoms, int64_t edges, xp::Indices mode) {
  const auto ends = [&] {
    return edges > 0 ? random.indices(xp::int32, {edges}, atoms, mode) : Tensor(xp::int32, {0});
  };
  const auto reals = [&](const Shape& shape, double size) {
    const Tensor values = random.reals(dtype, shape, -size, size);
    return random.one_in(3) ? upload(values, random) : upload(values);
  };
  return {reals({atoms, atom_width}, 1), reals({edges, 3}, 1), xp::sort(upload(ends())),
          upload(ends(), random), reals({9, 10}, 0.4)};
}

void check_seed(int seed, const std::vector<std::pair<int64_t, int64_t>>& sizes) {
  SCOPED_TRACE(describe("seed", seed));
  Random random(seed);
  const DType dtype = float_dtypes[seed % 2];
  const xp::Indices mode = index_modes[seed % 3];
  std::vector<Arrays> inputs;
  inputs.reserve(sizes.size());
  for (const auto& [atoms, edges] : sizes)
    inputs.push_back(graph_inputs(random, dtype, atoms, edges, mode));
  expect_same_captured([&](const Arrays& in) { return RandomFunction(seed, in, mode).results(); },
                       {{dtype, {"atoms", atom_width}},
                        {dtype, {"edges", 3}},
                        {xp::int32, {"edges"}},
                        {xp::int32, {"edges"}},
                        {dtype, {9, 10}}},
                       inputs, 2048);
}

TEST(RandomPrograms, MatchTheirCallsAroundTheWidthOfATile) {
  for (int seed = 0; seed < 24; ++seed)
    check_seed(seed, {{0, 0}, {1, 0}, {1, 1}, {15, 31}, {16, 32}, {33, 33}, {7, 97 + seed}});
}

TEST(RandomPrograms, MatchTheirCallsOnAllThreads) {
  for (int seed = 100; seed < 106; ++seed) check_seed(seed, {{301, 5003}});
}

TEST(RandomPrograms, MatchTheirCallsInEachInstructionSet) {
  for_each_instruction_set([] {
    for (int seed = 200; seed < 204; ++seed) check_seed(seed, {{11, 150}});
  });
}

// Run it with --gtest_also_run_disabled_tests after a change to the passes.
TEST(RandomPrograms, DISABLED_MatchTheirCallsForManySeeds) {
  for (int seed = 1000; seed < 3000 && !HasFailure(); ++seed)
    check_seed(seed, {{0, 0}, {3, 1}, {40, 300}});
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

// What streams, and what a streamed run promises: its errors, its NaNs, its memory and its waits.

#include <algorithm>
#include <cmath>
#include <string>
#include <thread>
#include <vector>

#include "support/instruction_sets.hpp"
#include "support/limits.hpp"
#include "support/programs.hpp"
#include "support/trace.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::Not;
using xp::ellipsis;
using xp::newaxis;
using xp::slice;

constexpr int feature_width = 40;

// Two rounds of messages, and the gradient for the features.
Arrays passed_messages(const Arrays& in) {
  const Array weights = xp::sin(xp::reshape(xp::arange(1600, {.dtype = xp::float32}),
                                            {feature_width, feature_width})) /
                        8;
  xp::Tape tape;
  const Array x = tape.leaf(in[0]);
  Array h = x;
  for (int round = 0; round < 2; ++round) {
    const Array messages =
        xp::tanh(xp::matmul(xp::take(h, in[2], 0), weights) - xp::take(h, in[1], 0));
    h = xp::silu(xp::matmul(xp::segment_sum(messages, in[1], x.symbolic_extent(0)), weights) / 16);
  }
  return {xp::grad(xp::sum(h * h), x)};
}

xp::Program message_program() {
  return xp::capture(
      passed_messages,
      {{xp::float32, {"atoms", feature_width}}, {xp::int32, {"edges"}}, {xp::int32, {"edges"}}});
}

Arrays message_inputs(int64_t atoms, int64_t edges) {
  Random random(edges);
  return {upload(random.reals(xp::float32, {atoms, feature_width}, -1, 1)),
          xp::sort(upload(random.indices(xp::int32, {edges}, atoms))),
          upload(random.indices(xp::int32, {edges}, atoms))};
}

TEST(Streaming, MatchesAPlainLoopOverEdges) {
  // The energy of a pair is (r^2 - 1)^2, and the indices are gathered, padded and wrapped.
  const auto springs = [](const Array& positions, const Array& order, const Array& pairs) {
    xp::Tape tape;
    const Array x = tape.leaf(positions);
    const Array ends = xp::take(x, xp::take(order, xp::reshape(pairs, {-1})), 0);
    const Array apart = xp::diff(xp::reshape(ends, {-1, 2, 3}), {.axis = 1});
    const Array energy = xp::sum(xp::square(xp::sum(apart * apart, {.axis = -1}) - 1));
    return std::pair(energy, xp::grad(energy, x));
  };
  const xp::Program program = xp::capture(
      springs, {{xp::float64, {"atoms", 3}}, {xp::int64, {"atoms"}}, {xp::int32, {"edges", 2}}});
  EXPECT_EQ(occurrences(listing_of(program), "stream along edges"), 1);
  Random random(4);
  constexpr int64_t atoms = 500;
  const Tensor x = random.whole_numbers(xp::float64, {atoms, 3});
  const Tensor order = random.indices(xp::int64, {atoms}, atoms, xp::Indices::wrap);
  const Tensor pairs = random.indices(xp::int32, {20011, 2}, atoms, xp::Indices::wrap);
  Tensor energy(xp::float64, {});
  Tensor slopes(xp::float64, {atoms, 3});
  const auto atom_at = [&](int64_t k) {
    return (static_cast<int64_t>(
                order.real((static_cast<int64_t>(pairs.real(k)) + atoms) % atoms)) +
            atoms) %
           atoms;
  };
  for (int64_t k = 0; k < pairs.size(); k += 2) {
    const int64_t i = 3 * atom_at(k);
    const int64_t j = 3 * atom_at(k + 1);
    long double stretch = -1;
    for (int axis = 0; axis < 3; ++axis)
      stretch += std::pow(x.real(j + axis) - x.real(i + axis), 2);
    energy.set_real(0, energy.real(0) + stretch * stretch);
    for (int axis = 0; axis < 3; ++axis) {
      const long double slope = 4 * stretch * (x.real(j + axis) - x.real(i + axis));
      slopes.set_real(j + axis, slopes.real(j + axis) + slope);
      slopes.set_real(i + axis, slopes.real(i + axis) - slope);
    }
  }
  EXPECT_TRUE(
      agree(program(upload(x), upload(order), upload(pairs)), {upload(energy), upload(slopes)}, 0));
}

TEST(Streaming, AGradientReachesBothEndsOfTheEdgesInOnePass) {
  const auto forces = [](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Array x = tape.leaf(in[0]);
    const Array apart = xp::take(x, in[2], 0) - xp::take(x, in[1], 0);
    return {xp::grad(
        xp::sum(xp::cos(apart)) + xp::sum(xp::square(xp::take(x, xp::minimum(in[1], in[2]), 0))),
        x)};
  };
  const xp::Program program =
      expect_same_captured(forces, message_program().inputs(), {message_inputs(70, 5000)}, 256);
  EXPECT_EQ(occurrences(listing_of(program), "stream along edges"), 1);
}

// Each width and pattern of indices has a loop of its own on the host.
TEST(Streaming, MovesRowsOfEveryWidthByIndicesOfEveryPattern) {
  constexpr int64_t atoms = 40;
  constexpr int64_t edges = 2500;
  constexpr xp::IndexOptions padded{xp::Indices::skip_negative};
  Random random(6);
  const Array scattered = upload(random.indices(xp::int32, {edges}, atoms));
  const Array with_gaps = upload(random.indices(xp::int32, {edges}, atoms, padded.indices));
  const Array long_runs = xp::astype(xp::floor_divide(xp::arange(edges), 700), xp::int32);
  const auto moved = [&](const Arrays& in) -> Arrays {
    const Array rows = xp::take(in[0], in[2], 0, padded) * in[1];
    return {rows + 1, xp::segment_sum(-2 * rows, in[2], atoms, padded),
            xp::segment_max(rows, in[2], atoms, padded), xp::sum(rows, {.axis = 0})};
  };
  for (const xp::DType dtype : {xp::float32, xp::float64}) {
    for (const int width : {1, 2, 3, 4, 5, 6, 7, 8, 11, 17, 35}) {
      const xp::Program program = xp::capture(
          moved, {{dtype, {atoms, width}}, {dtype, {"edges", width}}, {xp::int32, {"edges"}}});
      for (const Array& ids :
           {scattered, with_gaps, xp::sort(scattered), xp::sort(with_gaps), long_runs}) {
        const Arrays inputs{upload(random.whole_numbers(dtype, {atoms, width})),
                            upload(random.whole_numbers(dtype, {edges, width})), ids};
        const Arrays expected = moved(inputs);
        for_each_instruction_set(
            [&] { EXPECT_TRUE(agree(program(inputs), expected, 0)) << "width " << width; });
      }
    }
  }
}

TEST(Streaming, CoversEveryKindOfSinkAndLayout) {
  Random random(5);
  std::vector<Arrays> inputs;
  for (const int64_t n : {1, 45, 9001})
    inputs.push_back({upload(random.reals(xp::float32, {n, 21}, -1, 1), random),
                      upload(random.indices(xp::int64, {n}, 4, xp::Indices::skip_negative))});
  const Array long_weights = upload(random.reals(xp::float32, {5000, 2}, -1, 1));
  const xp::Program program = expect_same_captured(
      [&](const Arrays& in) -> Arrays {
        constexpr xp::IndexOptions padded{xp::Indices::skip_negative};
        const Array y = xp::sin(in[0]) * 3;
        const Array lowest = xp::ones({4, 21}, {.dtype = xp::float32});
        xp::minimum_at(lowest, in[1], y, padded);
        const Array one_hot = xp::astype(in[1](ellipsis, newaxis) == xp::arange(4), xp::float32);
        return {lowest,
                xp::segment_max(y, in[1], 4, padded),
                xp::max(y, {.axis = 0}),
                xp::min(y),
                xp::prod(y / 2, {.axis = 1}),
                xp::matmul(xp::matrix_transpose(one_hot), y),
                xp::matmul(xp::matrix_transpose(y(ellipsis, slice(2))), one_hot),
                xp::sum(y > 0, {.axis = 1}) * 2 + xp::arange(in[1].symbolic_extent(0)),
                xp::any(y > 2.5, {.axis = 1}),
                xp::sum(xp::exp(long_weights * y(0, slice(2))), {.axis = 0})};
      },
      {{xp::float32, {"n", 21}}, {xp::int64, {"n"}}}, inputs, 256);
  EXPECT_THAT(listing_of(program),
              testing::AllOf(HasSubstr("stream along n,"), HasSubstr("stream along 5000,")));

  const auto chain = [](const Arrays& in) -> Arrays {
    return {xp::tanh(in[0] * in[0] + 1), xp::sum(xp::abs(in[0]) * 2)};
  };
  const Array wide = upload(random.reals(xp::float64, {37, 53}, -1, 1), random);
  EXPECT_THAT(listing_of(expect_same_captured(chain, {{xp::float64, {"n", "m"}}}, {{wide}})),
              HasSubstr("stream along m * n,"));
}

TEST(Streaming, TheListingSaysWhatStreamsAndWhyNot) {
  const std::string listing = listing_of(xp::capture(
      [](const Array& x, const Array& ids) -> Arrays {
        xp::exp(x);
        const Array scale = xp::sqrt(xp::full({}, 16.0)) * 1;
        const Array y = xp::tanh(x * scale) + xp::tanh(x * scale);
        return {xp::cumulative_sum(y), xp::segment_sum(y * y, ids, 2, {.deterministic = true}),
                xp::cos(xp::astype(ids, xp::int8))};
      },
      {{xp::float64, {"n"}}, {xp::int32, {"n"}}}));
  EXPECT_THAT(listing, testing::AllOf(HasSubstr("constant 4 :"), Not(HasSubstr("exp")),
                                      Not(HasSubstr("sqrt")), HasSubstr("stream along n"),
                                      HasSubstr("not streamed: it mixes the positions"),
                                      HasSubstr("not streamed: it must have the same bits"),
                                      HasSubstr("not streamed: rows hold only")));
  EXPECT_EQ(listing.find("tanh"), listing.rfind("tanh"));
}

TEST(Streaming, ABadIndexIsAnIndexErrorThatNamesIt) {
  const xp::Program program = message_program();
  for (const int input : {1, 2}) {
    for (const int bad : {50, -51}) {
      const Arrays inputs = message_inputs(50, 9000);
      inputs[input].set({8765}, bad);
      EXPECT_THAT([&] { program(inputs); }, testing::ThrowsMessage<xp::IndexError>(
                                                HasSubstr("[8765] = " + std::to_string(bad))));
    }
  }
  EXPECT_THROW(program(zeros_of(xp::float32, {0, feature_width}), ints({0}), ints({0})),
               xp::IndexError);

  // Neither a caller's promise nor a table of equal rows spares the check, streamed or not.
  for (const bool streams : {false, true}) {
    const xp::Program unchecked = xp::capture(
        [&](const Array& ids) {
          const Array taken = xp::take(xp::ones({3}), ids, 0, {xp::Indices::unchecked});
          return streams ? xp::exp(taken * 2) : taken;
        },
        {{xp::int64, {"n"}}});
    EXPECT_THROW(unchecked(array_of(xp::int64, {0, 3})), xp::IndexError);
  }
  const auto constant_index = [](const Array& x) { return xp::take(xp::exp(x), ints({2}), 1) * 2; };
  EXPECT_THROW(
      xp::capture(constant_index, {{xp::float64, {"n", 2}}})(zeros_of(xp::float64, {1, 2})),
      xp::IndexError);
}

TEST(Streaming, NanAndInfinityPropagate) {
  const Array x = array_of(xp::float64, {5, 2},
                           {not_a_number, 1, infinity, 2, -infinity, 0, 3, 4, 1e300, 1e-300});
  const Array dense = array_of(xp::float64, {2, 2}, {1, 2, 3, 4});
  expect_same_captured(
      [&](const Arrays& in) -> Arrays {
        const Array y = in[0] * 2 + 1;
        return {y * 0,
                xp::subtract(y, y),
                xp::divide(y, y),
                xp::matmul(y, dense),
                xp::maximum(y, 1),
                xp::pow(y, 3),
                xp::pow(y, 0),
                y * (1 / (y - 1)) / (y - 1),
                xp::where(y < 5, 1.0, y),
                (in[0] * 1e-200) * (in[0] * 1e-200),
                xp::max(y, {.axis = 0}),
                xp::segment_sum(y, in[1], 4)};
      },
      {{xp::float64, {"n", 2}}, {xp::int32, {"n"}}}, {{x, ints({0, 1, 1, 2, 3})}}, 0);

  // This is the one exception: the zeros among other constants are no terms at all.
  const Array sparse = array_of(xp::float64, {2, 2}, {0, 0, 1, 0});
  const xp::Program program = xp::capture([&](const Array& y) { return xp::matmul(y + 1, sparse); },
                                          {{xp::float64, {"n", 2}}});
  EXPECT_TRUE(has_values(program(x(slice(2)))[0], {2, 0, 3, 0}));
}

TEST(Streaming, KeepsTheOrderOfAdditions) {
  const auto rounded = [](const Array& x) {
    return std::pair((x + 0x1p52) - 0x1p52, xp::floor(x * 2 / 49));
  };
  const Arrays results = xp::capture(rounded, {{xp::float64, {"n"}}})(doubles({0.25, 2.75, 24.5}));
  EXPECT_TRUE(agree(results, {doubles({0, 3, 24}), doubles({0, 0, 1})}, 0));
}

TEST(Streaming, AProductLessItselfIsZero) {
  const auto differences = [](const Arrays& in) -> Arrays {
    const Array& x = in[0];
    const Array y = xp::sin(x);
    return {x * x - x * x, 3 * x - 3 * x, 5 * y * x - 5 * y * x};
  };
  Random random(8);
  expect_same_captured(differences, {{xp::float32, {"n"}}},
                       {{upload(random.reals(xp::float32, {100}, -1, 1))}}, 0);
}

TEST(Streaming, AnExtremeFactorStaysWhereItWasWritten) {
  expect_same_captured(
      [](const Arrays& in) -> Arrays {
        return {(in[0] * in[1]) * 1e30 + 1, ((in[1] * in[1]) * (in[0] * in[0])) * 1e-30 * 1e30};
      },
      {{xp::float32, {"n"}}, {xp::float32, {"n"}}},
      {{array_of(xp::float32, {1e10, 1e-10}), array_of(xp::float32, {1e-10, 1e10})}});
}

TEST(Streaming, AnArrayMayBeWrittenIntoAViewOfItself) {
  const auto reversed = [](const Arrays& in) -> Arrays {
    const Array y = in[0] * 2;
    y.set({slice({}, {}, -1)}, y);
    return {y};
  };
  expect_same_captured(reversed, {{xp::int64, {"n"}}}, {{xp::arange(5)}, {xp::arange(50000)}});
}

TEST(Streaming, RepeatsBitForBitOnTheHost) {
  if (uses_device_kernels()) GTEST_SKIP() << "a device scatters with atomics";
  const xp::Program program = message_program();
  const Arrays inputs = message_inputs(100, 20000);
  const Arrays first = program(inputs);
  EXPECT_TRUE(agree(first, passed_messages(inputs), 256));
  for (int run = 0; run < 3; ++run)
    EXPECT_TRUE(matches(reloaded(program)(inputs)[0], download(first[0])));
}

TEST(Streaming, AWarmRunAllocatesNothingAsSizesDrift) {
  const xp::Program program = message_program();
  program(message_inputs(1000, 20000));
  for (const auto& [atoms, edges] : {std::pair(1013, 20900), {990, 19000}, {1000, 21000}}) {
    const Arrays inputs = message_inputs(atoms, edges);
    EXPECT_THAT(record([&] { program(inputs); }).allocations, testing::IsEmpty());
  }
}

TEST(Streaming, ScratchMemoryDoesNotGrowWithTheEdges) {
  if (uses_device_kernels()) GTEST_SKIP() << "a device's chunks grow until they take 256 MiB";
  const auto attended = [](const Arrays& in) -> Arrays {
    const xp::Size atoms = in[0].symbolic_extent(0);
    xp::Tape tape;
    const Array x = tape.leaf(in[0]);
    Array h = x;
    for (int round = 0; round < 2; ++round) {
      const Array others = xp::take(h, in[2], 0);
      const Array weights =
          xp::segment_softmax(xp::vecdot(xp::take(h, in[1], 0), others), in[1], atoms);
      h = xp::segment_sum(weights(ellipsis, newaxis) * others, in[1], atoms);
    }
    return {xp::grad(xp::sum(h * h), x)};
  };
  for (const xp::Program& program :
       {message_program(), xp::capture(attended, message_program().inputs())}) {
    const auto bytes_at = [&](int64_t edges) {
      const Arrays inputs = message_inputs(200, edges);
      xp::release_cached_memory();
      return static_cast<double>(record([&] { program(inputs); }).bytes_allocated);
    };
    bytes_at(100);
    const double few = bytes_at(10000);
    EXPECT_LT(bytes_at(100000), 1.05 * few);
  }
}

TEST(Streaming, ADeviceWaitsOnceAndLaunchesFewKernels) {
  if (!uses_device_kernels()) GTEST_SKIP() << "the host neither waits nor launches";
  const xp::Program program = message_program();
  const Arrays inputs = message_inputs(30, 400);
  const Trace trace = record_warm([&] { program(inputs); });
  EXPECT_THAT(trace.global_fences, testing::IsEmpty());
  EXPECT_LE(trace.instance_fences.size(), fences_of_one_wait());
  EXPECT_LE(std::ranges::count(trace.kernels, "xp::stream", &Trace::Kernel::label), 20);
}

TEST(Streaming, ChecksOfOffsetsPivotsAndBinsShareThatWait) {
  const auto checked = [](const Arrays& in) -> Arrays {
    const Array counts = xp::zeros({4}, {.dtype = xp::int64});
    xp::bincount(in[3], xp::out(counts));
    return {xp::sparse_softmax(in[0], in[1]), xp::linalg::inv(in[2]), counts,
            xp::value_and_grad([](const Array& x) { return xp::linalg::det(x); })(in[2]).second};
  };
  const Arrays good{ints({0, 0, 2, 2, 3, 3}), doubles({1, 2, 3}),
                    array_of(xp::float64, {2, 2}, {1, 2, 3, 4}), ints({3, 0, 3})};
  const xp::Program program = expect_same_captured(
      checked,
      {{xp::int32, {"n"}}, {xp::float64, {"m"}}, {xp::float64, {2, 2}}, {xp::int32, {"m"}}},
      {good});
  EXPECT_LE(record_warm([&] { program(good); }).instance_fences.size(), fences_of_one_wait());
  const auto run_with = [&](int position, const Array& bad) {
    Arrays inputs = good;
    inputs[position] = bad;
    return [=] { program(inputs); };
  };
  EXPECT_THAT(run_with(0, ints({0, 900, 2, 3})), says("never decrease"));
  EXPECT_THAT(run_with(0, ints({1, 3})), says("must start at 0"));
  EXPECT_THAT(run_with(0, ints({0, 2})), says("must rise from 0"));
  EXPECT_THAT(run_with(2, zeros_of(xp::float64, {2, 2})), says("is singular"));
  EXPECT_THAT(run_with(3, ints({0, -1, 0})), says("negative"));
  EXPECT_THROW(run_with(3, ints({0, 4, 0}))(), xp::IndexError);
}

TEST(Streaming, TheCountOfAMaskAndPaddedBinsShareItToo) {
  const auto filled = [](const Arrays& in) -> Arrays {
    const Array y = in[0] + 1;
    y.set({in[1] >= 0}, in[2]);
    y.set({in[1] > -1}, in[2] * 2);
    const Array counts = xp::zeros({4}, {.dtype = xp::int64});
    xp::bincount(in[1], xp::out(counts), {.indices = xp::Indices::skip_negative});
    return {y, counts};
  };
  const Array x = zeros_of(xp::float64, {3, 2});
  const Array rows = array_of(xp::float32, {2, 2}, {5, 6, 7, 8});
  const Arrays good{x, ints({3, -1, 0}), rows};
  const xp::Program program = expect_same_captured(
      filled, {{xp::float64, {"n", 2}}, {xp::int32, {"n"}}, {xp::float32, {"m", 2}}},
      {good, {x, good[1], rows(slice(1))}, {x, ints({-1, -1, -1}), rows(slice(0))}});
  EXPECT_LE(record_warm([&] { program(good); }).instance_fences.size(), fences_of_one_wait());
  EXPECT_THAT([&] { program(x, ints({0, 1, 2}), rows); },
              testing::ThrowsMessage<xp::ShapeError>(HasSubstr("mask has 3 true entries")));
  EXPECT_THAT([&] { program(x, good[1], rows(slice(0))); },
              testing::ThrowsMessage<xp::ShapeError>(HasSubstr("mask has 2 true entries")));
}

TEST(Streaming, ThreadsMayShareAProgram) {
  if (uses_device_kernels()) GTEST_SKIP() << "a second thread would need an instance of its own";
  const xp::Program program = message_program();
  const Arrays inputs = message_inputs(5, 12);
  Arrays results[2];
  {
    const std::jthread other([&] { results[0] = program(inputs); });
    results[1] = program(inputs);
  }
  EXPECT_TRUE(agree(results[0], results[1]));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

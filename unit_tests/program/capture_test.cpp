// What a function may do while it is captured, and what it is told if it may not.

#include <complex>
#include <limits>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "support/limits.hpp"
#include "support/programs.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using xp::ellipsis;
using xp::newaxis;
using xp::slice;

std::vector<xp::Input> rows_and_ids() { return {{xp::float64, {"n", 3}}, {xp::int32, {"m"}}}; }

/// The ids are in [0, n), and some values repeat.
std::vector<Arrays> inputs_at(std::initializer_list<std::pair<int64_t, int64_t>> sizes) {
  Random random(16);
  std::vector<Arrays> sets;
  for (const auto& [n, m] : sizes) {
    sets.push_back({upload(random.whole_numbers(xp::float64, {n, 3}), random),
                    upload(n > 0 ? random.indices(xp::int32, {m}, n) : Tensor(xp::int32, {0}))});
  }
  return sets;
}

void check_from(int64_t fewest_rows,
                const std::function<Arrays(const Array&, const Array&)>& function) {
  expect_same_captured([&](const Arrays& in) { return function(in[0], in[1]); }, rows_and_ids(),
                       inputs_at({{fewest_rows, 0}, {fewest_rows + 1, 1}, {5, 9}, {70, 33}}));
}

TEST(Capture, SizesGoWhereverExtentsAndNumbersDo) {
  check_from(0, [](const Array& x, const Array& ids) -> Arrays {
    const xp::Size n = x.symbolic_extent(0);
    const xp::Size m = ids.symbolic_extent(-1);
    return {xp::zeros({n + m, 2}),
            xp::ones(2 * n, 3),
            xp::full({n / 2, m % 4}, n * m - 7),
            xp::full(m, 1.5),
            xp::arange(n),
            xp::arange(n + 3, m, -2, {.dtype = xp::float32}),
            xp::range(1, m),
            xp::linspace(0.5, 2, n),
            xp::logspace(0, 1, m, {.endpoint = false}),
            xp::eye(n, m, {.k = 1}),
            x * n - m,
            xp::where(ids < n - 1, ids, m),
            xp::reshape(x, {3 * n}),
            xp::reshape(x, {3, -1}),
            xp::broadcast_to(ids, {n, m}),
            x(slice(n / 2)),
            x(slice(1, {})) - x(slice(-1)),
            x(slice(2, {})) - 2 * x(slice(1, -1)) + x(slice(1, {}))(slice(-1)),
            xp::concat({x(slice(-1, {})), x(slice(-1))}) + x,
            x * -(-n / 2) + (n - 5) % 3 + (n - 5) / 2,
            x(slice({}, {}, -2)),
            xp::take_first_n(x, 0, n / 3),
            xp::tile(x, {m, 2}),
            xp::repeat(x, m, {.axis = 0}),
            xp::roll(x, n / 2 + 1, {0}),
            xp::roll(x, -4),
            xp::tril(xp::matmul(x, xp::matrix_transpose(x)), {.k = -1}),
            xp::segment_sum(xp::take(x, ids, 0), ids, n),
            xp::bincount(ids, {.minlength = n}),
            xp::mean(x, {.axis = 0}),
            xp::std(x, {.correction = 4}),
            xp::softmax(x, {.axis = 0}),
            xp::diff(x, {.axis = 0, .n = 2}),
            xp::cumulative_sum(x, {.axis = 0, .include_initial = true}),
            xp::stack(xp::meshgrid(x(ellipsis, 0), xp::astype(ids, xp::float64))),
            xp::isin(ids, x),
            xp::zeros_like(x)};
  });
  check_from(1, [](const Array& x, const Array& ids) -> Arrays {
    const xp::Size n = x.symbolic_extent(0);
    return {x(n - 1),
            x(-1, 2),
            x(slice(-n, {})),
            xp::max(x, {.axis = 0}),
            xp::argmin(x),
            xp::sort(x, {.axis = 0}),
            xp::searchsorted(xp::sort(x(ellipsis, 1)), ids),
            x(ids, ids % 3)};
  });
}

TEST(Capture, ASliceMayReachTheEndsOfInt64) {
  check_from(0, [](const Array& x, const Array&) {
    constexpr int64_t most = std::numeric_limits<int64_t>::max();
    Arrays slices;
    for (const int64_t start : {least_int64, int64_t{1}, most}) {
      for (const int64_t stop : {least_int64, int64_t{-1}, most}) {
        for (const int64_t step : {least_int64, int64_t{-1}, int64_t{1}, int64_t{2}, most})
          slices.push_back(x(slice(start, stop, step)));
      }
    }
    return slices;
  });
}

TEST(Capture, FunctionsWithoutAGradientWorkToo) {
  check_from(0, [](const Array& x, const Array& ids) -> Arrays {
    const Array small = xp::astype(ids, xp::uint8);
    const Array waves = x * std::complex<double>(1, 2);
    return {
        xp::all(x > 0),
        xp::any(x > 0, {.axis = 1}),
        xp::count_nonzero(x, {.axis = 0}),
        xp::argsort(ids),
        ((ids << 2 | 1) & ~ids) ^ (ids >> 1),
        small * small + 200,
        xp::floor_divide(ids, 3),
        xp::logical_xor(xp::isfinite(1 / x), xp::signbit(x)),
        xp::isnan(xp::divide(x, x)),
        xp::nextafter(x, 0),
        xp::conj(waves) + xp::asarray(std::vector<std::complex<double>>{{1, 0}, {0, 1}, {2, 3}}),
        xp::astype(ids, xp::int64) == xp::astype(ids, xp::uint64),
        xp::full_like(ids, 7),
        xp::empty({0, 2}),
        xp::linspace(0, 1, 4),
        xp::matmul(ids(newaxis), ids(ellipsis, newaxis))};
  });
}

TEST(Capture, SizesMayDependOnTheData) {
  check_from(0, [](const Array& x, const Array& ids) -> Arrays {
    const Array kept = x(x(ellipsis, 0) > 0);
    const Array patched = xp::tensor(x);
    patched.set({x(ellipsis, 0) > 0}, kept * 2 + 1);
    patched.set({x < -1}, 0.5);
    patched.set({x(ellipsis, 1) < 1e9}, patched + x);
    const xp::UniqueAll unique = xp::unique_all(ids);
    // Two selections by one mask have one size.
    return {kept + xp::square(x)(x(ellipsis, 0) > 0),
            xp::stack(xp::nonzero(x)),
            patched,
            xp::mean(kept),
            xp::ones(kept.symbolic_extent(0) + 1, 2),
            xp::repeat(ids, ids % 3),
            xp::bincount(ids),
            unique.values,
            unique.indices,
            unique.inverse_indices,
            unique.counts,
            x(ellipsis, bools({1, 0, 1})) * doubles({2, 3})};
  });
  // The size outlives the array that it came from.
  check_from(0, [](const Array& x, const Array& /*ids*/) -> Arrays {
    return {xp::exp(xp::arange(x(xp::tanh(x * x) > 0.9).symbolic_extent(0))) * 0.5};
  });
}

TEST(Capture, WritesReachEveryViewOfAnArray) {
  check_from(2, [](const Array& x, const Array& ids) -> Arrays {
    const Array y = xp::zeros(x.shape());
    const Array column = y(ellipsis, 1);
    const Array before = column * 1;
    const Array flat = xp::reshape(y, {-1});
    const Array copied = xp::reshape(xp::matrix_transpose(y), {-1});
    y += x;
    column *= 2;
    flat.set({slice(2)}, 7);
    copied += 1;
    const Array corner = xp::linalg::diagonal(y(slice(2)));
    corner -= 3;
    xp::add_at(y.detach(), ids, 0.25);
    xp::maximum_at(xp::flip(column), ids, xp::astype(ids, xp::float64));
    y.set({ids, 2}, xp::astype(ids, xp::float32));
    xp::sigmoid(y(0), xp::out(y(1)));
    const Array listed = xp::linspace(1, 3, 3);
    listed += y(0);
    return {y, column, before, flat, copied, corner, listed, x, x};
  });
}

TEST(Capture, GradientsInsideFollowTheTape) {
  const Array weights = array_of(xp::float64, {3, 2}, {1, -2, 0.5, 3, 0, 1});
  const auto clipped = xp::custom_gradient([](const Array& x) { return xp::round(x / 2); },
                                           [](const Array& g) { return g * 3; });
  check_from(2, [&](const Array& given, const Array& ids) -> Arrays {
    xp::Tape tape;
    const Array x = tape.leaf(given * 0.1);
    const Array w = tape.leaf(xp::tensor(weights));
    const Array h = xp::tanh(xp::matmul(x, w)) * 2;
    h.set({0, 1}, 2);
    const Array frozen = [&] {
      const xp::NoGrad untracked;
      return h(1);
    }();
    const Array energy =
        xp::sum(xp::square(xp::take(h, xp::IndexPlan(ids, x.symbolic_extent(0)), 0))) +
        xp::sum(clipped(h) * frozen) + xp::sum(x * x.detach());
    const Array forces = xp::grad(energy, x, {.retain_graph = true});
    const Array smooth = xp::grad(xp::sum(h * h), x, {.create_graph = true});
    const Array of_view = xp::grad(energy, x(slice(1, {}), 2), {.retain_graph = true});
    tape.backward(xp::sum(xp::square(smooth)));
    {
      const xp::NoGrad untracked;
      w -= 0.5 * w.grad();
    }
    return {energy.detach(),
            forces,
            of_view,
            w.grad(),
            w.detach(),
            xp::value_and_grad([](const Array& z) { return xp::sum(xp::sin(z)); })(given).second};
  });
}

TEST(Capture, AProgramCanBeDifferentiatedAndCapturedInTurn) {
  const auto forces_of = [](const Array& x, const Array& stiffness) {
    xp::Tape tape;
    const Array leaf = tape.leaf(x);
    return xp::grad(xp::sum(stiffness * xp::pow(leaf, 3)), leaf) + stiffness.detach();
  };
  const xp::Program inner =
      reloaded(xp::capture(forces_of, {{xp::float64, {"n"}}, {xp::float64, {}}}));
  const auto outer = [&](const Arrays& in) {
    xp::Tape tape;
    const Arrays leaves{tape.leaf(in[0](in[0] > 0)), tape.leaf(in[1])};
    return xp::grad(xp::sum(inner(leaves)[0]), leaves);
  };
  const Arrays at{doubles({1, -5, 2}), array_of(xp::float64, {}, {0.5})};
  // The forces are 3 k x^2, and the detached k adds no slope.
  EXPECT_TRUE(agree(outer(at), {doubles({3, 6}), array_of(xp::float64, {}, {15})}));
  expect_same_captured(outer, {{xp::float64, {"atoms"}}, {xp::float64, {}}}, {at});

  const auto custom =
      xp::custom_gradient([](const Array& x) { return x * 2; }, [](const Array& g) { return g; });
  xp::Tape tape;
  const Array x = tape.leaf(doubles({1}));
  const Array y = xp::capture(custom, {{xp::float64, {"n"}}})(x)[0];
  EXPECT_THAT([&] { tape.backward(y); }, refuses("custom_gradient"));
}

TEST(Capture, WhatAFunctionClosesOverIsCopied) {
  xp::Tape tape;
  const Array weights = tape.leaf(doubles({1, 2}));
  const xp::Program program = xp::capture(
      [&](const Array& x) {
        return std::tuple(x * weights(1) * xp::sum(weights).item<double>(), weights);
      },
      {{xp::float64, {"n"}}});
  weights.detach().set({ellipsis}, 0);
  const Arrays results = program(vector_of<double>({1, 10}));
  EXPECT_TRUE(agree(results, {doubles({6, 60}), doubles({1, 2})}));
  EXPECT_FALSE(results[0].requires_grad());
  results[1].set({0}, 5);
  EXPECT_TRUE(has_values(program(doubles({}))[1], {1, 2}));
}

TEST(Capture, RefusesByNameWhatWouldFreeze) {
  const Array outside = doubles({0, 0, 0});
  xp::Generator generator(1);
  Array escaped;
  const auto expect_refusal = [&](const char* name,
                                  const std::function<void(const Array&, const Array&)>& body) {
    const auto function = [&](const Array& x, const Array& ids) {
      body(x, ids);
      return escaped = x;
    };
    EXPECT_THAT([&] { xp::capture(function, rows_and_ids()); }, refuses(name));
  };
#define REFUSED(name, ...)                                                                       \
  expect_refusal(name, [&]([[maybe_unused]] const Array& x, [[maybe_unused]] const Array& ids) { \
    static_cast<void>(__VA_ARGS__);                                                              \
  })
  REFUSED("xp::Array::extent: it needs the size n", x.extent(0));
  REFUSED("xp::Array::size", x.size());
  REFUSED("xp::Shape", x.shape()[0]);
  REFUSED("xp::Shape", *x.shape().begin());
  REFUSED("strides", x.stride(1));
  REFUSED("xp::Array::data", x.data());
  REFUSED("xp::Array::item", xp::sum(x).item<double>());
  REFUSED("truth value", static_cast<bool>(xp::any(x > 0)));
  REFUSED("xp::Size::value", x.symbolic_extent(0).value());
  REFUSED("n == m", x.symbolic_extent(0) == ids.symbolic_extent(0));
  REFUSED("2 < n", x.symbolic_extent(0) > 2);
  REFUSED("xp::unstack", xp::unstack(x));
  REFUSED("xp::as_view", xp::as_view<double**>(x));
  REFUSED("xp::as_strided", xp::as_strided(x, {1}, {1}));
  REFUSED("xp::empty_strided", xp::empty_strided({2}, {2}));
  REFUSED("xp::zeros", xp::zeros<double>(x.symbolic_extent(0)));
  REFUSED("xp::to_dlpack", xp::to_dlpack(x));
  REFUSED("xp::save", xp::save("never.npy", x));
  REFUSED("xp::randn", xp::randn(generator, {2}));
  REFUSED("xp::SparsePlan", xp::SparsePlan(ids, ids));
  REFUSED("xp::pairs_within_rows", xp::pairs_within_rows(ids));
  REFUSED("xp::rows_by_length", xp::rows_by_length(ids));
  REFUSED("xp::NeighbourGraph::from_pairs", xp::NeighbourGraph::from_pairs(x, ids, ids));
  REFUSED("its inputs", x(0).set({0}, 1));
  REFUSED("from outside", outside += x(0));
#undef REFUSED
  EXPECT_EQ(generator.state().calls, 0U);

  xp::capture([&](const Array& x) { return escaped = x * 2; }, {{xp::float64, {2}}});
  EXPECT_THAT([&] { xp::exp(escaped); }, refuses("xp::exp", "inside xp::capture"));
  EXPECT_THAT([&] { escaped(0); }, refuses("inside xp::capture"));
  EXPECT_THAT(
      [&] { xp::capture([&](const Array& x) { return x + escaped; }, {{xp::float64, {2}}}); },
      refuses("another xp::capture"));
  EXPECT_EQ(xp::to_string(escaped), "<captured float64 (2,)>");
}

TEST(Capture, ChecksItsInputsAndThoseOfARun) {
  const auto add = [](const Array& a, const Array& b) { return a + b; };
  EXPECT_THAT([] { xp::Dimension("two words"); }, says("cannot name a size"));
  EXPECT_THAT([&] { xp::capture(add, {{xp::float64, {-1}}, {xp::float64, {}}}); },
              says("negative"));
  EXPECT_THROW(xp::capture(add, {{xp::float64, {"n"}}}), xp::TypeError);
  EXPECT_THAT([&] { xp::capture(add, {{xp::float64, {"n"}}, {xp::float64, {"m"}}}); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("(n,) and (m,)")));

  const xp::Program program = xp::capture(add, {{xp::float64, {"n"}}, {xp::float64, {2, "n"}}});
  const Array three = doubles({1, 2, 3});
  EXPECT_EQ(program.inputs()[1].shape[1].name(), "n");
  EXPECT_THAT([&] { program(three); }, ThrowsMessage<xp::TypeError>(HasSubstr("takes 2 inputs")));
  EXPECT_THAT([&] { program(ints({1}), three); },
              ThrowsMessage<xp::TypeError>(HasSubstr("input 0 has dtype int32")));
  EXPECT_THAT([&] { program(three, three); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("must have shape (2, n)")));
  EXPECT_THAT([&] { program(three, zeros_of(xp::float64, {2, 1})); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("n = 1")));
}

TEST(Capture, ARunRaisesWhatTheCallsWould) {
  const auto run = [](const std::function<Array(const Array&)>& function, const Array& x) {
    return [=] { reloaded(xp::capture(function, {{x.dtype(), {"n"}}}))(x); };
  };
  const Array none = doubles({});
  const Array three = doubles({1, 2, 3});
  EXPECT_THAT(run([](const Array& x) { return xp::max(x); }, none), says("nothing to choose"));
  EXPECT_THAT(run([](const Array& x) { return xp::min(xp::exp(x) * x); }, none),
              says("nothing to choose"));
  EXPECT_THAT(run([](const Array& x) { return xp::argmax(x); }, none), says("nothing to choose"));
  EXPECT_THROW(run([](const Array& x) { return x(3); }, three)(), xp::IndexError);
  EXPECT_THROW(run([](const Array& x) { return xp::reshape(x, {-1, 2}); }, three)(),
               xp::ShapeError);
  EXPECT_THROW(run([](const Array& x) { return xp::take_first_n(x, 0, 4); }, three)(),
               xp::ShapeError);
  EXPECT_THAT(run([](const Array& x) { return xp::repeat(x, x); }, ints({1, -1})),
              says("negative count"));
  EXPECT_THAT(run(
                  [](const Array& x) {
                    return xp::exp(xp::arange(3) * xp::ones(x.symbolic_extent(0) - 4, 1));
                  },
                  three),
              says("negative"));
  EXPECT_THAT(
      run([](const Array& x) { return xp::sparse_softmax(x, doubles({1, 2})); }, ints({0, 3, 2})),
      says("must rise from 0"));
  // Call by call this is x[:-1], which the captured shape cannot describe.
  EXPECT_THAT(run([](const Array& x) { return x(slice(x.symbolic_extent(0) - 4)); }, three),
              ThrowsMessage<xp::ShapeError>(HasSubstr("stop=n - 4")));
  EXPECT_THAT(
      run([](const Array& x) { return xp::zeros_like(x(slice(x.symbolic_extent(0) - 4))); }, three),
      ThrowsMessage<xp::ShapeError>(HasSubstr("stop=n - 4")));
}

TEST(Capture, LeavesOtherThreadsAlone) {
  double elsewhere = 0;
  xp::capture(
      [&](const Array& x) {
        std::thread([&] {
          elsewhere =
              *static_cast<double*>(xp::full(Kokkos::DefaultHostExecutionSpace(), {1}, 2.5).data());
        }).join();
        return x;
      },
      {{xp::float64, {}}});
  EXPECT_EQ(elsewhere, 2.5);
}

TEST(Size, HasTheArithmeticOfPythonsIntegers) {
  EXPECT_EQ((xp::Size(-7) / 2).value(), -4);
  EXPECT_EQ((xp::Size(-7) % 2).value(), 1);
  EXPECT_THAT([] { xp::Size(1) / 0; }, says("not positive"));
  EXPECT_THAT([] { xp::Size(most_int64) + 1; }, says("overflows"));
  xp::capture(
      [](const Array& x) {
        const xp::Size n = x.symbolic_extent(0);
        EXPECT_TRUE(n * 6 / 3 == n + n && n + 1 > n && n >= 0 && n != -1 && !(n - n).is_symbolic());
        EXPECT_EQ(testing::PrintToString(3 * n + 1), "3 * n + 1");
        return x;
      },
      {{xp::float64, {"n"}}});
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

// What is particular to C++ in the Array API. numpy/ compares the functions' values with NumPy.

#include <gmock/gmock.h>

#include <future>
#include <limits>

#include "support/arrays.hpp"
#include "support/trace.hpp"

// A using-declaration for each name in standard_names.txt, so that a missing one fails the build.
namespace standard {
#include "standard_names.inc"
}

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TEST(Standard, HasAllItsFunctions) { EXPECT_EQ(standard::count, 135); }

TEST(Standard, TakesViewsAndReturnsArrays) {
  const auto d = xp::asarray({{3.0, 4.0}, {5.0, 12.0}});
  const Array r = xp::sqrt(xp::sum(xp::square(d), {.axis = -1}));
  EXPECT_TRUE(has_values(r, {5, 13}));
  EXPECT_EQ(xp::sum(r).item<double>(), 18);
  EXPECT_EQ(xp::sum(d, {.axis = {0, 1}, .keepdims = true}).shape(), Shape({1, 1}));
  EXPECT_EQ(xp::sum(d, {.axis = Shape{}}).shape(), Shape({2, 2}));
  EXPECT_TRUE(has_values(xp::std(d, {.axis = 0}), {1, 4}));
  EXPECT_TRUE(has_values(xp::concat({r, xp::ones<float>(1)}), {5, 13, 1}));
  EXPECT_TRUE(has_values(xp::clip(d, {.min = 4, .max = r}), {4, 4, 5, 12}));
  EXPECT_TRUE(has_values(xp::tensordot(d, d, {.axes = {{0, 1}, {1, 0}}}), {193}));
  EXPECT_TRUE(has_values(xp::broadcast_arrays(d, r)[1], {5, 13, 5, 13}));
  EXPECT_TRUE(has_values(xp::meshgrid(r, r)[1], {5, 5, 13, 13}));
  EXPECT_EQ(xp::broadcast_shapes(Shape{3, 1}, r.shape()), Shape({3, 2}));
}

TEST(Operators, TakeArraysViewsAndNumbers) {
  const Array a = ints({1, -7});
  const auto view = xp::asarray({2, 4});
  EXPECT_TRUE(has_values(2 * a - view + 1, {1, -17}));
  EXPECT_TRUE(has_values(a / view, {0.5, -1.75}));
  EXPECT_TRUE(has_values(a % view, {1, 1}));
  EXPECT_TRUE(has_values(((~a & 15) | (a << 4)) ^ (view >> +a), {31, -106}));
  EXPECT_TRUE(has_values((a < 0) == !(-a <= 0), {1, 1}));
  EXPECT_TRUE(has_values((a != 1) | (view > a) | (1 >= a), {1, 1}));
  EXPECT_EQ((a + 1).dtype(), xp::int32);
  EXPECT_TRUE(xp::any(a == 1));
  EXPECT_THROW(static_cast<void>(static_cast<bool>(a)), xp::ShapeError);
}

TEST(Operators, AssignmentRebindsAndCompoundAssignmentWrites) {
  const auto view = xp::asarray({1.0, 2.0, 3.0});
  Array a = view;
  a += xp::flip(a);  // as if copied first
  const Array tail = a(xp::slice(1, {}));
  tail *= 2;
  a = a - 1;
  EXPECT_TRUE(has_values(view, {4, 8, 8}));
  EXPECT_TRUE(has_values(a, {3, 7, 7}));

  const Array whole = ints({1});
  EXPECT_THAT([&] { whole /= 2; }, ThrowsMessage<xp::TypeError>(HasSubstr("xp::operator/=")));
  EXPECT_THROW(whole += ints({1, 2}), xp::ShapeError);
  for (const Array& fixed : {read_only(whole), xp::broadcast_to(whole, {2})})
    EXPECT_THROW(fixed += 1, xp::ValueError);
  EXPECT_THROW(whole + (int64_t{1} << 40), xp::ValueError);
  EXPECT_TRUE(has_values(whole, {1}));
}

template <class A>
concept CanBeAddedTo = requires { std::declval<A>() += 1; };
static_assert(CanBeAddedTo<const Array&> && !CanBeAddedTo<Array> &&
                  !std::is_assignable_v<Array, Array>,
              "a write to a subscript's result must not compile and then be lost");

TEST(Sums, TakeABroadcastAxisBesideAShortOne) {
  const Array z = xp::ones({16384, 2}, {.dtype = xp::complex128});
  const Array sums =
      xp::sum(xp::broadcast_to(xp::matrix_transpose(z), {3, 2, 16384}), {.axis = -1});
  EXPECT_TRUE(has_values(xp::real(sums), Values(6, 16384)));
}

TEST(Subscripts, ShareMemoryWhereTheyCan) {
  const auto view = xp::zeros<double>(2, 4, 3);
  const Array a = view;
  const Array s = a(1, xp::slice(1, view.extent(1)), xp::newaxis, xp::ellipsis);
  EXPECT_EQ(s.shape(), Shape({3, 1, 3}));
  a.set({1, xp::slice({}, {}, -2)}, doubles({1, 2, 3}));
  a.set({a == 2}, 9);
  EXPECT_TRUE(has_values(s, {1, 9, 3, 0, 0, 0, 1, 9, 3}));
  EXPECT_TRUE(has_values(a(1, xp::asarray({-1, 0}), 0), {1, 0}));
  EXPECT_FALSE(read_only(a)(0).writable());

  const Array line = xp::arange(6);
  line.set({xp::slice(1, {})}, line(xp::slice(-1)));
  line.set({ints({1, 0})}, line(xp::slice(1, 3)));
  EXPECT_TRUE(has_values(line, {1, 0, 1, 2, 3, 4}));
  EXPECT_EQ(line(xp::slice(INT64_MAX, INT64_MIN, INT64_MIN)).item<int>(), 4);
}

TEST(Subscripts, AFailedWriteChangesNothing) {
  const Array a = ints({1, 2});
  EXPECT_THAT([&] { a.set({ints({0, 2})}, 5); },
              ThrowsMessage<xp::IndexError>(HasSubstr("xp::Array::set: index[1] = 2")));
  EXPECT_THROW(a.set({xp::ellipsis}, ints({1, 2, 3})), xp::ShapeError);
  EXPECT_THROW(a.set({0}, doubles({1})), xp::TypeError);
  EXPECT_THROW(a.set({0}, 0.5), xp::ValueError);
  EXPECT_THROW(a(doubles({0})), xp::TypeError);
  EXPECT_THROW(a(xp::slice(0, 1, 0)), xp::ValueError);
  EXPECT_TRUE(has_values(a, {1, 2}));
}

TEST(Shaping, IsFreeWhereStridesAllow) {
  const Array x = xp::zeros({4, 6, 5});
  const Array every_other = x(xp::ellipsis, xp::slice({}, {}, 2));
  xp::release_cached_memory();
  const Trace trace = record([&] {
    for (const Array& same :
         {xp::reshape(every_other, {3, -1, 3}), xp::permute_dims(x, {2, 0, 1}),
          xp::broadcast_to(x, {2, 4, 6, 5}), xp::expand_dims(x, 1), xp::linalg::diagonal(x)})
      EXPECT_EQ(same.data(), x.data());
  });
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THROW(xp::reshape(every_other, {-1}, {.copy = false}), xp::ValueError);
  EXPECT_NE(xp::reshape(x, {-1}, {.copy = true}).data(), x.data());
}

TEST(Shaping, JoinsDenseRowsOfAnyWidth) {
  const Array x = xp::reshape(xp::arange(60000), {3000, 20});
  const auto columns = [&](int begin, int end) {
    return xp::astype(x(xp::ellipsis, xp::slice(begin, end)), begin == 0 ? xp::int32 : xp::int64);
  };
  EXPECT_TRUE(matches(xp::concat({columns(0, 3), columns(3, 3), columns(3, 20)}, {.axis = 1}),
                      download(x)));
}

TEST(Matmul, CopiesNoTransposedOperand) {
  const Array a = xp::ones({300, 400});
  xp::release_cached_memory();
  // A small product leaves cuBLAS's workspace in the pool.
  xp::matmul(xp::ones({20, 20}), xp::ones({20, 20}));
  const Trace trace = record([&] { xp::matmul(xp::matrix_transpose(a), a); });
  EXPECT_THAT(trace.allocations, testing::Contains("xp::pool").Times(1));
}

TEST(DTypes, PromoteAndDescribeThemselves) {
  EXPECT_EQ(xp::result_type(xp::uint8, xp::int8), xp::int16);
  EXPECT_EQ(xp::result_type(xp::zeros<float>(1), 1.5, 2), xp::float32);
  EXPECT_EQ(xp::result_type(ints({1}), xp::float32), xp::float64);
  EXPECT_THROW(xp::result_type(1, 2.0), xp::ValueError);
  EXPECT_TRUE(xp::can_cast(xp::float32, xp::complex64));
  EXPECT_FALSE(xp::can_cast(xp::uint64, xp::int64));
  EXPECT_TRUE(xp::isdtype(xp::uint8, {"bool", "integral"}));
  EXPECT_FALSE(xp::isdtype(xp::bool_, "numeric"));
  EXPECT_THROW(xp::isdtype(xp::int8, "int"), xp::ValueError);
  EXPECT_EQ(xp::finfo(xp::complex64).eps, 0x1p-23);
  EXPECT_EQ(xp::iinfo(xp::int16).min, -32768);
  EXPECT_EQ(xp::iinfo(xp::uint64).max, UINT64_MAX);
  EXPECT_THROW(xp::finfo(xp::int8), xp::TypeError);

  const xp::PrecisionScope single(32);
  EXPECT_EQ((ints({1}) / 2).dtype(), xp::float32);
  EXPECT_EQ(xp::sum(bools({1})).dtype(), xp::int32);
  EXPECT_EQ(xp::var(ints({1})).dtype(), xp::float32);
}

TEST(Errors, NameTheCallThatTheUserMade) {
  const Array x = xp::zeros({2, 3});
  EXPECT_THAT([&] { xp::std(x, {.axis = 2}); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("xp::std: axis = 2")));
  EXPECT_THAT([&] { xp::sum(x, {.axis = {1, -1}}); },
              ThrowsMessage<xp::ValueError>(HasSubstr("repeats axis 1")));
  EXPECT_THAT([&] { xp::add(x, ints({1, 2})); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("xp::add: the shapes (2, 3) and (2,)")));
  EXPECT_THAT([&] { xp::matmul(x, x); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("3 columns meet 2 rows")));
  EXPECT_THROW(xp::add(1, 2), xp::TypeError);
  EXPECT_THROW(xp::concat({}), xp::ValueError);
  EXPECT_THROW(xp::reshape(x, {-1, -1}), xp::ValueError);
  EXPECT_THROW(xp::repeat(x, ints({1, -1}), {.axis = 0}), xp::ValueError);
  EXPECT_THROW(xp::tile(x, {INT64_MAX}), xp::ValueError);
  EXPECT_THROW(xp::broadcast_to(x, {INT64_MAX, 2, 3}), xp::ValueError);
  EXPECT_THROW(xp::expand_dims(x, {0, 1, 2, 3, 4, 5, 6}), xp::ShapeError);
}

Array small_model(const Array& x, const Array& weight) {
  const Array hidden = xp::layer_norm(xp::linear(x, weight, {xp::Activation::tanh}));
  return xp::cumulative_sum(xp::mean(xp::softmax(hidden) * xp::sort(hidden), {.axis = -1}));
}

TEST(ArrayCalls, AreWarmLabelledAndDoNotFence) {
  const Array x = xp::ones({5000, 8});
  const Array weight = xp::ones({8, 16});
  small_model(x, weight);
  const Trace trace = record([&] { small_model(x, weight); });
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  EXPECT_THAT(trace.instance_fences, IsEmpty());
  EXPECT_THAT(
      trace.outermost_regions,
      testing::UnorderedElementsAre("xp::linear", "xp::layer_norm", "xp::softmax", "xp::sort",
                                    "xp::multiply", "xp::mean", "xp::cumulative_sum"));
  for (const Trace::Kernel& kernel : trace.kernels)
    EXPECT_TRUE(kernel.in_xp_region) << kernel.label;
}

TEST(ArrayCalls, RunOnTwoHostThreadsAtOnce) {
  xp::Generator generator(3);
  const Array x = xp::randn(generator, {4000, 8});
  const Array weight = xp::randn(generator, {8, 16});
  const Tensor expected = download(small_model(x, weight));
  const auto work = [&] {
    const xp::Scope scope{Exec()};
    for (int round = 0; round < 10; ++round) EXPECT_TRUE(matches(small_model(x, weight), expected));
  };
  auto other = std::async(std::launch::async, work);
  work();
  other.get();
}

TEST(Subscripts, AnEmptyMaskFitsAnyExtent) {
  const Array x = doubles({1, 2});
  const Array none = xp::zeros({0}, {.dtype = xp::bool_});
  EXPECT_EQ(x(none).shape(), Shape{0});
  x.set({none}, 5);
  EXPECT_TRUE(has_values(x, {1, 2}));
}

TEST(SpecialCases, ComplexExpm1OfMinusZeroIsPlusZero) {
  EXPECT_TRUE(has_values(xp::real(xp::expm1(xp::astype(doubles({-0.0}), xp::complex128))), {0}));
}

TEST(Subscripts, AMaskOfAnEmptyArray) {
  const Array x = xp::zeros({1, 0});
  EXPECT_EQ(x(x > 0).shape(), Shape{0});
  x.set({x > 0}, xp::zeros({0}));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

// The default precision, and the dtypes that it decides.

#include <complex>
#include <thread>
#include <vector>

#include "support/arrays.hpp"
#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

void expect_defaults(DType real, DType integer, DType complex) {
  EXPECT_EQ(xp::default_float(), real);
  EXPECT_EQ(xp::default_int(), integer);
  xp::Generator generator(1);
  for (const Array& y :
       {xp::zeros({1}), xp::ones({1}), xp::empty({1}), xp::full({1}, 0.5), xp::eye(1),
        xp::empty_strided({1}, {1}), xp::arange(0.5), xp::range(0, 0.5), xp::linspace(0, 1, 2),
        xp::logspace(0, 1, 2), xp::rand(generator, 1), xp::randn(generator, 1), xp::tensor(0.5),
        xp::as_tensor({0.5F, 1.5F})}) {
    EXPECT_EQ(y.dtype(), real);
  }
  for (const Array& y : {xp::full({1}, 2), xp::arange(2), xp::range(0, 2), xp::tensor({1, 2}),
                         xp::randint(generator, 0, 2, 1), xp::randperm(generator, 2)}) {
    EXPECT_EQ(y.dtype(), integer);
  }
  EXPECT_EQ(xp::full({1}, std::complex(0.0, 1.0)).dtype(), complex);
  EXPECT_EQ(xp::tensor({true, false}).dtype(), xp::bool_);
}

TEST(Precision, Is64UntilAScopeSetsIt) {
  expect_defaults(xp::float64, xp::int64, xp::complex128);
  {
    const xp::PrecisionScope narrow(32);
    expect_defaults(xp::float32, xp::int32, xp::complex64);
    {
      const xp::PrecisionScope wide(64);
      EXPECT_EQ(xp::default_precision(), 64);
    }
    EXPECT_EQ(xp::default_precision(), 32);
  }
  EXPECT_EQ(xp::default_precision(), 64);
}

TEST(Precision, TheProgramsReachesEveryThreadAndAScopesOnlyItsOwn) {
  struct Restore {
    ~Restore() { xp::set_default_precision(64); }
  };
  const Restore restore{};
  xp::set_default_precision(32);
  expect_defaults(xp::float32, xp::int32, xp::complex64);
  const xp::PrecisionScope wide(64);
  int elsewhere = 0;
  std::thread([&] { elsewhere = xp::default_precision(); }).join();
  EXPECT_EQ(elsewhere, 32);
  EXPECT_EQ(xp::default_precision(), 64);
}

TEST(Precision, NeverNarrowsANamedDtype) {
  const xp::PrecisionScope narrow(32);
  const Array x = doubles({0.1});
  const Tensor expected(xp::float64, {1}, {0.1});
  EXPECT_TRUE(matches(xp::full<double>(1, 0.1), expected));
  EXPECT_TRUE(matches(xp::full({1}, 0.1, {.dtype = xp::float64}), expected));
  EXPECT_TRUE(matches(xp::full_like(x, 0.1), expected));
  EXPECT_TRUE(matches(xp::full({1}, 0.1, xp::out(doubles({0}))), expected));
  EXPECT_TRUE(matches(xp::tensor(x), expected));
  EXPECT_TRUE(matches(xp::tensor(std::vector<double>(1, 0.1)), expected));
  EXPECT_TRUE(has_values(xp::tensor({0.1, 0.2}, {.dtype = xp::float64}), {0.1, 0.2}));
  EXPECT_EQ(xp::arange(2, {.dtype = xp::int64}).dtype(), xp::int64);
}

TEST(Precision, RefusesValuesThatTheDefaultCannotHold) {
  const xp::PrecisionScope narrow(32);
  EXPECT_THROW(xp::full({1}, two_to(31)), xp::ValueError);
  EXPECT_THROW(xp::full({1}, 1e39), xp::ValueError);
  EXPECT_THROW(xp::arange(two_to(31) - 1, two_to(31) + 1), xp::ValueError);
  EXPECT_THROW(xp::tensor({two_to(0), two_to(31)}), xp::ValueError);
}

TEST(Precision, Is32Or64) {
  EXPECT_THROW(xp::set_default_precision(16), xp::ValueError);
  EXPECT_THROW(xp::PrecisionScope{0}, xp::ValueError);
  EXPECT_EQ(xp::default_precision(), 64);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

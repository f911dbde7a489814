// The expected texts are what NumPy prints. The tests in numpy/ compare many more.

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

Tensor counting(const Shape& shape) {
  Tensor values(xp::int32, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_real(i, static_cast<long double>(i));
  return values;
}

std::string lone(DType dtype, Number value) {
  Tensor values(dtype, {});
  values.set(0, value);
  return xp::to_string(upload(values));
}

TEST(Print, AlignsIntegersAndBools) {
  EXPECT_EQ(xp::to_string(array_of(xp::int8, {1, -128, 65})), "[   1 -128   65]");
  EXPECT_EQ(xp::to_string(array_of(xp::uint64, {0, highest(xp::uint64)})),
            "[                   0 18446744073709551615]");
  EXPECT_EQ(xp::to_string(bools({1, 0})), "[ True False]");
}

TEST(Print, GivesFloatsOneFormat) {
  EXPECT_EQ(xp::to_string(doubles({1, 2})), "[1. 2.]");
  EXPECT_EQ(xp::to_string(doubles({1.5, -20.25, -0.0L})), "[  1.5  -20.25  -0.  ]");
  EXPECT_EQ(xp::to_string(doubles({1.0L / 3, 0.999999999})), "[0.33333333 1.        ]");
  EXPECT_EQ(xp::to_string(array_of(xp::float32, {0.1, 2.7})), "[0.1 2.7]");
  EXPECT_EQ(xp::to_string(doubles({not_a_number, -infinity, 1})), "[ nan -inf   1.]");
}

TEST(Print, UsesExponentsForLargeSmallOrWidelySpreadValues) {
  EXPECT_EQ(xp::to_string(doubles({1, 1000})), "[   1. 1000.]");
  EXPECT_EQ(xp::to_string(doubles({1, 1001})), "[1.000e+00 1.001e+03]");
  EXPECT_EQ(xp::to_string(doubles({1e8})), "[1.e+08]");
  EXPECT_EQ(xp::to_string(doubles({0, 9e-5})), "[0.e+00 9.e-05]");
  EXPECT_EQ(xp::to_string(doubles({-1.5, 1e300, infinity})), "[-1.5e+000  1.0e+300       inf]");
}

TEST(Print, FormatsThePartsOfComplexNumbersApart) {
  Tensor values(xp::complex128, {2});
  values.set(0, {1.5, -2});
  values.set(1, {-10, 0.25});
  EXPECT_EQ(xp::to_string(upload(values)), "[  1.5-2.j   -10. +0.25j]");
}

TEST(Print, ShowsRankZeroAsAScalarInFullPrecision) {
  EXPECT_EQ(lone(xp::bool_, {1, 0}), "True");
  EXPECT_EQ(lone(xp::int8, {-7, 0}), "-7");
  EXPECT_EQ(lone(xp::float64, {2, 0}), "2.0");
  EXPECT_EQ(lone(xp::float64, {1.0 / 3, 0}), "0.3333333333333333");
  EXPECT_EQ(lone(xp::float64, {1e16, 0}), "1e+16");
  EXPECT_EQ(lone(xp::float32, {0.1, 0}), "0.1");
  EXPECT_EQ(lone(xp::complex64, {1, -2.5}), "(1-2.5j)");
  EXPECT_EQ(lone(xp::complex128, {0, 2}), "2j");
}

TEST(Print, ShowsAnyEmptyArrayAsBrackets) {
  EXPECT_EQ(xp::to_string(Array()), "[]");
  EXPECT_EQ(xp::to_string(zeros_of(xp::int32, {2, 0, 3})), "[]");
}

TEST(Print, NestsAxesAndWrapsLongRows) {
  EXPECT_EQ(xp::to_string(upload(counting({2, 2, 3}))),
            "[[[ 0  1  2]\n"
            "  [ 3  4  5]]\n"
            "\n"
            " [[ 6  7  8]\n"
            "  [ 9 10 11]]]");
  EXPECT_EQ(xp::to_string(upload(counting({2, 26}))),
            "[[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
            "  24 25]\n"
            " [26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49\n"
            "  50 51]]");
}

TEST(Print, SummarisesPastAThousandElements) {
  EXPECT_EQ(xp::to_string(upload(counting({1000}))).find("..."), std::string::npos);
  EXPECT_EQ(xp::to_string(upload(counting({1001}))), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(xp::to_string(upload(counting({501, 2}))),
            "[[   0    1]\n"
            " [   2    3]\n"
            " [   4    5]\n"
            " ...\n"
            " [ 996  997]\n"
            " [ 998  999]\n"
            " [1000 1001]]");
}

TEST(Print, IsTheSameInAnyLayout) {
  const char* expected =
      "[[   0    1    2 ...   37   38   39]\n"
      " [  40   41   42 ...   77   78   79]\n"
      " [  80   81   82 ...  117  118  119]\n"
      " ...\n"
      " [1080 1081 1082 ... 1117 1118 1119]\n"
      " [1120 1121 1122 ... 1157 1158 1159]\n"
      " [1160 1161 1162 ... 1197 1198 1199]]";
  Random random(1);
  for (int trial = 0; trial < 10; ++trial) {
    EXPECT_EQ(xp::to_string(upload(counting({30, 40}), random)), expected);
  }
}

TEST(Print, ReadsOnlyWhatItShows) {
  EXPECT_EQ(xp::to_string(broadcast(ints({7}), {int64_t{1} << 50})), "[7 7 7 ... 7 7 7]");
  Tensor values(xp::float64, {2000});
  values.set_real(1000, 1e300);
  EXPECT_EQ(xp::to_string(upload(values)), "[0. 0. 0. ... 0. 0. 0.]");
}

TEST(Print, IgnoresTheStreamsNumberFormat) {
  std::ostringstream stream;
  stream << std::hex << std::setprecision(2) << ints({255}) << doubles({1.2345});
  EXPECT_EQ(stream.str(), "[255][1.2345]");
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

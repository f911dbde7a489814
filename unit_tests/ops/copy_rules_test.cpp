// When tensor, as_tensor and asarray copy.

#include <gmock/gmock.h>

#include <type_traits>

#include "support/arrays.hpp"
#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using HostExec = Kokkos::DefaultHostExecutionSpace;

TEST(CopyRules, TensorAlwaysCopies) {
  const auto x = vector_of<double>({1, 2});
  const auto untyped = xp::tensor(x);
  const auto typed = xp::tensor<double>(Exec(), x);
  const Array of_array = xp::tensor(read_only(x));
  static_assert(std::is_same_v<decltype(untyped), const Array>);
  static_assert(is_managed_view<decltype(typed), double*>);
  filled(x, {8, 9});
  EXPECT_TRUE(has_values(untyped, {1, 2}));
  EXPECT_TRUE(has_values(typed, {1, 2}));
  EXPECT_TRUE(has_values(of_array, {1, 2}));
  EXPECT_TRUE(of_array.writable());
  EXPECT_NE(xp::tensor(x, {.dtype = xp::float64}).data(), x.data());
  EXPECT_THROW(xp::tensor(x, {.copy = false}), xp::ValueError);
}

TEST(CopyRules, AsTensorAndAsarrayCopyOnlyIfNeeded) {
  const auto x = vector_of<double>({1, 2});
  const Array a = reversed(x);
  EXPECT_EQ(xp::as_tensor(x).data(), x.data());
  EXPECT_EQ(xp::as_tensor<double>(x).data(), x.data());
  EXPECT_EQ(xp::as_tensor(a, {.copy = false}).data(), a.data());
  EXPECT_EQ(xp::asarray(a, {.dtype = xp::float64, .copy = false}).data(), a.data());
  EXPECT_FALSE(xp::as_tensor(read_only(a)).writable());
  EXPECT_NE(xp::as_tensor(a, {.copy = true}).data(), a.data());
  EXPECT_TRUE(matches(xp::as_tensor(a, {.dtype = xp::int8}), Tensor(xp::int8, {2}, {2, 1})));
  EXPECT_TRUE(has_values(xp::as_tensor(vector_of<double>({3, 4})), {3, 4}));
}

TEST(CopyRules, CopyFalseThrowsIfACopyIsNeeded) {
  const Array a = doubles({1, 2});
  EXPECT_THAT([&] { xp::as_tensor(a, {.dtype = xp::float32, .copy = false}); },
              says("xp::as_tensor: copy = false"));
  EXPECT_THROW(xp::asarray(a, {.dtype = xp::float32, .copy = false}), xp::ValueError);
  EXPECT_THROW(xp::as_tensor({1.0, 2.0}, {.copy = false}), xp::ValueError);
  if (a.space() == xp::Space::device) {
    EXPECT_THROW(xp::as_tensor(HostExec(), a, {.copy = false}), xp::ValueError);
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

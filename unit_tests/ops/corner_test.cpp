// Inputs at the corners of a function's domain, where a plain formula is silently wrong.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "io/dlpack_device.hpp"
#include "support/arrays.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The same memory, as NumPy's view(bool) gives it.
Array viewed_as_bool(const Array& bytes) {
  DLManagedTensorVersioned* tensor = xp::to_dlpack(bytes);
  tensor->dl_tensor.dtype.code = kDLBool;
  return xp::from_dlpack(tensor);
}

TEST(AnyByteButZero, IsTrue) {
  const Array bytes = array_of(xp::uint8, {255, 0, 255});
  const Array mask = viewed_as_bool(bytes);
  EXPECT_EQ(xp::sum(mask).item<int>(), 2);
  EXPECT_TRUE(has_values(doubles({1, 2, 3})(mask), {1, 3}));
  EXPECT_EQ(mask(0).item<int>(), 1);
  EXPECT_EQ(xp::to_string(mask), "[ True False  True]");
  EXPECT_EQ(xp::to_string(mask(0)), "True");
}

// Each takes two bool arrays of one shape, (rows, 12).
std::map<std::string, std::function<Array(const Array&, const Array&)>> functions_of_bools() {
  const auto flat = [](const Array& x) { return xp::reshape(x, {-1}); };
  const auto numbers = [](const Array& x) { return xp::reshape(xp::arange(x.size()), x.shape()); };
  const auto ids = [](const Array& x) { return xp::Array(xp::arange(x.extent(0))) % 3; };
  const auto first_rows = [](const Array& x) { return Array(xp::tensor(x(xp::slice(3)))); };
#define XP_CASE(expression) \
  {#expression,             \
   [=](const Array& a, [[maybe_unused]] const Array& b) -> Array { return expression; }}
  return {XP_CASE(a == b),
          XP_CASE(a != b),
          XP_CASE(a < b),
          XP_CASE(a >= b),
          XP_CASE(a == true),
          XP_CASE(a & b),
          XP_CASE(a | b),
          XP_CASE(a ^ b),
          XP_CASE(~a),
          XP_CASE(!a),
          XP_CASE(xp::logical_and(a, b)),
          XP_CASE(xp::logical_xor(a, b)),
          XP_CASE(xp::maximum(a, b)),
          XP_CASE(xp::minimum(a, b)),
          XP_CASE(xp::where(a, b, a)),
          XP_CASE(xp::where(a, std::complex(1.0, 2.0), b)),
          XP_CASE(a + numbers(a)),
          XP_CASE(a * 0.5),
          XP_CASE(xp::exp(a)),
          XP_CASE(xp::astype(a, xp::uint8)),
          XP_CASE(xp::astype(xp::matrix_transpose(a), xp::complex64)),
          XP_CASE(xp::sum(a)),
          XP_CASE(xp::sum(a, {.axis = 0})),
          XP_CASE(xp::prod(a(xp::slice(2)), {.axis = 0})),
          XP_CASE(xp::mean(a, {.axis = 1})),
          XP_CASE(xp::count_nonzero(a)),
          XP_CASE(xp::all(a(xp::slice(), xp::slice(2)), {.axis = 1})),
          XP_CASE(xp::min(a(xp::slice(2)), {.axis = 0})),
          XP_CASE(xp::any(a, {.axis = 1})),
          XP_CASE(xp::cumulative_sum(a, {.axis = 0})),
          XP_CASE(xp::diff(a)),
          XP_CASE(xp::argmax(a, {.axis = 1})),
          XP_CASE(xp::argmin(a, {.axis = 1})),
          XP_CASE(xp::argsort(a)),
          XP_CASE(xp::argsort(flat(a), {.descending = true})),
          XP_CASE(xp::searchsorted(xp::sort(flat(a)), b)),
          XP_CASE(xp::unique_counts(a).counts),
          XP_CASE(xp::isin(a, b(b))),
          XP_CASE(xp::nonzero(a)[1]),
          XP_CASE(numbers(a)(a)),
          XP_CASE(xp::setitem_at(numbers(a), a, -numbers(a)(a))),
          XP_CASE(xp::concat({a, numbers(a)})),
          XP_CASE(xp::matmul(a, xp::ones({12, 2}))),
          XP_CASE(xp::add_at(first_rows(b), ids(a), a)),
          XP_CASE(xp::minimum_at(first_rows(b), xp::arange(3), first_rows(a))),
          XP_CASE(xp::segment_max(a, ids(a), 4)),
          XP_CASE(xp::linalg::vector_norm(a, {.ord = 0}))};
#undef XP_CASE
}

TEST(AnyByteButZero, GivesWhatOneGives) {
  for (const int64_t rows : {5, 6000}) {
    xp::Generator generator(static_cast<std::uint64_t>(rows));
    const auto draw = [&] {
      const Array bytes = xp::randint(generator, -200, 256, {rows, 12});
      return Array(xp::astype(xp::maximum(bytes, 0), xp::uint8));
    };
    const Array a = draw();
    const Array b = draw();
    for (const auto& [name, function] : functions_of_bools()) {
      // Through float64, where a byte that was only moved shows as 1 too.
      const auto values = [&, &f = function](const Array& x, const Array& y) {
        const Array result = f(x, y);
        return result.dtype() == xp::bool_ ? Array(xp::astype(result, xp::float64)) : result;
      };
      EXPECT_TRUE(
          matches(values(viewed_as_bool(a), viewed_as_bool(b)), download(values(a > 0, b > 0))))
          << name << " on " << rows << " rows";
    }
  }
}

TEST(Comparisons, TakeNumbersOutsideTheDtype) {
  const Array bytes = array_of(xp::uint8, {0, 44, 255});
  EXPECT_TRUE(has_values(bytes < 300, {1, 1, 1}));
  EXPECT_TRUE(has_values(bytes == 300, {0, 0, 0}));
  EXPECT_TRUE(has_values(-1 >= bytes, {0, 0, 0}));
  EXPECT_TRUE(has_values(bytes != -1, {1, 1, 1}));
  EXPECT_TRUE(has_values(xp::isin(bytes, 300), {0, 0, 0}));
  EXPECT_TRUE(has_values(xp::isin(-1, bytes, {.invert = true}), {1}));
  EXPECT_TRUE(has_values(xp::searchsorted(bytes, 300), {3}));
  EXPECT_TRUE(has_values(xp::searchsorted(bytes, -1, {.side = "right"}), {0}));
  EXPECT_TRUE(has_values(array_of(xp::float32, {3e38, xp::inf, xp::nan}) <= 1e300, {1, 0, 0}));
  EXPECT_THAT([&] { return bytes + 300; }, ThrowsMessage<xp::ValueError>(HasSubstr("300")));
}

TEST(Comparisons, OfSignedWithUnsignedAreExact) {
  constexpr int64_t top = std::numeric_limits<int64_t>::max();
  constexpr auto half = static_cast<std::uint64_t>(top) + 1;
  const std::vector<int64_t> with_sign{-top - 1, -1, 0, 1, top - 1, top};
  const std::vector<std::uint64_t> without{0, half - 2, half, half + 1, ~std::uint64_t{0}};
  const Array s = xp::asarray(with_sign);
  const Array u = xp::asarray(without);
  const Array column = s(xp::slice(), xp::newaxis);
  const auto table = [&](const auto& compare) {
    Values truths;
    for (const int64_t a : with_sign) {
      for (const std::uint64_t b : without) truths.push_back(compare(a, b));
    }
    return truths;
  };
  const Values equal = table([](auto a, auto b) { return std::cmp_equal(a, b); });
  const Values less = table([](auto a, auto b) { return std::cmp_less(a, b); });
  const Values greater = table([](auto a, auto b) { return std::cmp_greater(a, b); });
  for (const auto& [found, expected] :
       std::vector<std::pair<Array, Values>>{{column == u, equal},
                                             {u == column, equal},
                                             {!(column != u), equal},
                                             {!(u != column), equal},
                                             {column < u, less},
                                             {u > column, less},
                                             {!(column >= u), less},
                                             {!(u <= column), less},
                                             {column > u, greater},
                                             {u < column, greater},
                                             {!(column <= u), greater},
                                             {!(u >= column), greater}})
    EXPECT_TRUE(has_values(found, expected));
  EXPECT_TRUE(has_values(s < half, {1, 1, 1, 1, 1, 1}));
  EXPECT_TRUE(has_values(xp::isin(s, u), {0, 0, 1, 0, 1, 0}));
  EXPECT_TRUE(has_values(xp::isin(u, s, {.invert = true}), {0, 0, 1, 1, 1}));
  EXPECT_TRUE(has_values(xp::searchsorted(u, s), {0, 0, 0, 1, 1, 2}));
  EXPECT_TRUE(has_values(xp::searchsorted(s, u), {2, 4, 6, 6, 6}));
}

Array gradient_at(const Array& at, const std::function<Array(const Array&)>& function) {
  return xp::value_and_grad([&](const Array& x) { return xp::sum(function(x)); })(at).second;
}

// The expected values are PyTorch's.
TEST(SingularPoints, HaveTheGradientZero) {
  const Array rows = array_of(xp::float64, {2, 2}, {1, 1, 1, 3});
  EXPECT_TRUE(has_values(gradient_at(doubles({1, 1, 1, 1}), [](auto x) { return xp::std(x); }),
                         {0, 0, 0, 0}));
  EXPECT_TRUE(has_values(gradient_at(rows, [](auto x) { return xp::std(x, {.axis = 1}); }),
                         {0, 0, -0.5, 0.5}));
  const auto angle = [](const Array& x) { return xp::atan2(x(0), x(1)); };
  EXPECT_TRUE(xp::all(gradient_at(doubles({0, 0}), angle) == 0));
  EXPECT_TRUE(has_values(gradient_at(doubles({3, 4}), angle), {0.16, -0.12}, 2));
  for (const double ord : {-1.5, 0.5, 1.0, 1.5, 2.0, 3.0, xp::inf}) {
    const auto norm = [&](const Array& x) { return xp::linalg::vector_norm(x, {.ord = ord}); };
    EXPECT_TRUE(xp::all(gradient_at(doubles({0, 0}), norm) == 0)) << ord;
    const Array expected = doubles({0, ord > 0 ? -1.0 : 0.0});
    EXPECT_TRUE(xp::all(xp::abs(gradient_at(doubles({0, -4}), norm) - expected) < 1e-15)) << ord;
  }
}

TEST(SparseSoftmaxBackward, ScalesAnInfiniteGradient) {
  const auto graph = xp::make_graph(vector_of<int>({0, 2}), vector_of<int>({0, 1}));
  const Array y = doubles({0.25, 0.75});
  const Array dy = doubles({-xp::inf, 1});
  EXPECT_TRUE(
      has_values(xp::sparse_softmax_backward(graph, y, dy, {.scale = -2}), {xp::nan, -xp::inf}));
  EXPECT_TRUE(has_values(xp::sparse_softmax_backward(graph, y, dy, {.scale = doubles({-2})(0)}),
                         {xp::nan, -xp::inf}));
  EXPECT_TRUE(
      has_values(xp::sparse_softmax_backward(graph, y, dy, {.scale = 0}), {xp::nan, xp::nan}));
}

TEST(DlpackDevice, TellsPinnedFromManagedMemory) {
  using xp::Space;
  using xp::detail::runtime::Vendor;
  const auto label = [](Space space, bool is_pinned, Vendor vendor) {
    const DLDevice device = xp::detail::dlpack_device(space, is_pinned, vendor, 3);
    return std::pair(device.device_type, device.device_id);
  };
  EXPECT_EQ(label(Space::shared, true, Vendor::cuda), std::pair(kDLCUDAHost, 0));
  EXPECT_EQ(label(Space::shared, false, Vendor::cuda), std::pair(kDLCUDAManaged, 0));
  EXPECT_EQ(label(Space::device, false, Vendor::cuda), std::pair(kDLCUDA, 3));
  EXPECT_EQ(label(Space::shared, true, Vendor::hip), std::pair(kDLROCMHost, 0));
  EXPECT_EQ(label(Space::shared, false, Vendor::hip), std::pair(kDLROCM, 3));
  EXPECT_EQ(label(Space::host, false, Vendor::cuda), std::pair(kDLCPU, 0));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

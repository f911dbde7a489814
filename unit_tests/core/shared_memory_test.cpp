// Memory that the host and the device both reach. Without a device it is all plain host memory, and
// only the values are of interest.

#include <gmock/gmock.h>

#include <cstdint>

#include "support/arrays.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

template <class T>
using Pinned = Kokkos::View<T*, Kokkos::SharedHostPinnedSpace>;
template <class T>
using Managed = Kokkos::View<T*, Kokkos::SharedSpace>;
template <class T>
using OnHost = Kokkos::View<T*, Kokkos::HostSpace>;

// Enough work that a device is still busy when the host gets to its next line.
constexpr int many = 1 << 21;

/// 0, 1, 2 and so on, modulo `period`, written by the host.
template <class V>
V counting(int size, int period) {
  const V view("counting", size);
  Kokkos::fence();
  for (int k = 0; k < size; ++k) view(k) = static_cast<typename V::value_type>(k % period);
  return view;
}

int kernels_on_device(const Trace& trace) {
  int count = 0;
  for (const Trace::Kernel& kernel : trace.kernels)
    count += has_device && kernel.device_id == Kokkos::Tools::Experimental::device_id(Exec());
  return count;
}

TEST(SharedMemory, ACallOnPinnedViewsRunsOnTheHost) {
  const auto x = counting<Pinned<double>>(10, 10);
  const auto indices = counting<Pinned<int>>(many, 10);
  const Trace trace = record([&] {
    const Pinned<double> y = xp::take(x, indices, 0, {.indices = xp::Indices::unchecked});
    EXPECT_EQ(y(many - 1), (many - 1) % 10);
  });
  EXPECT_EQ(kernels_on_device(trace), 0);
  EXPECT_EQ((Array(x) + 1).space(), xp::Space::host);
}

TEST(SharedMemory, ACallOnManagedViewsRunsOnTheDeviceAndDoesNotWait) {
  const auto x = counting<Managed<double>>(10, 10);
  const Trace trace = record_warm([&] { xp::sigmoid(x, xp::out(x)); });
  EXPECT_EQ(kernels_on_device(trace), has_device ? 1 : 0);
  EXPECT_THAT(trace.instance_fences, IsEmpty());
}

TEST(SharedMemory, AViewsOwnExecutionSpaceOverridesItsMemorys) {
  using ForHost = Kokkos::Device<Kokkos::DefaultHostExecutionSpace, Kokkos::SharedSpace>;
  using ForDevice = Kokkos::Device<Exec, Kokkos::SharedHostPinnedSpace>;
  const auto managed = counting<Kokkos::View<double*, ForHost>>(10, 10);
  const auto pinned = counting<Kokkos::View<double*, ForDevice>>(10, 10);
  EXPECT_EQ(kernels_on_device(record([&] { xp::sigmoid(managed, xp::out(managed)); })), 0);
  EXPECT_EQ(kernels_on_device(record([&] { xp::sigmoid(pinned, xp::out(pinned)); })),
            has_device ? 1 : 0);
}

TEST(SharedMemory, TheHostWaitsForWhatXpQueuedOnTheDevice) {
  const Managed<double> sums("sums", 8);
  const auto indices = counting<Managed<int>>(many, 8);
  const auto chosen = counting<OnHost<int>>(8, 8);
  const OnHost<double> read("read", 8);
  xp::add_at(sums, indices, 1, {.indices = xp::Indices::unchecked});
  const Trace trace = record(
      [&] { xp::take(sums, chosen, 0, xp::out(read), {.indices = xp::Indices::unchecked}); });
  for (int k = 0; k < 8; ++k) EXPECT_EQ(read(k), many / 8);
  EXPECT_THAT(trace.instance_fences, SizeIs(has_device ? 1U : 0U));
}

TEST(SharedMemory, ACallThatXpSendsToTheDeviceWaitsForPinnedOperands) {
  const Pinned<double> sums("sums", 8);
  const Array indices = xp::arange(many) % 8;
  const xp::IndexOptions unchecked{.indices = xp::Indices::unchecked};
  const Trace chosen = record([&] { xp::add_at(sums, indices, 1, unchecked); });
  for (int k = 0; k < 8; ++k) EXPECT_EQ(sums(k), many / 8);
  EXPECT_THAT(chosen.instance_fences, SizeIs(has_device ? 1U : 0U));

  // Whoever names the instance also orders it.
  const Trace named = record([&] { xp::add_at(Exec(), sums, indices, 1, unchecked); });
  EXPECT_THAT(named.instance_fences, IsEmpty());
  EXPECT_EQ(Array(sums)(7).item<double>(), 2 * many / 8);
}

TEST(SharedMemory, AnUploadHasReadItsPinnedSourceWhenItReturns) {
  const auto source = counting<Pinned<double>>(many, 3);
  const Array copy = zeros_of(xp::float64, {many});
  xp::asarray(source, xp::out(copy));
  source(many - 1) = -1;
  EXPECT_EQ(copy(-1).item<double>(), (many - 1) % 3);
}

TEST(SharedMemory, ALeafGetsItsGradientWhereverItsTermsWereComputed) {
  const Array on_host = counting<OnHost<double>>(3, 3);
  const Array on_device = doubles({10, 20, 30});
  for (const Array& values :
       {Array(counting<Pinned<double>>(3, 3)), Array(counting<Managed<double>>(3, 3))}) {
    xp::Tape tape;
    const Array x = tape.leaf(values);
    const Array host_part = xp::sum(x * on_host) + x(2) * on_host(2);
    const Array moved = xp::asarray(host_part, xp::out(zeros_of(xp::float64, {})));
    tape.backward(moved + xp::sum(x * on_device) + x(0) * on_device(0));
    EXPECT_EQ(x.grad()(0).item<double>(), 20);
    EXPECT_EQ(x.grad()(1).item<double>(), 21);
    EXPECT_EQ(x.grad()(2).item<double>(), 34);
  }
}

TEST(SharedMemory, ARuleRunsOnTheSideOfItsResult) {
  const Array on_host = counting<OnHost<double>>(3, 3);
  const Array indices = counting<OnHost<int>>(2, 2);
  const Array pinned = counting<Pinned<double>>(3, 3);
  const Array managed = counting<Managed<double>>(3, 3);
  for (const Array& values : {on_host + 1, doubles({1, 2, 3})}) {
    for (const Array& exponents : {pinned, managed}) {
      xp::Tape tape;
      const Array x = tape.leaf(values);
      tape.backward(xp::sum(xp::pow(x, exponents) + xp::minimum(x, exponents)));
      EXPECT_EQ(x.grad()(0).item<double>(), 0);
      EXPECT_NEAR(x.grad()(1).item<double>(), 1, 1e-14);
      EXPECT_NEAR(x.grad()(2).item<double>(), 6, 1e-14);
    }
  }
  xp::Tape tape;
  const Array x = tape.leaf(on_host);
  const Array y = x * 2;
  xp::maximum_at(y, indices, 1.0);
  tape.backward(xp::sum(y));
  for (int k = 0; k < 3; ++k) EXPECT_EQ(x.grad()(k).item<double>(), k == 0 ? 0 : 2);
}

TEST(SharedMemory, ABackwardPassHasReadItsPinnedOperandsWhenItReturns) {
  const auto factors = counting<Pinned<double>>(many, 3);
  xp::Tape tape;
  const Array x = tape.leaf(zeros_of(xp::float64, {many}));
  const Array total = xp::sum(x * factors);
  const Trace trace = record([&] { tape.backward(total); });
  factors(many - 1) = -1;
  EXPECT_EQ(x.grad()(-1).item<double>(), (many - 1) % 3);
  EXPECT_THAT(trace.instance_fences, SizeIs(has_device ? 1U : 0U));
}

// Where memory is unified, the device's own counts as shared, in the pool as in a View.
TEST(SharedMemory, APooledArrayIsInTheSpaceOfADefaultView) {
  const Array pooled = xp::zeros({3});
  EXPECT_EQ(pooled.space(), Array(Kokkos::View<double*>("view", 3)).space());
  EXPECT_EQ(xp::as_view<double*>(pooled).data(), pooled.data());
  EXPECT_EQ(xp::from_dlpack(xp::to_dlpack(pooled)).space(), pooled.space());
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

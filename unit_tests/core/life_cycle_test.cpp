// Kokkos starts once in a process, so this is one test in an executable of its own.

#include <gtest/gtest.h>

#include <vector>

#include "xp/xp.hpp"

namespace {

template <class T>
xp::Array host_array(T& element) {
  return xp::detail::ArrayAccess::make(
      {.data = &element, .dtype = xp::dtype_of<T>, .shape = {1}, .strides = {1}});
}

void expect_every_call_to_throw() {
  double number = 1;
  int position = 0;
  bool flag = true;
  const xp::Array x = host_array(number);
  const xp::Array indices = host_array(position);
  EXPECT_THROW(xp::asarray(std::vector{1.0, 2.0}), xp::StateError);
  EXPECT_THROW(xp::asarray({{1, 2}, {3, 4}}), xp::StateError);
  EXPECT_THROW(xp::astype(x, xp::float32), xp::StateError);
  EXPECT_THROW(xp::sigmoid(x, xp::out(x)), xp::StateError);
  EXPECT_THROW(xp::take(x, indices, 0), xp::StateError);
  EXPECT_THROW(xp::take_along_axis(x, indices, 0), xp::StateError);
  EXPECT_THROW(xp::take_first_n(x, 0, 1), xp::StateError);
  EXPECT_THROW(xp::swapaxes(x, 0, 0), xp::StateError);
  EXPECT_THROW(xp::add_at(x, indices, 1), xp::StateError);
  EXPECT_THROW(xp::scatter_sum(x, 0, indices, x), xp::StateError);
  EXPECT_THROW(xp::setitem_at(x, host_array(flag), 2), xp::StateError);
  EXPECT_THROW(xp::bincount(indices), xp::StateError);
  EXPECT_THROW(xp::segment_sum(x, indices, 1), xp::StateError);
  EXPECT_THROW(xp::IndexPlan(indices, 1), xp::StateError);
  EXPECT_EQ(number, 1.0);
}

TEST(LifeCycle, CallsNeedKokkosButArraysMayOutliveIt) {
  expect_every_call_to_throw();

  Kokkos::initialize();
  constexpr int count = 200000;
  const xp::Array values = Kokkos::View<double*>("values", count);
  const xp::Array indices = Kokkos::View<int*>("indices", count);
  const xp::IndexPlan plan(indices, 10, {.deterministic = true});
  const xp::Array pooled = xp::sigmoid(values);
  static const xp::Array released_at_exit = xp::segment_sum(pooled, indices, 1);
  EXPECT_EQ(released_at_exit.item<double>(), 0.5 * count);
  xp::sigmoid(values);
  EXPECT_GT(xp::memory_usage().bytes_cached, 0);
  Kokkos::finalize();

  EXPECT_EQ(xp::memory_usage().bytes_cached, 0);
  expect_every_call_to_throw();
}

}  // namespace

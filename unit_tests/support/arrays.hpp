#pragma once

// Moves test data to and from the default memory space, without xp's own operations.
// A View goes wherever an Array does.

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "support/random.hpp"
#include "support/reference.hpp"
#include "support/tensor.hpp"
#include "xp/xp.hpp"

namespace xp_test {

using xp::Array;
using Exec = Kokkos::DefaultExecutionSpace;
inline constexpr bool has_device = !std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>;

/// Row-major, unless strides are given or drawn.
Array upload(const Tensor& tensor);
Array upload(const Tensor& tensor, const Strides& strides);
Array upload(const Tensor& tensor, Random& random);
Tensor download(const Array& array);
void overwrite(const Array& array, const Tensor& tensor);

Array array_of(DType dtype, const Values& values);
Array array_of(DType dtype, const Shape& shape, const Values& values);
Array zeros_of(DType dtype, const Shape& shape);
inline Array doubles(const Values& values) { return array_of(xp::float64, values); }
inline Array ints(const Values& values) { return array_of(xp::int32, values); }
inline Array bools(const Values& values) { return array_of(xp::bool_, values); }

/// An `out` for a result like `expected`, in a random layout and full of other values.
Array dirty_out(const Tensor& expected, Random& random);

/// Other elements of the same memory, starting `offset` elements from the first of `array`.
Array restride(const Array& array, const Shape& shape, const Strides& strides, int64_t offset = 0);
/// Backwards along axis 0.
Array reversed(const Array& array);
/// With strides of 0.
Array broadcast(const Array& array, const Shape& shape);
Array read_only(const Array& array);

testing::AssertionResult matches(const Array& actual, const Tensor& expected);
testing::AssertionResult is_close(const Array& actual, const Tensor& expected, int ulps);
/// In row-major order, rounded to the dtype of `actual`.
testing::AssertionResult has_values(const Array& actual, const Values& expected, int ulps = 0);
/// As `matches`, and nothing was written between the elements of an uploaded array.
testing::AssertionResult was_written(const Array& uploaded, const Tensor& expected);

/// Whether the GPU's kernels are in use, on a GPU or on the host.
bool uses_device_kernels();

/// For SCOPED_TRACE.
template <class... Parts>
std::string describe(const Parts&... parts) {
  testing::Message message;
  ((message << parts << ' '), ...);
  return message.GetString();
}

template <class V>
V filled(const V& view, const Values& values) {
  const Array& array = view;
  overwrite(array, Tensor(array.dtype(), array.shape(), values));
  return view;
}

template <class T>
Kokkos::View<T*> vector_of(const Values& values) {
  return filled(Kokkos::View<T*>("vector", values.size()), values);
}

/// Whether V is a managed View of DataType in the default memory space.
template <class V, class DataType, class Layout = Exec::array_layout>
inline constexpr bool is_managed_view =
    std::is_same_v<typename V::data_type, DataType> &&
    std::is_same_v<typename V::array_layout, Layout> &&
    std::is_same_v<typename V::memory_space, Exec::memory_space> && !V::memory_traits::is_unmanaged;

}  // namespace xp_test

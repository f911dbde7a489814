#include <dlpack/dlpack.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Extents = std::vector<int64_t>;

constexpr std::pair<DType, DLDataType> dlpack_types[] = {
    {xp::bool_, {kDLBool, 8, 1}},          {xp::int8, {kDLInt, 8, 1}},
    {xp::int16, {kDLInt, 16, 1}},          {xp::int32, {kDLInt, 32, 1}},
    {xp::int64, {kDLInt, 64, 1}},          {xp::uint8, {kDLUInt, 8, 1}},
    {xp::uint16, {kDLUInt, 16, 1}},        {xp::uint32, {kDLUInt, 32, 1}},
    {xp::uint64, {kDLUInt, 64, 1}},        {xp::float32, {kDLFloat, 32, 1}},
    {xp::float64, {kDLFloat, 64, 1}},      {xp::complex64, {kDLComplex, 64, 1}},
    {xp::complex128, {kDLComplex, 128, 1}}};

DLDataType type_of(const Array& array) {
  for (const auto& entry : dlpack_types) {
    if (entry.first == array.dtype()) return entry.second;
  }
  return {};
}

DLDevice device_of(const Array& array) {
  if (array.space() == xp::Space::host) return {kDLCPU, 0};
#if defined(KOKKOS_ENABLE_CUDA)
  return {kDLCUDA, Exec().cuda_device()};
#elif defined(KOKKOS_ENABLE_HIP)
  return {kDLROCM, Exec().hip_device()};
#elif defined(KOKKOS_ENABLE_SYCL)
  const sycl::device holder =
      sycl::get_pointer_device(xp::zeros({1}).data(), Exec().sycl_queue().get_context());
  int position = 0;
  while (sycl::device::get_devices().at(position) != holder) ++position;
  return {kDLOneAPI, position};
#else
  throw std::logic_error("an array is on a device, in a build that has none");
#endif
}

/// Another library, which lends `lent` and counts the calls of its deleter.
template <class Managed = DLManagedTensorVersioned>
struct Producer {
  explicit Producer(const Array& lent)
      : memory(lent),
        shape(lent.shape().begin(), lent.shape().end()),
        strides(lent.strides().begin(), lent.strides().end()) {
    managed.dl_tensor = {
        lent.data(), device_of(lent), lent.ndim(), type_of(lent), shape.data(), strides.data(), 0};
    managed.manager_ctx = &deletions;
    managed.deleter = [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); };
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) managed.version = {1, 0};
  }
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  Array memory;
  Extents shape;
  Extents strides;
  Managed managed{};
  int deletions = 0;
};

void expect_describes(const DLTensor& found, const Array& x) {
  EXPECT_EQ(found.device.device_type, device_of(x).device_type);
  EXPECT_EQ(found.device.device_id, device_of(x).device_id);
  EXPECT_EQ(found.dtype.code, type_of(x).code);
  EXPECT_EQ(found.dtype.bits, type_of(x).bits);
  EXPECT_EQ(found.dtype.lanes, 1);
  ASSERT_EQ(found.ndim, x.ndim());
  EXPECT_EQ(Shape(Extents(found.shape, found.shape + found.ndim)), x.shape());
  if (x.size() == 0) return;
  EXPECT_EQ(Strides(Extents(found.strides, found.strides + found.ndim)), x.strides());
  EXPECT_EQ(static_cast<void*>(static_cast<char*>(found.data) + found.byte_offset), x.data());
}

template <class Managed>
void expect_import(const Array& lent, const Tensor& expected) {
  Producer<Managed> producer(lent);
  {
    const Array x = xp::from_dlpack(&producer.managed);
    EXPECT_TRUE(matches(x, expected));
    EXPECT_TRUE(x.writable());
    EXPECT_EQ(x.space(), lent.space());
    EXPECT_TRUE(x.size() == 0 || x.data() == lent.data());
    EXPECT_EQ(producer.deletions, 0);
  }
  EXPECT_EQ(producer.deletions, 1);
}

template <class Exception>
void expect_refusal(const char* words, const std::function<void(DLTensor&)>& spoil) {
  Producer<> producer(zeros_of(xp::float64, {2, 3}));
  spoil(producer.managed.dl_tensor);
  EXPECT_THAT([&] { xp::from_dlpack(&producer.managed); },
              ThrowsMessage<Exception>(HasSubstr(words)));
  EXPECT_EQ(producer.deletions, 1) << words;
}

TEST(Dlpack, SharesEveryDtypeRankAndLayoutBothWays) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const Tensor values =
        random.whole_numbers(dlpack_types[seed % 13].first, random.shape(seed % 9));
    const Array x = upload(values, random);
    expect_import<DLManagedTensorVersioned>(x, values);
    expect_import<DLManagedTensor>(x, values);

    DLManagedTensorVersioned* versioned = xp::to_dlpack(x);
    EXPECT_EQ(versioned->version.major, 1U);
    EXPECT_EQ(versioned->flags, 0U);
    expect_describes(versioned->dl_tensor, x);
    versioned->deleter(versioned);
    DLManagedTensor* unversioned = xp::to_dlpack_unversioned(x);
    expect_describes(unversioned->dl_tensor, x);
    unversioned->deleter(unversioned);
  }
}

TEST(FromDlpack, NullStridesMeanRowMajor) {
  Producer<> producer(array_of(xp::int32, {2, 3}, {1, 2, 3, 4, 5, 6}));
  producer.managed.dl_tensor.strides = nullptr;
  const Array x = xp::from_dlpack(&producer.managed);
  EXPECT_EQ(x.strides(), (Strides{3, 1}));
  EXPECT_TRUE(has_values(x, {1, 2, 3, 4, 5, 6}));
}

TEST(FromDlpack, HonoursTheByteOffsetAndNegativeStrides) {
  Producer<> producer(doubles({0, 1, 2, 3, 4, 5}));
  producer.shape[0] = 3;
  producer.strides[0] = -2;
  producer.managed.dl_tensor.byte_offset = 5 * sizeof(double);
  const Array x = xp::from_dlpack(&producer.managed);
  EXPECT_TRUE(has_values(x, {5, 3, 1}));
  xp::add_at(x, ints({2}), 10);
  EXPECT_TRUE(has_values(producer.memory, {0, 11, 2, 3, 4, 5}));
}

TEST(FromDlpack, ReadOnlyDataStaysReadOnly) {
  Producer<> producer(doubles({1, 2}));
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const Array x = xp::from_dlpack(&producer.managed);
  EXPECT_FALSE(x.writable());
  EXPECT_FALSE(xp::take_first_n(x, 0, 1).writable());
  EXPECT_THROW(xp::add_at(x, ints({0}), 1), xp::ValueError);
  EXPECT_THROW(xp::zeros({2}, xp::out(x)), xp::ValueError);
  EXPECT_THROW(static_cast<void>(xp::to_dlpack_unversioned(x)), xp::ValueError);
  EXPECT_TRUE(has_values(x, {1, 2}));

  DLManagedTensorVersioned* passed_on = xp::to_dlpack(x);
  EXPECT_EQ(passed_on->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  passed_on->deleter(passed_on);
}

TEST(FromDlpack, TheDeleterWaitsForTheLastUser) {
  Producer<> producer(doubles({1, 2, 3}));
  Array x = xp::from_dlpack(&producer.managed);
  Array head = xp::take_first_n(x, 0, 2);
  DLManagedTensorVersioned* passed_on = xp::to_dlpack(head);
  x = Array();
  head = Array();
  EXPECT_EQ(producer.deletions, 0);
  passed_on->deleter(passed_on);
  EXPECT_EQ(producer.deletions, 1);
}

TEST(FromDlpack, TakesWhatTheStandardLeavesOptional) {
  Producer<> no_deleter(doubles({1}));
  no_deleter.managed.deleter = nullptr;
  EXPECT_TRUE(has_values(xp::from_dlpack(&no_deleter.managed), {1}));

  Producer<> newer(doubles({2}));
  newer.managed.version.minor = 99;
  newer.managed.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
  EXPECT_TRUE(xp::from_dlpack(&newer.managed).writable());

  Producer<> no_data(zeros_of(xp::float32, {0, 3}));
  no_data.managed.dl_tensor.data = nullptr;
  EXPECT_TRUE(matches(xp::from_dlpack(&no_data.managed), Tensor(xp::float32, {0, 3})));
  EXPECT_EQ(no_data.deletions, 1);
}

TEST(FromDlpack, TakesHostMemoryOnAnyBackEnd) {
  double values[] = {1, 2};
  Producer<> producer(doubles({0, 0}));
  producer.managed.dl_tensor.data = values;
  producer.managed.dl_tensor.device = {kDLCPU, 0};
  const Array x = xp::from_dlpack(&producer.managed);
  EXPECT_EQ(x.space(), xp::Space::host);
  EXPECT_TRUE(has_values(xp::asarray(Exec(), x), {1, 2}));
}

TEST(FromDlpack, RefusesDtypesAndDevicesThatItLacks) {
  expect_refusal<xp::TypeError>("16 bits", [](DLTensor& t) { t.dtype = {kDLFloat, 16, 1}; });
  expect_refusal<xp::TypeError>("bfloat", [](DLTensor& t) { t.dtype = {kDLBfloat, 16, 1}; });
  expect_refusal<xp::TypeError>("4 lanes", [](DLTensor& t) { t.dtype.lanes = 4; });
  expect_refusal<xp::TypeError>("device", [](DLTensor& t) { t.device = {kDLVulkan, 0}; });
  expect_refusal<xp::TypeError>("device", [](DLTensor& t) { t.device = {kDLCUDA, 1000}; });
}

TEST(FromDlpack, RefusesMalformedTensors) {
  expect_refusal<xp::ShapeError>("rank 9", [](DLTensor& t) { t.ndim = 9; });
  expect_refusal<xp::ShapeError>("rank -1", [](DLTensor& t) { t.ndim = -1; });
  expect_refusal<xp::ValueError>("shape is null", [](DLTensor& t) { t.shape = nullptr; });
  expect_refusal<xp::ValueError>("data is null", [](DLTensor& t) { t.data = nullptr; });
  expect_refusal<xp::ValueError>("negative", [](DLTensor& t) { t.shape[1] = -3; });
  expect_refusal<xp::ValueError>("overflows", [](DLTensor& t) { t.shape[0] = int64_t{1} << 62; });
  expect_refusal<xp::ValueError>("overflows", [](DLTensor& t) { t.strides[1] = int64_t{1} << 62; });
  expect_refusal<xp::ValueError>("aligned", [](DLTensor& t) { t.byte_offset = 4; });
  EXPECT_THROW(xp::from_dlpack(static_cast<DLManagedTensor*>(nullptr)), xp::ValueError);
}

TEST(FromDlpack, RefusesAnotherMajorVersionAndStillCallsTheDeleter) {
  Producer<> producer(doubles({1}));
  producer.managed.version = {2, 0};
  EXPECT_THAT([&] { xp::from_dlpack(&producer.managed); },
              ThrowsMessage<xp::ValueError>(HasSubstr("version 2.0")));
  EXPECT_EQ(producer.deletions, 1);
}

TEST(ToDlpack, KeepsAViewAliveUntilTheDeleter) {
  const auto view = vector_of<double>({1, 2});
  DLManagedTensorVersioned* exported = xp::to_dlpack(view);
  EXPECT_EQ(view.use_count(), 2);
  expect_describes(exported->dl_tensor, view);
  exported->deleter(exported);
  EXPECT_EQ(view.use_count(), 1);
}

TEST(ToDlpack, KeepsPooledMemoryFromBeingReused) {
  const int64_t before = xp::memory_usage().bytes_in_use;
  DLManagedTensor* exported = xp::to_dlpack_unversioned(xp::full({3}, 1.5));
  xp::zeros({3});
  EXPECT_TRUE(has_values(xp::from_dlpack(exported), {1.5, 1.5, 1.5}));
  EXPECT_EQ(xp::memory_usage().bytes_in_use, before);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE

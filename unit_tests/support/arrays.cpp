#include "support/arrays.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace xp_test {
namespace {

using xp::detail::ArrayAccess;
using Bytes = std::vector<unsigned char>;
template <class Memory>
using RawBytes = Kokkos::View<unsigned char*, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// Between elements: neither a valid bool nor a likely index.
constexpr unsigned char filler = 0xa5;

/// The bytes from an array's lowest element to the end of its highest.
struct Span {
  int64_t before_origin = 0;
  std::size_t size = 0;
};

Span span_of(DType dtype, const Shape& shape, const Strides& strides) {
  if (product(shape, 0, shape.size()) == 0) return {};
  int64_t before = 0;
  int64_t count = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t reach = (shape[axis] - 1) * std::abs(strides[axis]);
    if (strides[axis] < 0) before += reach;
    count += reach;
  }
  return {before * xp::itemsize(dtype), static_cast<std::size_t>(count * xp::itemsize(dtype))};
}

/// A host copy of an array's span.
class Mirror {
 public:
  explicit Mirror(const Array& array)
      : span_(span_of(array.dtype(), array.shape(), array.strides())),
        first_(static_cast<unsigned char*>(array.data()) - span_.before_origin),
        on_device_(array.space() == xp::Space::device),
        bytes_(span_.size, filler) {}

  unsigned char* origin() { return bytes_.data() + span_.before_origin; }
  const Bytes& bytes() const { return bytes_; }

  void pull() {
    Kokkos::fence();
    if (on_device_) {
      Kokkos::deep_copy(host(), device());
    } else {
      std::copy_n(first_, span_.size, bytes_.data());
    }
  }

  void push() {
    Kokkos::fence();
    if (on_device_) {
      Kokkos::deep_copy(device(), host());
    } else {
      std::copy_n(bytes_.data(), span_.size, first_);
    }
  }

 private:
  RawBytes<Kokkos::HostSpace> host() {
    return RawBytes<Kokkos::HostSpace>(bytes_.data(), span_.size);
  }
  RawBytes<Exec::memory_space> device() { return RawBytes<Exec::memory_space>(first_, span_.size); }

  Span span_;
  unsigned char* first_;
  bool on_device_;
  Bytes bytes_;
};

}  // namespace

Array upload(const Tensor& tensor) { return upload(tensor, row_major(tensor.shape())); }

Array upload(const Tensor& tensor, Random& random) {
  return upload(tensor, random.strides(tensor.shape()));
}

Array upload(const Tensor& tensor, const Strides& strides) {
  const Span span = span_of(tensor.dtype(), tensor.shape(), strides);
  const Kokkos::View<unsigned char*> memory(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("tensor")), span.size);
  const Array owner = memory;
  Array array = ArrayAccess::make({.data = memory.data() + span.before_origin,
                                   .dtype = tensor.dtype(),
                                   .space = owner.space(),
                                   .writable = true,
                                   .shape = tensor.shape(),
                                   .strides = strides},
                                  ArrayAccess::storage(owner));
  Mirror mirror(array);
  tensor.store(mirror.origin(), strides);
  mirror.push();
  return array;
}

Tensor download(const Array& array) {
  Mirror mirror(array);
  mirror.pull();
  Tensor tensor(array.dtype(), array.shape());
  tensor.load(mirror.origin(), array.strides());
  return tensor;
}

void overwrite(const Array& array, const Tensor& tensor) {
  Mirror mirror(array);
  mirror.pull();
  tensor.store(mirror.origin(), array.strides());
  mirror.push();
}

Array array_of(DType dtype, const Values& values) {
  return array_of(dtype, {values.size()}, values);
}

Array array_of(DType dtype, const Shape& shape, const Values& values) {
  return upload(Tensor(dtype, shape, values));
}

Array zeros_of(DType dtype, const Shape& shape) { return upload(Tensor(dtype, shape)); }

Array dirty_out(const Tensor& expected, Random& random) {
  return upload(random.whole_numbers(expected.dtype(), expected.shape()), random);
}

Array restride(const Array& array, const Shape& shape, const Strides& strides, int64_t offset) {
  xp::detail::Descriptor descriptor = ArrayAccess::descriptor(array);
  descriptor.data =
      static_cast<unsigned char*>(array.data()) + offset * xp::itemsize(array.dtype());
  descriptor.shape = shape;
  descriptor.strides = strides;
  return ArrayAccess::make(descriptor, ArrayAccess::storage(array));
}

Array reversed(const Array& array) {
  const int64_t step = array.strides()[0];
  return restride(array, array.shape(), with_extent(array.strides(), 0, -step),
                  (array.shape()[0] - 1) * step);
}

Array broadcast(const Array& array, const Shape& shape) {
  const int added = shape.size() - array.ndim();
  Strides strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = axis < added || array.shape()[axis - added] == 1;
    strides.push_back(repeats ? 0 : array.strides()[axis - added]);
  }
  return restride(array, shape, strides);
}

Array read_only(const Array& array) {
  xp::detail::Descriptor descriptor = ArrayAccess::descriptor(array);
  descriptor.writable = false;
  return ArrayAccess::make(descriptor, ArrayAccess::storage(array));
}

testing::AssertionResult matches(const Array& actual, const Tensor& expected) {
  return same_tensor(download(actual), expected);
}

testing::AssertionResult is_close(const Array& actual, const Tensor& expected, int ulps) {
  return close_tensor(download(actual), expected, ulps);
}

testing::AssertionResult has_values(const Array& actual, const Values& expected, int ulps) {
  if (actual.size() != std::ssize(expected)) {
    return testing::AssertionFailure()
           << "got " << actual.size() << " elements, expected " << expected.size();
  }
  const Tensor tensor(actual.dtype(), actual.shape(), expected);
  return ulps == 0 ? matches(actual, tensor) : is_close(actual, tensor, ulps);
}

testing::AssertionResult was_written(const Array& uploaded, const Tensor& expected) {
  Mirror found(uploaded);
  found.pull();
  Tensor elements(uploaded.dtype(), uploaded.shape());
  elements.load(found.origin(), uploaded.strides());
  Mirror clean(uploaded);
  elements.store(clean.origin(), uploaded.strides());
  if (found.bytes() != clean.bytes()) {
    return testing::AssertionFailure() << "memory between the elements was written";
  }
  return same_tensor(elements, expected);
}

bool uses_device_kernels() {
  const char* kernels = std::getenv("XP_KERNELS");
  return !std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace> ||
         (kernels != nullptr && std::string_view(kernels) == "device");
}

}  // namespace xp_test

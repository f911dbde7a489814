// This file exchanges arrays with other libraries through DLPack, without copying their elements.
// It checks every imported tensor, and keeps the memory alive until the side that borrowed it is
// done.

#include "xp/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include "core/capture.hpp"
#include "core/message.hpp"
#include "core/runtime.hpp"
#include "core/storage.hpp"
#include "io/dlpack_device.hpp"

#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1
#error "xp needs a DLPack 1.x header"
#endif

namespace xp {
namespace detail {
namespace {

constexpr const char* importing = "xp::from_dlpack";

DLDataType dlpack_type(DType dtype) {
  const DLDataTypeCode code = is_bool(dtype)       ? kDLBool
                              : is_signed(dtype)   ? kDLInt
                              : is_unsigned(dtype) ? kDLUInt
                              : is_float(dtype)    ? kDLFloat
                                                   : kDLComplex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_from(DLDataType type) {
  for (int number = 0; number <= static_cast<int>(complex128); ++number) {
    const DLDataType known = dlpack_type(static_cast<DType>(number));
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1)
      return static_cast<DType>(number);
  }
  const char* kind =
      type.code == kDLBfloat ? " (bfloat)" : (type.code == kDLFloat ? " (float)" : "");
  fail<TypeError>(importing, "no xp dtype has type code ", type.code, kind, ", ", type.bits,
                  " bits and ", type.lanes, " lanes");
}

DLDevice device_of(Space space, const void* data) {
  const bool is_pinned = space == Space::shared && runtime::is_pinned(data);
  // Unified memory is the device's own, and more consumers take that label than the managed one.
  const bool is_unified = space == Space::shared && runtime::device_memory() == Space::shared;
  return dlpack_device(is_unified && !is_pinned ? Space::device : space, is_pinned,
                       runtime::device_vendor(), runtime::device_number());
}

// The type is read by its bytes, because a producer may use a number that this header's enum lacks.
std::int32_t type_of(const DLDevice& device) {
  std::int32_t type = 0;
  std::memcpy(&type, &device.device_type, sizeof type);
  return type;
}

Home home_from(const DLDevice& device) {
  const std::int32_t type = type_of(device);
  return type == kDLCUDAHost || type == kDLROCMHost ? Home::host : Home::device;
}

// Returns the space of a tensor's memory, or throws if this build cannot reach it. Memory that
// another vendor has pinned or manages counts as plain host memory.
Space space_from(const DLDevice& device) {
  const std::int32_t type = type_of(device);
  if (type == kDLCPU) return Space::host;
  const runtime::Vendor vendor = runtime::device_vendor();
  if (type == kDLCUDAHost || type == kDLCUDAManaged)
    return vendor == runtime::Vendor::cuda ? Space::shared : Space::host;
  if (type == kDLROCMHost) return vendor == runtime::Vendor::hip ? Space::shared : Space::host;
  if (!runtime::has_device() || type != device_of(Space::device, nullptr).device_type) {
    fail<TypeError>(importing, "the tensor is on a device of type ", type,
                    type == kDLCUDA ? " (CUDA)" : "", ", which this build of Kokkos cannot reach");
  }
  if (device.device_id != runtime::device_number()) {
    fail<TypeError>(importing, "the tensor is on device ", device.device_id,
                    ", but Kokkos runs on device ", runtime::device_number());
  }
  return runtime::device_memory();
}

// Checks a tensor's rank, dtype, device, sizes and alignment. Null strides mean dense row-major.
Descriptor describe(const DLTensor& tensor, bool writable) {
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    fail<ShapeError>(importing, "the tensor has rank ", tensor.ndim, ", and the limit is ",
                     max_rank);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr)
    fail<ValueError>(importing, "the tensor's shape is null");
  Descriptor descriptor{nullptr, dtype_from(tensor.dtype), space_from(tensor.device), writable, {},
                        {},      home_from(tensor.device)};
  for (int axis = 0; axis < tensor.ndim; ++axis) descriptor.shape.push_back(tensor.shape[axis]);
  const bool empty = checked_bytes(importing, descriptor.shape, descriptor.dtype) == 0;
  descriptor.strides = dense_strides(descriptor.shape);
  if (empty) return descriptor;

  if (tensor.strides != nullptr) {
    for (int axis = 0; axis < tensor.ndim; ++axis) descriptor.strides[axis] = tensor.strides[axis];
    checked_span(importing, descriptor.shape, descriptor.strides, descriptor.dtype);
  }
  if (tensor.data == nullptr)
    fail<ValueError>(importing, "the tensor has shape ", descriptor.shape,
                     ", but its data is null");
  // A device moves a complex64 as one word, so it needs more alignment than the host does.
  const int alignment = descriptor.space == Space::host ? itemsize(real_part(descriptor.dtype))
                                                        : std::min(itemsize(descriptor.dtype), 8);
  if ((reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset) %
          static_cast<unsigned>(alignment) !=
      0) {
    fail<ValueError>(importing, "the tensor's data is not aligned to the ", alignment,
                     " bytes that ", descriptor.dtype, " needs");
  }
  descriptor.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  return descriptor;
}

// The producer may reuse the memory as soon as its deleter runs, so queued kernels must end first.
template <class Managed>
class ImportedStorage final : public Storage {
 public:
  explicit ImportedStorage(Managed* tensor) : tensor_(tensor) {}

  ~ImportedStorage() override {
    uses_.wait();
    if (runtime::is_finalized()) {
      // The deleter is not run, because the tensor's owner may be a View, which Kokkos can no
      // longer free.
      keep_forever(tensor_);
    } else if (tensor_->deleter != nullptr) {
      tensor_->deleter(tensor_);
    }
  }

  void note_use(Instance instance) override { uses_.add(instance); }

 private:
  Managed* tensor_;
  QueuedUses uses_;
};

template <class Managed>
Array import_tensor(Managed* tensor) {
  if (tensor == nullptr) fail<ValueError>(importing, "the tensor is null");
  // Ownership is taken before the other checks, so that a refused tensor is still released.
  const auto storage = std::make_shared<ImportedStorage<Managed>>(tensor);
  require_initialized(importing);
  bool writable = true;
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    if (tensor->version.major != DLPACK_MAJOR_VERSION) {
      fail<ValueError>(importing, "the tensor has DLPack version ", tensor->version.major, ".",
                       tensor->version.minor, ", and xp reads 1.x");
    }
    writable = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0;
  }
  return ArrayAccess::make(describe(tensor->dl_tensor, writable), storage);
}

// Keeps an exported array alive, with the shape and strides that the tensor points to, until the
// consumer calls the deleter.
template <class Managed>
struct Exported {
  Managed managed{};
  Array array;
  Shape shape;
  Strides strides;
};

template <class Managed>
Managed* export_tensor(const char* name, const Array& x) {
  require_elements(name, x);
  const Call call(name, {{"x", &x}});
  // The consumer cannot know xp's instance, so the work queued there must end first.
  runtime::fence(call.instance());
  auto* exported = new Exported<Managed>{{}, x, x.shape(), x.strides()};
  exported->managed.dl_tensor = {.data = x.size() == 0 ? nullptr : x.data(),
                                 .device = device_of(x.space(), x.data()),
                                 .ndim = x.ndim(),
                                 .dtype = dlpack_type(x.dtype()),
                                 .shape = &exported->shape[0],
                                 .strides = &exported->strides[0],
                                 .byte_offset = 0};
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](Managed* self) {
    const std::unique_ptr<Exported<Managed>> ended(
        static_cast<Exported<Managed>*>(self->manager_ctx));
    // The consumer's kernels may still be queued, on a stream that xp cannot know.
    if (ended->array.space() != Space::host && runtime::is_initialized()) runtime::fence_device();
  };
  return &exported->managed;
}

}  // namespace
}  // namespace detail

Array from_dlpack(DLManagedTensorVersioned* tensor) { return detail::import_tensor(tensor); }

Array from_dlpack(DLManagedTensor* tensor) { return detail::import_tensor(tensor); }

DLManagedTensorVersioned* to_dlpack(const Array& x) {
  auto* tensor = detail::export_tensor<DLManagedTensorVersioned>("xp::to_dlpack", x);
  // Version 1.0 is the oldest that has all that xp uses, so the most consumers accept it.
  tensor->version = {1, 0};
  tensor->flags = x.writable() ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  return tensor;
}

DLManagedTensor* to_dlpack_unversioned(const Array& x) {
  constexpr const char* call = "xp::to_dlpack_unversioned";
  if (!x.writable())
    detail::fail<ValueError>(call, "x is read-only, which only xp::to_dlpack can say");
  return detail::export_tensor<DLManagedTensor>(call, x);
}

}  // namespace xp

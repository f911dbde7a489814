// DLPack and the buffer protocol, in both directions.

#include <dlpack/dlpack.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "bindings.hpp"

namespace xp_python {
namespace {

template <class Managed>
constexpr const char* capsule_name =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

template <class Managed>
nb::object to_capsule(Managed* tensor) {
  // A consumer renames the capsule, and then owns the tensor.
  const auto release = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
    unused->deleter(unused);
  };
  return nb::steal(PyCapsule_New(tensor, capsule_name<Managed>, release));
}

// The producer's deleter may take the GIL, so it is reached through one that copes with exit.
template <class Managed>
Array from_capsule(nb::handle capsule, const char* used_name) {
  auto* original =
      static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
  PyCapsule_SetName(capsule.ptr(), used_name);
  auto* wrapper = new Managed(*original);
  wrapper->manager_ctx = original;
  wrapper->deleter = [](Managed* self) {
    release_with_gil(
        [](void* tensor) {
          if (auto* own = static_cast<Managed*>(tensor); own->deleter != nullptr) own->deleter(own);
        },
        std::unique_ptr<Managed>(self)->manager_ctx);
  };
  return xp::from_dlpack(wrapper);
}

// The producer is told the device and the copy rule, since it alone may be able to reach its
// memory.
nb::object request_capsule(nb::handle producer, optional<Device> device, optional<bool> copy) {
  const nb::object method = producer.attr("__dlpack__");
  nb::dict options;
  options["max_version"] = nb::make_tuple(1, 0);
  if (copy) options["copy"] = *copy;
  if (device) {
    options["dl_device"] = run_in_xp([&] {
      const OnDevice on(device);
      return dlpack_device(xp::empty(Shape{0}));
    });
  }
  try {
    return method(**options);
  } catch (const nb::python_error& error) {
    // A producer from before DLPack 1.0 knows none of the options, and xp does their work.
    if (error.matches(PyExc_TypeError)) return method();
    // One that cannot reach the GPU, such as NumPy, leaves the transfer to xp.
    if (!error.matches(PyExc_BufferError) || !device || !device->is_gpu || copy == false) throw;
  }
  return request_capsule(producer, {}, {});
}

DLDataType type_of(const Py_buffer& view) {
  std::string_view format = view.format != nullptr ? view.format : "B";
  const std::string_view native = std::endian::native == std::endian::little ? "@=<" : "@=>!";
  if (!format.empty() && native.find(format[0]) != std::string_view::npos) format.remove_prefix(1);
  const auto among = [&](std::string_view letters) {
    return format.size() == 1 && letters.find(format[0]) != std::string_view::npos;
  };
  const int code = among("?")                         ? kDLBool
                   : among("bhilqn")                  ? kDLInt
                   : among("BHILQN")                  ? kDLUInt
                   : among("fd")                      ? kDLFloat
                   : format == "Zf" || format == "Zd" ? kDLComplex
                                                      : -1;
  if (code < 0)
    throw xp::TypeError("xp::asarray: no dtype has the buffer format '" + std::string(view.format) +
                        "'; convert it to one of the standard's, in native byte order");
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * view.itemsize), 1};
}

struct ImportedBuffer {
  ImportedBuffer() = default;
  ImportedBuffer(const ImportedBuffer&) = delete;
  ImportedBuffer& operator=(const ImportedBuffer&) = delete;
  ~ImportedBuffer() { PyBuffer_Release(&view); }

  Py_buffer view{};
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  std::vector<std::complex<double>> aligned_copy;
  DLManagedTensorVersioned tensor{};
};

Array import_buffer(nb::handle object, bool may_copy) {
  auto held = std::make_unique<ImportedBuffer>();
  Py_buffer& view = held->view;
  if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  // NumPy's dates and durations offer their bytes, and not their value.
  if (view.ndim == 1 && view.itemsize == 1 &&
      nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0)))
    throw xp::TypeError(std::string("xp::asarray: no dtype holds a ") +
                        nb::inst_name(object).c_str());
  const DLDataType type = type_of(view);
  const auto alignment =
      static_cast<std::uintptr_t>(type.code == kDLComplex ? view.itemsize / 2 : view.itemsize);
  bool is_aligned = reinterpret_cast<std::uintptr_t>(view.buf) % alignment == 0;
  for (int axis = 0; axis < view.ndim; ++axis) {
    held->shape.push_back(view.shape[axis]);
    if (view.strides == nullptr) continue;
    held->strides.push_back(view.strides[axis] / view.itemsize);
    is_aligned = is_aligned && (view.shape[axis] <= 1 || view.strides[axis] % view.itemsize == 0);
  }
  void* data = view.buf;
  if (!is_aligned && view.len > 0) {
    if (!may_copy)
      throw xp::ValueError("xp::asarray: copy = false, but the buffer's elements are not aligned");
    held->aligned_copy.resize(static_cast<std::size_t>(view.len) / 16 + 1);
    data = held->aligned_copy.data();
    held->strides.clear();
    if (PyBuffer_ToContiguous(data, &view, view.len, 'C') != 0) throw nb::python_error();
  }
  held->tensor = {.version = {1, 0},
                  .manager_ctx = held.get(),
                  .deleter =
                      [](DLManagedTensorVersioned* self) {
                        release_with_gil(
                            [](void* buffer) { delete static_cast<ImportedBuffer*>(buffer); },
                            self->manager_ctx);
                      },
                  .flags = view.readonly != 0 ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                  .dl_tensor = {data,
                                {kDLCPU, 0},
                                view.ndim,
                                type,
                                held->shape.data(),
                                held->strides.empty() ? nullptr : held->strides.data(),
                                0}};
  return xp::from_dlpack(&held.release()->tensor);
}

struct ExportedBuffer {
  Py_ssize_t shape[xp::max_rank];
  Py_ssize_t strides[xp::max_rank];
};

void fill_buffer(const Array& x, Py_buffer* view, int flags) {
  static constexpr const char* formats[] = {"?",
                                            "b",
                                            "h",
                                            "i",
                                            sizeof(long) == 8 ? "l" : "q",
                                            "B",
                                            "H",
                                            "I",
                                            sizeof(long) == 8 ? "L" : "Q",
                                            "f",
                                            "d",
                                            "Zf",
                                            "Zd"};
  static std::complex<double> nothing;
  const auto wants = [&](int flag) { return (flags & flag) == flag; };
  require_exportable(x);
  if (device_of(x).is_gpu)
    throw nb::buffer_error("the array is on a GPU; move it with to_device('cpu')");
  if (wants(PyBUF_WRITABLE) && !x.writable()) throw nb::buffer_error("the array is read-only");
  auto held = std::make_unique<ExportedBuffer>();
  const int item = xp::itemsize(x.dtype());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    held->shape[axis] = x.shape()[axis];
    held->strides[axis] = x.strides()[axis] * item;
  }
  *view = {x.size() == 0 ? &nothing : x.data(),
           nullptr,
           x.size() * item,
           item,
           x.writable() ? 0 : 1,
           x.ndim(),
           wants(PyBUF_FORMAT) ? const_cast<char*>(formats[static_cast<int>(x.dtype())]) : nullptr,
           held->shape,
           held->strides,
           nullptr,
           nullptr};
  const char order = !wants(PyBUF_STRIDES) || wants(PyBUF_C_CONTIGUOUS) ? 'C'
                     : wants(PyBUF_F_CONTIGUOUS)                        ? 'F'
                     : wants(PyBUF_ANY_CONTIGUOUS)                      ? 'A'
                                                                        : '\0';
  if (order != '\0' && PyBuffer_IsContiguous(view, order) == 0)
    throw nb::buffer_error("the array is not contiguous");
  if (!wants(PyBUF_STRIDES)) view->strides = nullptr;
  if (!wants(PyBUF_ND)) {
    view->shape = nullptr;
    view->ndim = 1;
  }
  view->internal = held.release();
}

}  // namespace

void require_exportable(const Array& x) {
  if (xp::detail::is_placeholder(x)) xp::detail::throw_no_elements("an export to another library");
  if (run_in_xp([&] { return x.requires_grad(); }))
    throw nb::buffer_error(
        "the array is on a tape, and another library would lose its gradient; pass x.detach()");
}

nb::object export_dlpack(const Array& x, bool versioned, bool is_copy) {
  if (!versioned && !x.writable())
    throw nb::buffer_error(
        "the array is read-only, which DLPack can only say from version 1.0; pass a copy");
  if (!versioned) return to_capsule(run_in_xp([&] { return xp::to_dlpack_unversioned(x); }));
  DLManagedTensorVersioned* tensor = run_in_xp([&] { return xp::to_dlpack(x); });
  if (is_copy) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return to_capsule(tensor);
}

std::pair<int, int> dlpack_device(const Array& x) {
  if (x.space() == xp::Space::host) return {kDLCPU, 0};
  DLManagedTensorVersioned* tensor = xp::to_dlpack(x);
  const DLDevice device = tensor->dl_tensor.device;
  tensor->deleter(tensor);
  return {device.device_type, device.device_id};
}

Array import_dlpack(nb::handle producer, optional<Device> device, optional<bool> copy) {
  const auto placed = [&](const Array& x) {
    return run_in_xp([&] { return converted("xp::from_dlpack", x, {}, device, copy); });
  };
  if (nb::isinstance<Array>(producer)) return placed(nb::cast<Array>(producer));
  const nb::object capsule = request_capsule(producer, device, copy);
  // The producer has ordered its work before the default stream only.
  if constexpr (has_gpu) run_in_xp([] { Kokkos::fence("xp_kokkos.from_dlpack"); });
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0)
    return placed(from_capsule<DLManagedTensor>(capsule, "used_dltensor"));
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") == 0)
    throw nb::buffer_error("__dlpack__ did not return an unused DLPack capsule");

  const auto* tensor = static_cast<const DLManagedTensorVersioned*>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  const bool is_copied = (tensor->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
  const Array x = from_capsule<DLManagedTensorVersioned>(capsule, "used_dltensor_versioned");
  if (is_copied && copy == false)
    throw xp::ValueError("xp::from_dlpack: copy = false, but the producer made a copy");
  // The producer's copy is the one that was asked for, unless it cannot be written.
  if (is_copied && x.writable()) copy.reset();
  return placed(x);
}

optional<Array> to_shared_array(nb::handle object, bool may_copy) {
  if (nb::isinstance<Array>(object)) return nb::cast<Array>(object);
  const bool has_dlpack = nb::hasattr(object, "__dlpack__");
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    try {
      return import_buffer(object, may_copy);
    } catch (const nb::python_error&) {
      if (!has_dlpack) throw;  // JAX has no buffer on a GPU
    }
  }
  return has_dlpack ? optional(import_dlpack(object)) : std::nullopt;
}

int export_buffer(PyObject* self, Py_buffer* view, int flags) {
  try {
    fill_buffer(nb::cast<const Array&>(nb::handle(self)), view, flags);
    view->obj = Py_NewRef(self);
    return 0;
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
    view->obj = nullptr;
    return -1;
  }
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<ExportedBuffer*>(view->internal);
}

}  // namespace xp_python

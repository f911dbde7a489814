// This file implements core/runtime.hpp with Kokkos, and with the vendor's runtime for what Kokkos
// does not tell.

#include "core/runtime.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <string_view>

#include "core/kokkos_spaces.hpp"
#include "xp/detail/view_adapter.hpp"

namespace xp::detail::runtime {
namespace {

using DeviceMemory = DeviceExec::memory_space;
constexpr const char* pool_label = "xp::pool";

template <class T, class Memory>
using Bytes = Kokkos::View<T*, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// This is a template, because only a device's memory space takes an instance in every Kokkos
// version.
template <class Exec>
void* allocate_on(const Exec& exec, std::size_t bytes) {
  const typename Exec::memory_space memory;
  if constexpr (requires { memory.allocate(exec, pool_label, bytes); }) {
    return memory.allocate(exec, pool_label, bytes);
  } else {
    return memory.allocate(pool_label, bytes);
  }
}

}  // namespace

bool is_initialized() { return Kokkos::is_initialized(); }
bool is_finalized() { return Kokkos::is_finalized(); }
void on_finalize(void (*hook)()) { Kokkos::push_finalize_hook(hook); }
bool has_device() { return built_with_device; }
Space device_memory() { return space_of<DeviceMemory>; }

Vendor device_vendor() {
  const std::string_view space = DeviceExec::name();
  if (space == "Cuda") return Vendor::cuda;
  return space == "HIP" ? Vendor::hip : Vendor::other;
}

// Kokkos::device_id does not serve here. It counts among the devices that Kokkos was told to see,
// and aborts for a SYCL device that is not a GPU.
int device_number() {
#if defined(KOKKOS_ENABLE_CUDA)
  return DeviceExec().cuda_device();
#elif defined(KOKKOS_ENABLE_HIP)
  return DeviceExec().hip_device();
#elif defined(KOKKOS_ENABLE_SYCL)
  static const int position = [] {
    const auto devices = sycl::device::get_devices();
    const auto own = std::ranges::find(devices, DeviceExec().sycl_queue().get_device());
    return static_cast<int>(own - devices.begin());
  }();
  return position;
#else
  return 0;
#endif
}

bool is_pinned([[maybe_unused]] const void* data) {
#if defined(KOKKOS_ENABLE_CUDA)
  cudaPointerAttributes attributes{};
  return data != nullptr && cudaPointerGetAttributes(&attributes, data) == cudaSuccess &&
         attributes.type == cudaMemoryTypeHost;
#elif defined(KOKKOS_ENABLE_HIP)
  unsigned int kind = 0;
  return data != nullptr &&
         hipPointerGetAttribute(&kind, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                const_cast<void*>(data)) == hipSuccess &&
         kind == hipMemoryTypeHost;
#else
  return false;
#endif
}

int concurrency(Instance instance) {
  switch (instance.backend) {
    case Backend::host:
      return instance_as<HostExec>(instance).concurrency();
    case Backend::device:
      return instance_as<DeviceExec>(instance).concurrency();
    default:
      return 1;
  }
}

void fence(Instance instance) {
  // The host back ends finish each kernel before its launch returns.
  if (instance.backend == Backend::device) instance_as<DeviceExec>(instance).fence("xp::fence");
}

void fence_device() { Kokkos::fence("xp::fence_device"); }

std::uint32_t device_instance_id(Instance instance) {
  return Kokkos::Tools::Experimental::device_id(instance_as<DeviceExec>(instance));
}

std::shared_ptr<const void> hold_device_instance(Instance instance) {
  return std::make_shared<DeviceExec>(instance_as<DeviceExec>(instance));
}

bool push_region(const char* label) {
  if (!Kokkos::Profiling::profileLibraryLoaded()) return false;
  Kokkos::Profiling::pushRegion(label);
  return true;
}

void pop_region() { Kokkos::Profiling::popRegion(); }

void* allocate(Instance instance, std::int64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  try {
    if (instance.backend == Backend::device)
      return allocate_on(instance_as<DeviceExec>(instance), size);
    return Kokkos::HostSpace().allocate(pool_label, size);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void deallocate(Space space, void* data, std::int64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if (space == Space::device) {
    DeviceMemory().deallocate(pool_label, data, size);
    return;
  }
  Kokkos::HostSpace().deallocate(pool_label, data, size);
}

void transfer(Instance instance, void* to, Space to_space, const void* from, std::int64_t bytes) {
  const auto exec = instance_as<DeviceExec>(instance);
  const auto size = static_cast<std::size_t>(bytes);
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  if (to_space == Space::device) {
    Kokkos::deep_copy(exec, Bytes<char, DeviceMemory>(target, size),
                      Bytes<const char, Kokkos::HostSpace>(source, size));
  } else {
    Kokkos::deep_copy(exec, Bytes<char, Kokkos::HostSpace>(target, size),
                      Bytes<const char, DeviceMemory>(source, size));
  }
  exec.fence("xp::transfer");
}

void read_back(Instance instance, void* to, const void* from, std::int64_t bytes) {
  if (instance.backend == Backend::device) return transfer(instance, to, Space::host, from, bytes);
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

}  // namespace xp::detail::runtime

#pragma once

// What the rest of the library needs from Kokkos, without its headers.

#include <cstdint>
#include <memory>

#include "xp/array.hpp"
#include "xp/detail/instance.hpp"

namespace xp::detail::runtime {

bool is_initialized();
bool is_finalized();
void on_finalize(void (*hook)());

/// Whether the default execution space is a device.
bool has_device();
/// What the device's own memory counts as: shared, where the machine's memory is unified.
Space device_memory();
enum class Vendor : std::uint8_t { other, cuda, hip };
Vendor device_vendor();
/// Which of the machine's devices Kokkos uses, as its vendor's runtime and DLPack number them.
int device_number();
/// Whether the address is in host memory that CUDA or HIP has pinned.
bool is_pinned(const void* data);

int concurrency(Instance instance);
void fence(Instance instance);
/// Waits for all of Kokkos's work, and on CUDA and HIP for the streams of other libraries too.
void fence_device();

/// Tells device instances apart.
std::uint32_t device_instance_id(Instance instance);
/// A copy of a device instance, whose address is a handle.
std::shared_ptr<const void> hold_device_instance(Instance instance);

/// Whether a tool is listening; only then must the region be popped.
bool push_region(const char* label);
void pop_region();

/// In the instance's memory space. Null if there is no room.
void* allocate(Instance instance, std::int64_t bytes);
void deallocate(Space space, void* data, std::int64_t bytes);

/// Copies between the host and the device on a device instance, and waits for it.
void transfer(Instance instance, void* to, Space to_space, const void* from, std::int64_t bytes);

/// Waits for the instance, and copies a few bytes of its memory to the host.
void read_back(Instance instance, void* to, const void* from, std::int64_t bytes);

}  // namespace xp::detail::runtime

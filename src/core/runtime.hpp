#pragma once

// This header declares what the rest of the library needs from Kokkos, so that most files compile
// without Kokkos's headers.

#include <cstdint>
#include <memory>

#include "xp/array.hpp"
#include "xp/detail/instance.hpp"

namespace xp::detail::runtime {

bool is_initialized();
bool is_finalized();
void on_finalize(void (*hook)());

/// Returns whether the default execution space is a device.
bool has_device();
/// Returns the space that the device's own memory counts as. That is `shared` where the machine's
/// memory is unified.
Space device_memory();
enum class Vendor : std::uint8_t { other, cuda, hip };
Vendor device_vendor();
/// Returns which of the machine's devices Kokkos uses, as its vendor's runtime and DLPack number
/// them.
int device_number();
/// Returns whether the address is in host memory that CUDA or HIP has pinned.
bool is_pinned(const void* data);

int concurrency(Instance instance);
void fence(Instance instance);
/// Waits for all of Kokkos's work, and on CUDA and HIP for the streams of other libraries too.
void fence_device();

/// Returns a number that tells device instances apart.
std::uint32_t device_instance_id(Instance instance);
/// Returns an owning copy of a device instance. Its address serves as an Instance's handle.
std::shared_ptr<const void> hold_device_instance(Instance instance);

/// Opens a profiling region if a tool is listening, and returns whether one is. Only then must the
/// region be popped.
bool push_region(const char* label);
void pop_region();

/// Allocates in the instance's memory space, and returns null if there is no room.
void* allocate(Instance instance, std::int64_t bytes);
void deallocate(Space space, void* data, std::int64_t bytes);

/// Copies between the host and the device on a device instance, and waits for it.
void transfer(Instance instance, void* to, Space to_space, const void* from, std::int64_t bytes);

/// Waits for the instance, and copies a few bytes of its memory to the host.
void read_back(Instance instance, void* to, const void* from, std::int64_t bytes);

}  // namespace xp::detail::runtime

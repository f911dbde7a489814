#include "harness/device.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <xp/xp.hpp>

namespace xp_perf {
namespace {

using DeviceBytes = Kokkos::View<unsigned char*>;
using HostBytes = decltype(Kokkos::create_mirror_view(DeviceBytes()));

DeviceBytes device_bytes(const Operand& operand) {
  return DeviceBytes(static_cast<unsigned char*>(operand.device), operand.bytes);
}

HostBytes host_bytes(const Operand& operand) {
  return HostBytes(static_cast<unsigned char*>(operand.host), operand.bytes);
}

// Kokkos Tools callbacks are plain function pointers, so their state is global.
std::int64_t live_bytes = 0;
std::int64_t peak_bytes = 0;

void count_allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* /*label*/,
                      const void* /*pointer*/, std::uint64_t bytes) {
  live_bytes += static_cast<std::int64_t>(bytes);
  peak_bytes = std::max(peak_bytes, live_bytes);
}

void count_deallocation(Kokkos::Tools::SpaceHandle /*space*/, const char* /*label*/,
                        const void* /*pointer*/, std::uint64_t bytes) {
  live_bytes -= static_cast<std::int64_t>(bytes);
}

class AllocationWatch {
 public:
  AllocationWatch() : previous_(Kokkos::Tools::Experimental::get_callbacks()) {
    live_bytes = 0;
    peak_bytes = 0;
    Kokkos::Tools::Experimental::set_allocate_data_callback(count_allocation);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(count_deallocation);
  }
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;
  ~AllocationWatch() { Kokkos::Tools::Experimental::set_callbacks(previous_); }

 private:
  Kokkos::Tools::Experimental::EventSet previous_;
};

}  // namespace

KokkosScope::KokkosScope(int& argc, char** argv) {
  // Kokkos warns at length if this is unset. The value is the one that OpenMP assumes anyway.
  ::setenv("OMP_PROC_BIND", std::getenv("OMP_PLACES") != nullptr ? "true" : "false", 0);
  Kokkos::initialize(argc, argv);
}
KokkosScope::~KokkosScope() { Kokkos::finalize(); }

std::string backend_name() { return Kokkos::DefaultExecutionSpace::name(); }
int thread_count() { return Kokkos::DefaultExecutionSpace().concurrency(); }
void fence() { Kokkos::DefaultExecutionSpace().fence("xp_perf::fence"); }

void attach_mirror(Operand& operand) {
  const auto mirror =
      std::make_shared<HostBytes>(Kokkos::create_mirror_view(device_bytes(operand)));
  operand.host = mirror->data();
  operand.host_owner = mirror;
}

void upload(const Operand& operand) {
  Kokkos::deep_copy(device_bytes(operand), host_bytes(operand));
}

void download(const Operand& operand) {
  Kokkos::deep_copy(host_bytes(operand), device_bytes(operand));
}

void release_xp_memory() { xp::release_cached_memory(); }

std::int64_t peak_scratch_bytes(const std::function<void()>& call) {
  release_xp_memory();
  const AllocationWatch watch;
  call();
  fence();
  return peak_bytes;
}

}  // namespace xp_perf

#include "support/trace.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <string_view>

namespace xp_test {
namespace {

namespace tools = Kokkos::Tools::Experimental;

Trace* current = nullptr;

void on_push(const char* label) {
  if (current->regions_left_open++ == 0) current->outermost_regions.emplace_back(label);
}

void on_pop() { --current->regions_left_open; }

void on_kernel(const char* label, std::uint32_t device_id, std::uint64_t* /*handle*/) {
  const bool inside =
      current->regions_left_open > 0 && current->outermost_regions.back().starts_with("xp::");
  current->kernels.push_back({label, device_id, inside});
}

void on_allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* label, const void* /*data*/,
                   std::uint64_t bytes) {
  // On CUDA, Kokkos announces zero bytes of scratch before each launch of teams that need none.
  if (bytes == 0) return;
  current->allocations.emplace_back(label);
  current->bytes_allocated += bytes;
}

void on_fence(const char* label, std::uint32_t device_id, std::uint64_t* /*handle*/) {
  // Kokkos fences around the callbacks themselves.
  if (std::string_view(label).find("Profile Tool Fence") != std::string_view::npos) return;
  // Below the device type, a global fence is all zeros and a deep_copy's is all ones.
  constexpr std::uint32_t instance_bits = 0xffffff;
  const std::uint32_t instance = device_id & instance_bits;
  const bool global = instance == 0 || instance == instance_bits;
  (global ? current->global_fences : current->instance_fences).emplace_back(label);
}

class Listener {
 public:
  explicit Listener(Trace& trace) : previous_(tools::get_callbacks()) {
    current = &trace;
    tools::set_push_region_callback(on_push);
    tools::set_pop_region_callback(on_pop);
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    tools::set_begin_parallel_scan_callback(on_kernel);
    tools::set_allocate_data_callback(on_allocation);
    tools::set_begin_fence_callback(on_fence);
  }

  ~Listener() {
    tools::set_callbacks(previous_);
    current = nullptr;
  }

 private:
  tools::EventSet previous_;
};

struct CountOnes {
  KOKKOS_FUNCTION void operator()(int /*i*/, int& total) const { ++total; }
};

}  // namespace

Trace record(const std::function<void()>& work) {
  Trace trace;
  const Listener listener(trace);
  work();
  return trace;
}

Trace record_warm(const std::function<void()>& work) {
  work();
  return record(work);
}

std::size_t fences_of_one_wait() {
  int total = 0;
  const Trace trace =
      record_warm([&] { Kokkos::parallel_reduce("probe", 100, CountOnes{}, total); });
  return std::max<std::size_t>(trace.instance_fences.size(), 1);
}

}  // namespace xp_test

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace xp_test {

/// What Kokkos Tools saw.
struct Trace {
  struct Kernel {
    std::string label;
    std::uint32_t device_id = 0;
    bool in_xp_region = false;
  };

  std::vector<std::string> outermost_regions;
  int regions_left_open = 0;
  std::vector<Kernel> kernels;
  std::vector<std::string> allocations;
  std::uint64_t bytes_allocated = 0;
  std::vector<std::string> global_fences;
  std::vector<std::string> instance_fences;
};

/// `work` must keep to the calling thread.
Trace record(const std::function<void()>& work);
/// The same for a second run, once the first has filled the pool.
Trace record_warm(const std::function<void()>& work);

/// The fences that the default back end reports for one reduction into a host scalar, which is the
/// one wait of a call that checks its indices. SYCL reports two; no back end is allowed fewer than
/// one.
std::size_t fences_of_one_wait();

}  // namespace xp_test

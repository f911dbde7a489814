// Usage: xp_device_probe [--bandwidth]
// Describes the device that Kokkos chose, and on request times copies, as lines of "name: value".

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <xp/xp.hpp>

namespace {

struct Device {
  std::string name;
  bool is_gpu;
};

Device describe([[maybe_unused]] const Kokkos::DefaultExecutionSpace& space) {
#if defined(KOKKOS_ENABLE_CUDA)
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess) driver = 0;
  const cudaDeviceProp& properties = space.cuda_device_prop();
  return {std::string(properties.name) + ", sm_" + std::to_string(properties.major) +
              std::to_string(properties.minor) + ", driver for CUDA " +
              std::to_string(driver / 1000) + "." + std::to_string(driver % 1000 / 10),
          true};
#elif defined(KOKKOS_ENABLE_HIP)
  const hipDeviceProp_t& properties = space.hip_device_prop();
  return {std::string(properties.name) + ", " + properties.gcnArchName, true};
#elif defined(KOKKOS_ENABLE_SYCL)
  const sycl::device device = space.sycl_queue().get_device();
  return {device.get_info<sycl::info::device::name>() + ", driver " +
              device.get_info<sycl::info::device::driver_version>(),
          device.is_gpu()};
#else
  return {"the host", false};
#endif
}

/// The median of several calls, after one that pays for first touches and compilation.
template <class Copy>
void report_bandwidth(std::string_view name, std::size_t bytes, const Copy& copy) {
  copy();
  Kokkos::fence();
  std::array<double, 9> seconds{};
  for (double& time : seconds) {
    const Kokkos::Timer timer;
    copy();
    Kokkos::fence();
    time = timer.seconds();
  }
  std::ranges::sort(seconds);
  std::cout << name << ": " << std::fixed << std::setprecision(1)
            << static_cast<double>(bytes) / seconds[seconds.size() / 2] / 1e9 << " GB/s\n";
}

void report_bandwidths() {
  constexpr std::size_t count = std::size_t{1} << 26;  // 512 MiB is far more than any cache.
  constexpr std::size_t bytes = count * sizeof(double);
  const Kokkos::DefaultExecutionSpace space;
  const Kokkos::View<double*> from("from", count);
  const Kokkos::View<double*> to("to", count);
  // Within one memory, the bytes read and the bytes written both count.
  report_bandwidth("deep_copy", 2 * bytes, [&] { Kokkos::deep_copy(space, to, from); });
  report_bandwidth("xp::astype", 2 * bytes, [&] { xp::astype(from, xp::out(to)); });
  const Kokkos::View<double*, Kokkos::HostSpace> host("host", count);
  report_bandwidth("from the host", bytes, [&] { Kokkos::deep_copy(space, to, host); });
  report_bandwidth("to the host", bytes, [&] { Kokkos::deep_copy(space, host, from); });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const bool bandwidth = argc == 2 && std::string_view(argv[1]) == "--bandwidth";
    if (argc > 1 && !bandwidth) {
      std::cerr << "usage: xp_device_probe [--bandwidth]\n";
      return EXIT_FAILURE;
    }
    const Device device = describe(Kokkos::DefaultExecutionSpace());
    std::cout << "back end: " << Kokkos::DefaultExecutionSpace::name() << '\n'
              << "device: " << device.name << '\n'
              << "GPU: " << (device.is_gpu ? "yes" : "no") << '\n';
    if (bandwidth) report_bandwidths();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "xp_device_probe: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

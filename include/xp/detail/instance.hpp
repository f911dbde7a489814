#pragma once

#include <cstdint>

namespace xp::detail {

enum class Backend : std::uint8_t {
  host,    ///< Kokkos::DefaultHostExecutionSpace
  serial,  ///< Kokkos::Serial, where it is not the default host space
  device,  ///< Kokkos::DefaultExecutionSpace, where it is not a host space
};

/// An execution space instance with its type erased. A null handle is the default instance.
struct Instance {
  Backend backend = Backend::host;
  const void* handle = nullptr;
};

/// One entry of the calling thread's stack of instances.
class InstanceFrame {
 public:
  /// A `required` instance was passed to the call itself: operands that it cannot reach are an
  /// error. Any other is passed over for such operands.
  InstanceFrame(Instance chosen, bool is_required);
  ~InstanceFrame();
  InstanceFrame(const InstanceFrame&) = delete;
  InstanceFrame& operator=(const InstanceFrame&) = delete;

  static const InstanceFrame* innermost();

  const Instance instance;
  const bool required;
  const InstanceFrame* const outer;
};

}  // namespace xp::detail

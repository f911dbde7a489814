#pragma once

// Scope, which chooses the execution space instance for the calls in a block.

#include <memory>
#include <type_traits>

#include "xp/detail/instance.hpp"
#include "xp/detail/operand.hpp"

namespace xp {
namespace detail {

template <class Exec>
constexpr Backend backend_of() {
  if constexpr (std::is_same_v<Exec, DefaultHostSpace>) {
    return Backend::host;
  } else if constexpr (std::is_same_v<Exec, DefaultSpace>) {
    return Backend::device;
  } else {
#ifdef KOKKOS_ENABLE_SERIAL
    constexpr bool is_serial = std::is_same_v<Exec, Kokkos::Serial>;
#else
    constexpr bool is_serial = sizeof(Exec) == 0;
#endif
    static_assert(is_serial,
                  "xp: the instance must belong to the default execution space, the default host "
                  "space or Serial");
    return Backend::serial;
  }
}

/// Puts the rest of the enclosing call on `exec`, which must reach the main operand.
template <class Main = void, class Exec>
[[nodiscard]] InstanceFrame run_on(const Exec& exec) {
  static_assert(reaches_operand<Exec, Main>(),
                "xp: the instance cannot reach the memory space of the operands");
  return {Instance{backend_of<Exec>(), &exec}, true};
}

}  // namespace detail

/// Sets the instance for this thread's calls that name none, until the Scope ends. Calls on data
/// that the instance cannot reach use an outer Scope, or the default instance.
class Scope {
 public:
  /// Keeps a copy of `exec`, which must be an instance of the default execution space, the default
  /// host execution space or Serial.
  template <detail::ExecutionSpace Exec>
  explicit Scope(const Exec& exec)
      : exec_(std::make_shared<Exec>(exec)),
        frame_(detail::Instance{detail::backend_of<Exec>(), exec_.get()}, false) {}

 private:
  std::shared_ptr<const void> exec_;
  detail::InstanceFrame frame_;
};

}  // namespace xp

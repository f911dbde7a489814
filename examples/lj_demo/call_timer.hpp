#pragma once

#include <Kokkos_Core.hpp>
#include <vector>

#include "report.hpp"

namespace lj {

/// Times asynchronous calls by fencing their instance, and no other.
class CallTimer {
 public:
  explicit CallTimer(const Kokkos::DefaultExecutionSpace& exec) : exec_(exec) {}

  template <class Call>
  void operator()(const char* label, const Call& call) {
    exec_.fence("lj::before_timed_call");
    const Kokkos::Timer timer;
    call();
    exec_.fence("lj::after_timed_call");
    const double seconds = timer.seconds();
    times_.push_back({label, seconds});
  }

  const std::vector<CallTime>& times() const { return times_; }

 private:
  Kokkos::DefaultExecutionSpace exec_;
  std::vector<CallTime> times_;
};

}  // namespace lj

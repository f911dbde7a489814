// Kokkos's life, and threads.

#include <chrono>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include "bindings.hpp"

namespace xp_python {
namespace {

// Never waited for with the GIL held. Recursive, for a custom gradient's Python functions.
std::recursive_timed_mutex& xp_lock() {
  static auto* const lock = new std::recursive_timed_mutex;
  return *lock;
}

thread_local int lock_depth = 0;

// Python loads the C++ runtime late, so glibc allocates a thread's exception state at its first
// use, and ends the process if it cannot. That use must not be the throw of a std::bad_alloc.
void allocate_exception_state() {
  [[maybe_unused]] thread_local const volatile int in_flight = std::uncaught_exceptions();
}

// Before Python 3.14, a daemon thread that asks for the GIL during exit is unwound, which would
// abort in a destructor. It sleeps instead, as it does from that version on.
template <class Take>
void take_gil_or_sleep(const Take& take) {
  try {
    take();
  } catch (...) {
    for (; lock_depth > 0; --lock_depth) xp_lock().unlock();
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// The lock is kept, so that a daemon thread finishes its kernel and starts no other.
void stop_kokkos() {
  if (xp_lock().try_lock_for(std::chrono::seconds(30)) && Kokkos::is_initialized())
    Kokkos::finalize();
}

}  // namespace

InXp::InXp() : state_(PyEval_SaveThread()) {
  allocate_exception_state();
  xp_lock().lock();
  ++lock_depth;
}

InXp::~InXp() {
  --lock_depth;
  xp_lock().unlock();
  take_gil_or_sleep([&] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
  take_gil_or_sleep([&] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() { PyGILState_Release(state_); }

nb::object call_python(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = nullptr;
  take_gil_or_sleep([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void release_with_gil(void (*release)(void*), void* object) {
  if (Py_IsInitialized() == 0) return;
  const WithGil gil;
  take_gil_or_sleep([&] { release(object); });
}

void start_kokkos() {
  allocate_exception_state();
  // The stubs are written on machines that may lack the GPU.
  if (std::getenv("XP_PYTHON_SIGNATURES_ONLY") != nullptr) return;
  if (Kokkos::is_initialized()) return;
  if (Kokkos::is_finalized())
    throw nb::import_error("xp_kokkos was imported after Kokkos::finalize");
  Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
  Py_AtExit(stop_kokkos);
}

}  // namespace xp_python

#pragma once

// While xp::capture runs a function, `apply` hands each primitive to the thread's Capture, which
// adds it to a graph and returns a placeholder: an Array with a dtype and a shape, but no elements
// and no strides. Reading either is a StateError, so no kernel can ever run on one.
//
// The lower layers know a capture only through this interface; program/tracer.hpp has the rest.

#include <atomic>
#include <vector>

#include "core/primitive.hpp"

namespace xp::detail {

class Capture {
 public:
  virtual ~Capture() = default;

  /// Returns null unless this thread is capturing. A process that is not pays for one load.
  static Capture* current() {
    return in_progress_.load(std::memory_order_relaxed) > 0 ? of_this_thread() : nullptr;
  }
  /// Returns the capture that a placeholder must belong to, and throws if there is none.
  static Capture& required(const char* call);

  virtual Array apply(Caller caller, const Primitive& primitive, Operands operands,
                      Placing placing) = 0;
  /// Returns a placeholder itself, and makes a constant of any other array.
  virtual Array placeholder_for(const Array& x) = 0;
  /// Returns a real array, and throws a StateError if the value depends on an input or a size.
  virtual Array value_of(const char* call, const Array& placeholder) = 0;

  /// Returns a placeholder that shares its writes with the given one, but not its history. If it
  /// `detaches`, no gradient passes through it when the program is called on a tape either.
  virtual Array alias_of(const Array& placeholder, bool detaches) = 0;
  /// Returns the present value, which later writes do not reach.
  virtual Array snapshot_of(const Array& placeholder) = 0;
  /// Returns the array that a placeholder is a view of, or else the placeholder.
  virtual Array base_of(const Array& placeholder) = 0;
  /// Takes the same view of `other` as the placeholder is of its base.
  virtual Array view_like(const Array& placeholder, const Array& other) = 0;
  /// Returns `y` as a function of `inputs` that a tape around the program cannot differentiate.
  virtual Array opaque(const Array& y, const std::vector<Array>& inputs) = 0;

 private:
  friend class CaptureSwitch;
  static Capture* of_this_thread();

  inline static std::atomic<int> in_progress_ = 0;
};

inline bool is_capturing() { return Capture::current() != nullptr; }

/// Makes a capture this thread's until it is destroyed. Null pauses the one in progress, for work
/// that needs real elements, such as building a plan.
class CaptureSwitch {
 public:
  explicit CaptureSwitch(Capture* capture);
  ~CaptureSwitch();
  CaptureSwitch(const CaptureSwitch&) = delete;
  CaptureSwitch& operator=(const CaptureSwitch&) = delete;

 private:
  Capture* outer_;
  bool is_pause_;
};

/// Returns an array of this type that has neither elements nor strides.
Array make_placeholder(const ArrayType& type, Space space = Space::host,
                       std::shared_ptr<Storage> storage = nullptr);

/// Refuses a placeholder, for a call that needs the elements themselves.
inline void require_elements(const char* call, const Array& array) {
  if (is_placeholder(array)) throw_no_elements(call);
}

}  // namespace xp::detail

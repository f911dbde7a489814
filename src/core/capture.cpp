#include "core/capture.hpp"

#include <utility>

#include "core/message.hpp"

namespace xp::detail {
namespace {

thread_local Capture* thread_capture = nullptr;

// Each stride of a placeholder is this size, so that a Shape refuses to give it out.
Extent unknown_stride() {
  static const Extent stride = Extent::named("a stride");
  return stride;
}

}  // namespace

Capture* Capture::of_this_thread() { return thread_capture; }

Capture& Capture::required(const char* call) {
  if (thread_capture == nullptr) throw_no_elements(call);
  return *thread_capture;
}

CaptureSwitch::CaptureSwitch(Capture* capture)
    : outer_(std::exchange(thread_capture, capture)), is_pause_(capture == nullptr) {
  if (!is_pause_) ++Capture::in_progress_;
}

CaptureSwitch::~CaptureSwitch() {
  thread_capture = outer_;
  if (!is_pause_) --Capture::in_progress_;
}

Array make_placeholder(const ArrayType& type, Space space, std::shared_ptr<Storage> storage) {
  Strides strides;
  while (strides.size() < type.shape.size()) strides.push_back(unknown_stride());
  return ArrayAccess::make({nullptr, type.dtype, space, true, type.shape, strides, Home::capture},
                           std::move(storage));
}

void throw_no_elements(const char* call) {
  fail<StateError>(reported_name(call),
                   "it needs the elements of an array that was made inside xp::capture, and such "
                   "an array has none; make this call outside the function, on real arrays");
}

void throw_frozen_size(const char* call, int64_t code) {
  if (code == unknown_stride()) {
    fail<StateError>(reported_name(call),
                     "it needs the strides of an array that was made inside xp::capture, and such "
                     "an array has none");
  }
  fail<StateError>(reported_name(call), "it needs the size ", code,
                   " as a number, which would freeze it; inside xp::capture, compute with the "
                   "symbolic size, which is x.symbolic_extent(axis), or x.shape[axis] in Python; "
                   "for arithmetic with floats, make it an array with xp::full");
}

}  // namespace xp::detail

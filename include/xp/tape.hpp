#pragma once

// Reverse-mode gradients. A result joins the tape of its operands.

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "xp/array.hpp"

namespace xp {

namespace detail {
class Recording;
struct TapeAccess;

/// Turns this thread's recording on or off until it is destroyed.
class RecordingSwitch {
 public:
  explicit RecordingSwitch(bool records);
  ~RecordingSwitch();
  RecordingSwitch(const RecordingSwitch&) = delete;
  RecordingSwitch& operator=(const RecordingSwitch&) = delete;

 private:
  bool outer_;
};
}  // namespace detail

struct BackwardOptions {
  /// Keeps the saved values, so that another backward pass can go through the same calls.
  bool retain_graph = false;
};

/// Owns a recording. One thread at a time may use a tape and its arrays. Once it is destroyed,
/// they are ordinary arrays.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(Tape&& other) noexcept = default;
  Tape& operator=(Tape&& other) noexcept;

  /// An array that shares the memory of `x`, which holds floats, and requires a gradient.
  Array leaf(const Array& x);

  /// Adds the gradient of `y`, which has one element, to that of each leaf that it depends on.
  void backward(const Array& y, const BackwardOptions& options = {});
  /// The same for sum(y * cotangent).
  void backward(const Array& y, const Array& cotangent, const BackwardOptions& options = {});

  /// Fills every leaf's gradient with zeros.
  void zero_grad();
  /// Forgets the recorded calls and the gradients. Leaves stay leaves.
  void reset();

 private:
  friend struct detail::TapeAccess;
  std::shared_ptr<detail::Recording> recording_;
};

/// Nothing is recorded on this thread while one exists.
class NoGrad {
  detail::RecordingSwitch switch_{false};
};

/// The same elements, on no tape.
Array detach(const Array& x);

namespace detail {

Array leaf_of_own_tape(Tape& tape, const Array& x);

template <class Function>
struct ValueAndGrad {
  template <class... Rest>
  std::pair<Array, Array> operator()(const Array& x, Rest&&... rest) const {
    const RecordingSwitch records(true);
    Tape tape;
    const Array leaf = leaf_of_own_tape(tape, x);
    const Array value = function(leaf, std::forward<Rest>(rest)...);
    tape.backward(value);
    return {value, leaf.grad()};
  }

  template <class... Rest>
  std::pair<Array, std::vector<Array>> operator()(std::vector<Array> arrays, Rest&&... rest) const {
    const RecordingSwitch records(true);
    Tape tape;
    for (Array& array : arrays) array = leaf_of_own_tape(tape, array);
    const Array value = function(std::as_const(arrays), std::forward<Rest>(rest)...);
    tape.backward(value);
    for (Array& array : arrays) array = Array(array.grad());
    return {value, std::move(arrays)};
  }

  mutable Function function;
};

}  // namespace detail

/// `auto [value, gradient] = value_and_grad(f)(x, rest...)`: f(x, rest...), which has one element,
/// and its gradient for `x`, an array or a std::vector of them. Each call has a tape of its own.
template <class Function>
auto value_and_grad(Function function) {
  return detail::ValueAndGrad<Function>{std::move(function)};
}

}  // namespace xp

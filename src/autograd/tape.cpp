#include "xp/tape.hpp"

#include <utility>

#include "autograd/backward.hpp"
#include "ops/composition.hpp"

namespace xp {
namespace detail {

struct TapeAccess {
  static const std::shared_ptr<Recording>& recording(const char* name, const Tape& tape) {
    if (!tape.recording_) fail<StateError>(name, "the tape has been moved from");
    return tape.recording_;
  }
};

namespace {

// Null unless `x` is a whole leaf.
std::shared_ptr<Node> leaf_node(const Array& x) {
  const Track* track = track_of(x);
  return track != nullptr && track->whole.is(track->window_of(x)) ? track->leaf : nullptr;
}

void fill_with_zeros(const char* name, const Array& gradient) {
  const Call call(name, {{"the gradient", &gradient}});
  call.require_writable("the gradient", gradient);
  kernels::fill(call, gradient, {});
}

Edge root_of(const char* name, const Tape& tape, const Array& y) {
  require_initialized(name);
  Track* track = track_of(y);
  if (track == nullptr) {
    fail<StateError>(name, "y, of dtype ", y.dtype(),
                     ", is on no tape: it depends on no leaf, or only through xp::detach, "
                     "xp::NoGrad, a View, or a result that is not a float");
  }
  if (track->current()->tape != TapeAccess::recording(name, tape))
    fail<StateError>(name, "y is on another tape");
  return {track->current(), track->window_of(y)};
}

}  // namespace

Tape* tape_for_leaf(const char* name, bool requires_grad, TapeReference tape,
                    Destination destination) {
  if (!requires_grad) return nullptr;
  if (tape.tape == nullptr) fail<ValueError>(name, "requires_grad = true needs a .tape");
  if (destination.out != nullptr || destination.factory != nullptr) {
    fail<StateError>(name,
                     "requires_grad = true needs a call that returns a new xp::Array: name the "
                     "dtype with .dtype, and give no out");
  }
  return tape.tape;
}

Array make_leaf(const char* name, Tape& tape, const Array& x) {
  const Call call(name, {{"x", &x}});
  const std::shared_ptr<Recording>& recording = TapeAccess::recording(name, tape);
  require_floats(call, "a leaf", x);
  if (Track* track = track_of(x)) {
    if (track->current()->tape != recording)
      fail<StateError>(name, "x is on another tape; take it off with xp::detach");
    if (leaf_node(x) == track->current()) return x;
  }
  const NoGrad untracked;
  // Each element of a leaf has a gradient of its own, so none may share memory with another.
  Array leaf = alias_of(overlaps_itself(x) ? dense_copy(x, x.dtype()) : x);
  Track& track = start_track(leaf);
  track.leaf = track.latest =
      std::make_shared<Node>(recording, name, Node::Kind::leaf, track.whole);
  return leaf;
}

Array leaf_of_own_tape(Tape& tape, const Array& x) {
  return make_leaf("xp::value_and_grad", tape, x);
}

}  // namespace detail

using namespace detail;

Tape::Tape() : recording_(std::make_shared<Recording>()) {}

Tape::~Tape() {
  if (recording_) recording_->close();
}

Tape& Tape::operator=(Tape&& other) noexcept {
  Tape replaced(std::move(other));
  recording_.swap(replaced.recording_);
  return *this;
}

Array Tape::leaf(const Array& x) { return make_leaf("xp::Tape::leaf", *this, x); }

void Tape::backward(const Array& y, const BackwardOptions& options) {
  constexpr const char* name = "xp::Tape::backward";
  const Edge root = root_of(name, *this, y);
  if (y.size() != 1) {
    fail<ShapeError>(name, "y has shape ", y.shape(),
                     ", so it needs a cotangent; without one it must have one element");
  }
  const Array one = filled_with(Call(name, {{"y", &y}}), y.shape(), y.dtype(), 1);
  run_backward(root, one, options.retain_graph);
}

void Tape::backward(const Array& y, const Array& cotangent, const BackwardOptions& options) {
  constexpr const char* name = "xp::Tape::backward";
  const Edge root = root_of(name, *this, y);
  require_floats(Call(name, {{"y", &y}, {"the cotangent", &cotangent}}), "the cotangent",
                 cotangent);
  if (cotangent.shape() != y.shape()) {
    fail<ShapeError>(name, "the cotangent has shape ", cotangent.shape(), ", but y has shape ",
                     y.shape());
  }
  run_backward(root, cotangent, options.retain_graph);
}

void Tape::zero_grad() {
  constexpr const char* name = "xp::Tape::zero_grad";
  for (const Array& gradient : TapeAccess::recording(name, *this)->gradients())
    fill_with_zeros(name, gradient);
}

void Tape::reset() { TapeAccess::recording("xp::Tape::reset", *this)->reset(); }

bool Array::requires_grad() const { return track_of(*this) != nullptr; }

bool Array::has_grad() const {
  const std::shared_ptr<Node> leaf = leaf_node(*this);
  return leaf && leaf->contents.gradient;
}

const Array& Array::grad() const {
  constexpr const char* name = "xp::Array::grad";
  if (!requires_grad())
    fail<StateError>(name, "the array is on no tape; make it a leaf with xp::Tape::leaf");
  const std::shared_ptr<Node> leaf = leaf_node(*this);
  if (!leaf) fail<StateError>(name, "only a leaf has a gradient, not a result or a view of a leaf");
  if (!leaf->contents.gradient) {
    fail<StateError>(name,
                     "no backward pass has reached this leaf since it was made or the tape was "
                     "reset");
  }
  leaf->tape->keep(leaf);
  return *leaf->contents.gradient;
}

void Array::zero_grad() const {
  if (has_grad()) fill_with_zeros("xp::Array::zero_grad", *leaf_node(*this)->contents.gradient);
}

Array Array::detach() const { return alias_of(*this); }

Array detach(const Array& x) { return x.detach(); }

}  // namespace xp

#include "autograd/step.hpp"

#include <algorithm>
#include <utility>

#include "ops/composition.hpp"

namespace xp::detail {
namespace {

[[noreturn]] void throw_lost_gradient(const char* name) {
  fail<StateError>(name,
                   "an operand is on a tape, and writing the result into a View, or into memory "
                   "that a View or another library holds, would lose its gradient; write to an "
                   "xp::Array that xp made, or pass xp::detach of the operand");
}

// The track of an in-place destination, which may be joining a tape.
Track& track_for_writing(const Array& x) {
  if (Track* track = track_of(x)) return *track;
  const Region all = *ArrayAccess::storage(x)->own_region();
  const int64_t size = (all.end - all.begin) / itemsize(x.dtype());
  if (size == x.size()) return start_track(x);
  return start_track(restride(x, {size}, {1}, (all.begin - bytes_of(x)) / itemsize(x.dtype())));
}

}  // namespace

void Step::begin(const char* name, Inputs inputs, const Array* target) {
  name = reported_name(name);
  if (const ViewFactory* factory = destination_.factory) {
    if (!is_inexact(factory->dtype)) return;
    throw_lost_gradient(name);
  }
  if (target != nullptr && !is_inexact(target->dtype())) return;

  std::shared_ptr<Recording> tape;
  const auto edge_to = [&](const Array* array) -> Edge {
    Track* track = array != nullptr ? track_of(*array) : nullptr;
    if (track == nullptr) return {};
    if (tape && tape != track->current()->tape) {
      fail<StateError>(name,
                       "the operands are on two different tapes; take one off its tape with "
                       "xp::detach");
    }
    tape = track->current()->tape;
    return {track->current(), track->window_of(*array)};
  };
  Contents contents;
  contents.inputs.reserve(inputs.size());
  for (const Array* input : inputs) contents.inputs.push_back(edge_to(input));
  if (target != nullptr && !edge_to(target).node) {
    const auto& storage = ArrayAccess::storage(*target);
    if (!storage || !storage->own_region()) throw_lost_gradient(name);
  }
  active_ = std::make_unique<Active>();
  active_->name = name;
  active_->tape = std::move(tape);
  active_->contents = std::move(contents);
}

bool Step::needs(int input) const { return active_->contents.inputs[input].node != nullptr; }

Array Step::save(const Array& value) {
  const Array* target = destination_.out;
  if (!ArrayAccess::storage(value) || (target != nullptr && may_overlap(value, *target))) {
    const Call call(active_->name, {{"an operand", &value}});
    return save(copy_of(call, value, value.dtype()));
  }
  active_->contents.saved.emplace_front(region_of(value));
  return unaliased(value);
}

Array Step::result(const Array& y, Rule rule) {
  const char* name = active_->name;
  Array tracked = y;
  if (is_inexact(y.dtype())) {
    tracked = alias_of(y);
    Track& track = start_track(tracked);
    track.latest = std::make_shared<Node>(active_->tape, name, Node::Kind::result, track.whole);
    track.latest->contents = std::move(active_->contents);
    track.latest->contents.rule = std::move(rule);
  }
  active_.reset();
  const Array* out = destination_.out;
  if (out == nullptr) return tracked;

  const Call call(name, {{"out", out}});
  {
    const RecordingSwitch only_checks(false);
    call.result(destination_, y.shape(), y.dtype(), Order::row_major);
  }
  assign(call, *out, tracked);
  return *out;
}

void Step::changed(Node::Kind kind, Rule rule) {
  const Array& x = *destination_.out;
  Track& track = track_for_writing(x);
  const auto change = std::make_shared<Node>(active_->tape, active_->name, kind, track.whole);
  change->written = track.window_of(x);
  change->contents = std::move(active_->contents);
  change->contents.rule = std::move(rule);
  if (std::ranges::none_of(change->contents.inputs,
                           [](const Edge& edge) { return edge.node != nullptr; }))
    change->contents = {};
  // Adding constants changes no gradient.
  if (kind == Node::Kind::assignment || change->contents.rule) track.advance(change);
  active_.reset();
}

Cotangent& cotangent_of(Cotangents& cotangents, const Node& node) {
  return cotangents.try_emplace(&node, node.whole).first->second;
}

void Pass::add(int input, Array term) {
  const Edge& edge = node_.contents.inputs[input];
  if (!edge.node) return;
  cotangent_of(cotangents_, *edge.node)
      .add(edge.window, sum_to(std::move(term), edge.window.shape));
}

void Pass::add_with(int input, FunctionRef<void(const Array&)> add_to) {
  const Edge& edge = node_.contents.inputs[input];
  if (!edge.node) return;
  const Array geometry =
      ArrayAccess::make({.shape = edge.window.shape, .strides = edge.window.strides});
  if (geometry.size() == 0) return;
  if (!overlaps_itself(geometry))
    return add_to(cotangent_of(cotangents_, *edge.node).writable(edge.window));
  const Call call(backward_name, {{"a gradient", &gradient_}});
  const Array term = filled_with(call, edge.window.shape, edge.node->whole.dtype, 0);
  add_to(term);
  add(input, term);
}

void pass_through(Pass& pass) { pass.add(0, pass.take_gradient()); }

void assign(const Call& call, const Array& x, const Array& values) {
  Step step(call.name(), {&values}, InPlaceOf{x});
  copy_across(call, x, values);
  if (step) step.assigned(pass_through);
}

}  // namespace xp::detail

#include "autograd/graph.hpp"

#include <utility>

#include "core/message.hpp"
#include "xp/tape.hpp"

namespace xp::detail {
namespace {

thread_local bool thread_records = true;
thread_local int thread_passes = 0;

// Destroying a node releases its operands' nodes. They wait in a list that is threaded through the
// nodes themselves, so that a long chain needs neither stack nor memory.
void destroy(Node* node) {
  thread_local Node* waiting = nullptr;
  thread_local bool is_destroying = false;
  node->tape->unlist(*node);
  node->next_to_destroy = std::exchange(waiting, node);
  if (std::exchange(is_destroying, true)) return;
  while (waiting != nullptr) delete std::exchange(waiting, waiting->next_to_destroy);
  is_destroying = false;
}

}  // namespace

RecordingSwitch::RecordingSwitch(bool records) : outer_(std::exchange(thread_records, records)) {}

RecordingSwitch::~RecordingSwitch() { thread_records = outer_; }

bool is_recording() { return thread_records; }

bool is_differentiating() { return thread_passes > 0; }

std::shared_ptr<Node> Node::make(std::shared_ptr<Recording> tape, const char* name, Kind kind,
                                 const Base& base) {
  // NOLINTNEXTLINE(modernize-make-unique): Clang before 16 cannot build an aggregate that way.
  std::unique_ptr<Node> node(new Node{std::move(tape), name, kind, base});
  node->tape->enlist(*node);
  return {node.release(), destroy};
}

Recording::PassInProgress::PassInProgress(std::shared_ptr<Recording> tape)
    : tape_(std::move(tape)) {
  ++tape_->passes_;
  ++thread_passes;
}

Recording::PassInProgress::~PassInProgress() {
  --thread_passes;
  if (--tape_->passes_ == 0 && !tape_->is_open_) tape_->forget_records();
}

void Recording::enlist(Node& node) {
  const std::lock_guard lock(mutex_);
  node.entry = nodes_.insert(nodes_.end(), &node);
  node.number = ++count_;
  node.resets_seen = resets_;
}

void Recording::unlist(Node& node) {
  const std::lock_guard lock(mutex_);
  if (node.state != Node::State::forgotten) nodes_.erase(node.entry);
}

std::vector<Array> Recording::gradients() {
  const std::lock_guard lock(mutex_);
  std::vector<Array> all;
  for (const Node* node : nodes_) {
    if (node->record.gradient) all.push_back(*node->record.gradient);
  }
  return all;
}

void Recording::forget_records() {
  ++resets_;
  for (;;) {
    // The record outlives the lock, because destroying the nodes that it holds takes the lock.
    Record dropped;
    const std::lock_guard lock(mutex_);
    if (nodes_.empty() || nodes_.front()->resets_seen == resets_) return;
    Node& node = *nodes_.front();
    std::swap(dropped, node.record);
    node.resets_seen = resets_;
    if (node.kind == Node::Kind::leaf) {
      nodes_.splice(nodes_.end(), nodes_, nodes_.begin());
    } else {
      node.state = Node::State::forgotten;
      nodes_.pop_front();
    }
  }
}

void Recording::reset() {
  if (passes_ > 0) {
    fail<StateError>("xp::Tape::reset",
                     "a backward pass is running on this tape; reset it after that pass, and not "
                     "from an adjoint");
  }
  forget_records();
}

void Recording::close() {
  is_open_ = false;
  if (passes_ == 0) forget_records();
}

const std::shared_ptr<Node>& Versions::current() {
  static const std::shared_ptr<Node> none;
  if (!latest || !latest->tape->is_open()) return none;
  return leaf && latest->state == Node::State::forgotten ? leaf : latest;
}

Window Versions::window_of(const Array& part) const {
  if (is_placeholder(part)) return base.window;
  return {part.shape(), part.strides(),
          part.size() == 0 ? 0 : (bytes_of(part) - origin) / itemsize(base.dtype)};
}

void Versions::advance(const std::shared_ptr<Node>& change) {
  std::shared_ptr<Node> before = current();
  if (change->kind == Node::Kind::assignment) {
    // A buffer that is filled afresh on each step must not lead back to the steps before.
    if (base.is_covered_by(change->written)) before = leaf;
    while (before && before->kind == Node::Kind::assignment &&
           before->state != Node::State::forgotten && before->written == change->written)
      before = std::shared_ptr(before->record.before);
    if (before && before->state == Node::State::forgotten) before = leaf;
  }
  // New values for the whole of a leaf, as on each step of a simulation, leave it a leaf.
  const bool is_constant = change->record.operands.empty();
  const bool starts_afresh = is_constant && (!before || base.is_covered_by(change->written));
  change->record.before = std::move(before);
  latest = starts_afresh ? leaf : change;
}

void Versions::overwrite(const char* call, const Array& part) {
  if (!thread_records) return;
  if (viewed) {
    has_rejoined = true;
    return viewed->history->overwrite(call, part);
  }
  if (!current()) return;
  const std::shared_ptr<Node> change = Node::make(latest->tape, call, Node::Kind::assignment, base);
  change->written = window_of(part);
  advance(change);
}

Versions* versions_of(const Array& array) {
  if (!has_history(&array)) return nullptr;
  // What a captured function closes over is a constant, whatever tape it is on.
  if (is_capturing() && !is_placeholder(array)) return nullptr;
  auto* versions = static_cast<Versions*>(ArrayAccess::storage(array)->history.get());
  if (versions->has_rejoined) versions = static_cast<Versions*>(versions->viewed->history.get());
  return versions->current() ? versions : nullptr;
}

Array finished_view(Array view) {
  if (!has_history(&view) || thread_records || versions_of(view) == nullptr) return view;
  if (is_placeholder(view)) return view.detach();
  const std::shared_ptr<Storage>& storage = ArrayAccess::storage(view);
  const auto& source = static_cast<const Versions&>(*storage->history);
  Array constant = alias_of(view);
  start_versions(constant).viewed = source.viewed ? source.viewed : storage;
  return constant;
}

void rejoin(const Array& written) {
  if (!has_history(&written) || !thread_records) return;
  auto& versions = static_cast<Versions&>(*ArrayAccess::storage(written)->history);
  versions.has_rejoined = versions.viewed != nullptr;
}

Versions& start_versions(const Array& array) {
  auto& history = ArrayAccess::storage(array)->history;
  history = std::make_unique<Versions>(
      is_placeholder(array) ? nullptr : bytes_of(array),
      Base{{array.shape(), array.strides()}, array.dtype(), side_of(array)});
  return static_cast<Versions&>(*history);
}

Edge edge_to(const Array& array) {
  Versions* versions = versions_of(array);
  if (versions == nullptr) return {nullptr, {array.shape(), array.strides()}};
  return {versions->current(), versions->window_of(array)};
}

Array as_result(std::shared_ptr<Recording> tape, const char* name, const Array& value,
                Record record) {
  Array tracked = alias_of(value);
  Versions& versions = start_versions(tracked);
  versions.latest = Node::make(std::move(tape), name, Node::Kind::result, versions.base);
  versions.latest->record = std::move(record);
  return tracked;
}

void take_history(const Array& written, const Array& value) {
  std::shared_ptr<Node> latest = edge_to(value).node;
  Versions* versions = versions_of(written);
  if (versions == nullptr && !latest) return;
  if (versions == nullptr) versions = &start_versions(written);
  versions->latest = latest ? std::move(latest) : versions->leaf;
}

Array on_tape(const std::shared_ptr<Recording>& tape, const char* name, const Array& value) {
  return is_tracked(&value) ? value : as_result(tape, name, value, {});
}

}  // namespace xp::detail

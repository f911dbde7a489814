#include "autograd/graph.hpp"

#include <utility>

#include "xp/tape.hpp"

namespace xp::detail {
namespace {

thread_local bool thread_records = true;

// Destroying a node destroys its inputs. They wait here, so that depth costs no stack.
thread_local std::vector<Contents>* awaiting_destruction = nullptr;

void destroy(Contents contents) {
  if (awaiting_destruction != nullptr) return awaiting_destruction->push_back(std::move(contents));
  std::vector<Contents> waiting;
  awaiting_destruction = &waiting;
  contents = {};
  while (!waiting.empty()) {
    const Contents next = std::move(waiting.back());
    waiting.pop_back();
  }
  awaiting_destruction = nullptr;
}

}  // namespace

RecordingSwitch::RecordingSwitch(bool records) : outer_(std::exchange(thread_records, records)) {}

RecordingSwitch::~RecordingSwitch() { thread_records = outer_; }

bool is_recording() { return thread_records; }

Node::Node(std::shared_ptr<Recording> owner, const char* call, Kind how, const Whole& memory)
    : tape(std::move(owner)), name(call), kind(how), whole(memory), written(memory.window) {
  tape->enlist(*this);
}

Node::~Node() {
  tape->unlist(*this);
  destroy(std::move(contents));
}

void Recording::enlist(Node& node) {
  const std::lock_guard lock(mutex_);
  node.number = ++count_;
  node.entry = nodes_.insert(nodes_.end(), &node);
}

void Recording::unlist(Node& node) {
  const std::lock_guard lock(mutex_);
  if (node.state != Node::State::forgotten) nodes_.erase(node.entry);
}

void Recording::keep(const std::shared_ptr<Node>& leaf) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(leaf->is_kept, true)) kept_.push_back(leaf);
}

std::vector<Array> Recording::gradients() {
  const std::lock_guard lock(mutex_);
  std::vector<Array> all;
  for (const Node* node : nodes_) {
    if (node->contents.gradient) all.push_back(*node->contents.gradient);
  }
  return all;
}

void Recording::reset() {
  // These outlive the lock, because destroying a node takes it.
  std::vector<Contents> dropped;
  std::vector<std::shared_ptr<Node>> leaves;
  const std::lock_guard lock(mutex_);
  leaves.swap(kept_);
  dropped.reserve(nodes_.size());
  std::erase_if(nodes_, [&](Node* node) {
    dropped.push_back(std::exchange(node->contents, {}));
    node->is_kept = false;
    if (node->kind != Node::Kind::leaf) node->state = Node::State::forgotten;
    return node->state == Node::State::forgotten;
  });
}

void Recording::close() {
  open_ = false;
  reset();
}

const std::shared_ptr<Node>& Track::current() {
  static const std::shared_ptr<Node> none;
  if (!latest || !latest->tape->is_open()) return none;
  return leaf && latest->state == Node::State::forgotten ? leaf : latest;
}

Window Track::window_of(const Array& part) const {
  return {part.shape(), part.strides(),
          part.size() == 0 ? 0 : (bytes_of(part) - origin) / itemsize(whole.dtype)};
}

void Track::advance(const std::shared_ptr<Node>& change) {
  std::shared_ptr<Node> before = current();
  if (change->kind == Node::Kind::assignment) {
    // A buffer that is filled afresh on each step must not lead back to the steps before.
    if (whole.is_covered_by(change->written)) before = leaf;
    while (before && before->kind == Node::Kind::assignment &&
           before->state == Node::State::ready && before->written == change->written)
      before = std::shared_ptr(before->contents.before);
    if (before && before->state == Node::State::forgotten) before = leaf;
  }
  // New values for the whole of a leaf, as on each step of a simulation, leave it a leaf.
  const bool is_constant = change->contents.inputs.empty();
  const bool starts_afresh = is_constant && (!before || whole.is_covered_by(change->written));
  change->contents.before = std::move(before);
  latest = starts_afresh ? leaf : change;
}

void Track::overwrite(const char* call, const Array& part) {
  if (!thread_records || !current()) return;
  const auto change = std::make_shared<Node>(latest->tape, call, Node::Kind::assignment, whole);
  change->written = window_of(part);
  advance(change);
}

Track* track_of(const Array& array) {
  const auto& storage = ArrayAccess::storage(array);
  auto* track = storage ? static_cast<Track*>(storage->history.get()) : nullptr;
  return track != nullptr && track->current() ? track : nullptr;
}

Track& start_track(const Array& array) {
  auto& history = ArrayAccess::storage(array)->history;
  history = std::make_unique<Track>(
      bytes_of(array), Whole{{array.shape(), array.strides()}, array.dtype(), side_of(array)});
  return static_cast<Track&>(*history);
}

}  // namespace xp::detail

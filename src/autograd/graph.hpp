#pragma once

// What a tape records. A node lives while an array or a later node refers to it, so results that
// are dropped take their saved values with them.

#include <cstdint>
#include <forward_list>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "autograd/cotangent.hpp"
#include "core/watch.hpp"

namespace xp::detail {

class Pass;
class Recording;
struct Node;

/// Gives each input that needs one its gradient.
using Rule = std::function<void(Pass&)>;

/// An operand. Without a node it needs no gradient.
struct Edge {
  std::shared_ptr<Node> node;
  Window window;
};

/// What a node holds until the tape is reset.
struct Contents {
  std::vector<Edge> inputs;
  /// For an in-place call: the contents that it changed, if they matter.
  std::shared_ptr<Node> before;
  Rule rule;
  std::forward_list<Watch> saved;
  /// A leaf's.
  std::optional<Array> gradient;
};

/// The contents of a block of memory, as one call left them.
struct Node {
  enum class Kind : std::uint8_t { leaf, result, addition, assignment };
  enum class State : std::uint8_t { ready, released, forgotten };

  Node(std::shared_ptr<Recording> owner, const char* call, Kind how, const Whole& memory);
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const std::shared_ptr<Recording> tape;
  const char* const name;
  const Kind kind;
  const Whole whole;
  /// The part that the call wrote.
  Window written;
  /// Later nodes have larger numbers.
  std::uint64_t number = 0;
  State state = State::ready;
  /// The tape keeps it, because a reference to its gradient has been handed out.
  bool is_kept = false;
  Contents contents;
  std::list<Node*>::iterator entry;
};

/// A Tape's state. Arrays may be released on any thread, hence the lock.
class Recording {
 public:
  bool is_open() const { return open_; }
  void enlist(Node& node);
  void unlist(Node& node);
  void keep(const std::shared_ptr<Node>& leaf);
  std::vector<Array> gradients();
  void reset();
  void close();

 private:
  std::mutex mutex_;
  std::list<Node*> nodes_;
  std::vector<std::shared_ptr<Node>> kept_;
  std::uint64_t count_ = 0;
  bool open_ = true;
};

/// A Storage's place on a tape.
struct Track final : History {
  Track(char* first, const Whole& memory) : origin(first), whole(memory) {}

  void overwrite(const char* call, const Array& part) override;
  /// Null if the memory is on no open tape.
  const std::shared_ptr<Node>& current();
  Window window_of(const Array& part) const;
  /// Makes `change`, an in-place call, the latest node.
  void advance(const std::shared_ptr<Node>& change);

  char* origin;
  Whole whole;
  std::shared_ptr<Node> latest;
  std::shared_ptr<Node> leaf;
};

/// Null if the array is on no open tape.
Track* track_of(const Array& array);
/// Gives the array's Storage an empty history that covers just the array.
Track& start_track(const Array& array);

bool is_recording();

}  // namespace xp::detail

#pragma once

// What a tape records. Each node is one version of a base: its contents as one operation left them.
// A node lives while an array or a later node refers to it, so a result that is dropped takes its
// saved values with it.

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "autograd/window.hpp"
#include "core/capture.hpp"
#include "core/watch.hpp"

namespace xp::detail {

class Recording;
struct Node;

/// One operand of a recorded operation. Without a node it needs no gradient.
struct Edge {
  std::shared_ptr<Node> node;
  Window window;
};

/// A value that a gradient rule reads. It is held without its history, because a node that held its
/// own result would keep itself alive. The edges say where it came from, and Pass restores that.
struct SavedValue {
  static constexpr int result = -1;
  static constexpr int kept = -2;

  /// The slot is the position of an operand, or one of the two constants.
  int slot;
  Array value;
  /// A value without a watch is the tape's own copy or a plan's, which nothing can overwrite.
  std::shared_ptr<const Watch> watch;
  bool is_permanent = false;
};

/// What a node holds until the tape is reset.
struct Record {
  std::vector<Edge> operands = {};
  /// An in-place operation leaves the rest of its base as it was in this earlier version.
  std::shared_ptr<Node> before = {};
  std::shared_ptr<const GradientRule> rule = {};
  std::vector<SavedValue> saved = {};
  /// Only a leaf has a gradient, once a backward pass has reached it.
  std::optional<Array> gradient = {};
  /// A leaf keeps itself alive once a reference to its gradient has been handed out.
  std::shared_ptr<Node> self = {};
};

struct Node {
  enum class Kind : std::uint8_t { leaf, result, addition, assignment };
  /// A backward pass releases the saved values, and a reset forgets the whole record.
  enum class State : std::uint8_t { ready, running, released, forgotten };

  /// The node is destroyed without recursion and without allocating, however long its chain is.
  static std::shared_ptr<Node> make(std::shared_ptr<Recording> tape, const char* name, Kind kind,
                                    const Base& base);

  const std::shared_ptr<Recording> tape;
  /// Errors use this name, which is that of the public function that was called.
  const char* const name;
  const Kind kind;
  const Base base;
  /// The operation wrote this part of the base.
  Window written = base.window;
  /// Later nodes have larger numbers, so the numbers order the graph.
  std::uint64_t number = 0;
  State state = State::ready;
  Record record = {};

  // The tape and the destructor keep these for their own lists.
  std::list<Node*>::iterator entry = {};
  std::uint64_t resets_seen = 0;
  Node* next_to_destroy = nullptr;
};

/// The state of a Tape. Arrays may be released on any thread, hence the lock.
class Recording {
 public:
  /// While one of these exists, the tape refuses a reset, and puts off the end of its recording.
  class PassInProgress {
   public:
    explicit PassInProgress(std::shared_ptr<Recording> tape);
    ~PassInProgress();
    PassInProgress(const PassInProgress&) = delete;
    PassInProgress& operator=(const PassInProgress&) = delete;

   private:
    std::shared_ptr<Recording> tape_;
  };

  bool is_open() const { return is_open_; }
  void enlist(Node& node);
  void unlist(Node& node);
  /// Returns the gradient of each leaf that has one.
  std::vector<Array> gradients();
  void reset();
  void close();

 private:
  /// This allocates nothing, since it is how a program recovers from running out of memory.
  void forget_records();

  std::mutex mutex_;
  std::list<Node*> nodes_;
  std::uint64_t count_ = 0;
  std::uint64_t resets_ = 0;
  int passes_ = 0;
  bool is_open_ = true;
};

/// The place of a Storage on a tape.
struct Versions final : History {
  Versions(char* first, const Base& followed) : origin(first), base(followed) {}

  void overwrite(const char* call, const Array& part) override;
  /// Returns the version that the memory holds now, or null if it is on no open tape.
  const std::shared_ptr<Node>& current();
  Window window_of(const Array& part) const;
  /// Makes `change`, an in-place operation, the latest version.
  void advance(const std::shared_ptr<Node>& change);

  /// The base's first element has this address.
  char* origin;
  Base base;
  std::shared_ptr<Node> latest;
  std::shared_ptr<Node> leaf;
  /// A constant view has no versions of its own, but remembers the Storage that it was taken from.
  std::shared_ptr<Storage> viewed;
  bool has_rejoined = false;
};

/// Returns a view that has just been taken. If nothing is being recorded, it becomes a constant
/// view, through which no gradient flows until a recorded call writes to it.
Array finished_view(Array view);
/// Announces a recorded write, which a tape must see even if it goes through a constant view.
void rejoin(const Array& written);

/// Returns null if the array is on no open tape.
Versions* versions_of(const Array& array);
/// Gives the array's Storage an empty history whose base is just the array.
Versions& start_versions(const Array& array);
/// Returns an edge without a node if the array is on no open tape.
Edge edge_to(const Array& array);

/// Returns the elements of `value` as the result of a new node. They must not overlap each other.
Array as_result(std::shared_ptr<Recording> tape, const char* name, const Array& value,
                Record record);

/// Returns `value` itself if it is tracked, and otherwise as a constant on the tape.
Array on_tape(const std::shared_ptr<Recording>& tape, const char* name, const Array& value);

/// Under capture a write gives a placeholder a new value. This makes the history of `value` that
/// of `written`, whose type is the same. A leaf stays a leaf.
void take_history(const Array& written, const Array& value);

bool is_recording();
/// Whether this thread is inside a backward pass.
bool is_differentiating();

/// Whether an operation that reads the array is recorded.
inline bool is_tracked(const Array* array) {
  return has_history(array) && is_recording() && versions_of(*array) != nullptr;
}

}  // namespace xp::detail

#pragma once

// This header gives each host thread a private copy of a scatter's table, so that it can sum
// without atomics.

#include <memory>

#include "core/executor.hpp"

namespace xp::detail::kernels {

/// Borrows a flat, duplicated ScatterView for float or double sums on the host. It comes from a
/// bounded cache, because constructing one allocates and destroying one fences. Every element holds
/// -0, the identity of a sum, when it is lent, and must hold it again when it is returned.
class ThreadCopies {
 public:
  /// Returns whether a ScatterView has just one copy for each of the executor's threads.
  static bool fits(const Executor& exec);

  ThreadCopies(const Executor& exec, DType dtype, int64_t length);
  ~ThreadCopies();
  ThreadCopies(const ThreadCopies&) = delete;
  ThreadCopies& operator=(const ThreadCopies&) = delete;

  /// Returns the calling thread's copy. Take it once for a chunk of work, not once for an element.
  char* access() const;
  /// Returns all the copies as (copies, length), for the caller to merge. ScatterView's own
  /// contribute would sweep its whole capacity, and needs a dense destination.
  Array all() const;

  class Entry;

 private:
  std::unique_ptr<Entry> entry_;
  int64_t length_;
};

}  // namespace xp::detail::kernels

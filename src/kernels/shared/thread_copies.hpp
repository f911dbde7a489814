#pragma once

#include <memory>

#include "core/executor.hpp"

namespace xp::detail::kernels {

/// A flat, duplicated ScatterView for float or double sums on the host, on loan from a bounded
/// cache: constructing one allocates and destroying one fences. Every element holds -0, the
/// identity of a sum, when it is lent, and must again when it is returned.
class ThreadCopies {
 public:
  /// Whether a ScatterView has just one copy for each of the executor's threads.
  static bool fits(const Executor& exec);

  ThreadCopies(const Executor& exec, DType dtype, int64_t length);
  ~ThreadCopies();
  ThreadCopies(const ThreadCopies&) = delete;
  ThreadCopies& operator=(const ThreadCopies&) = delete;

  /// The calling thread's copy. Take it once for a chunk of work, not once for an element.
  char* access() const;
  /// (copies, length), to merge. ScatterView's own contribute would sweep its whole capacity, and
  /// needs a dense destination.
  Array all() const;

  class Entry;

 private:
  std::unique_ptr<Entry> entry_;
  int64_t length_;
};

}  // namespace xp::detail::kernels

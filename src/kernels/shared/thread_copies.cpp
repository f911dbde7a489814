// This file keeps ScatterViews between scatters. Their memory is not the pool's, so the cache
// registers with the pool to be counted and released with it.

#include "core/kokkos_spaces.hpp"

#include <Kokkos_ScatterView.hpp>

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/pool.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/thread_copies.hpp"

namespace xp::detail::kernels {

// An Entry hides a ScatterView's element type.
class ThreadCopies::Entry {
 public:
  virtual ~Entry() = default;
  virtual char* access() const = 0;

  int64_t bytes() const { return copies.size() * itemsize(copies.dtype()); }

  /// This is the ScatterView's memory, seen as (threads, capacity).
  Array copies;
};

namespace {

namespace experimental = Kokkos::Experimental;
using Entry = ThreadCopies::Entry;

int copies_per_scatter_view() {
  return experimental::UniqueToken<HostExec, experimental::UniqueTokenScope::Global>().size();
}

template <class T>
class TypedEntry final : public Entry {
 public:
  TypedEntry(const HostExec& exec, int64_t capacity)
      : view_(Kokkos::view_alloc(exec, std::string("xp::scatter_view")), capacity) {
    copies = ArrayAccess::make({view_.subview().data(),
                                dtype_of<T>,
                                Space::host,
                                true,
                                {copies_per_scatter_view(), capacity},
                                {capacity, 1}});
  }

  char* access() const override {
    const auto accessor = view_.access();
    return reinterpret_cast<char*>(&accessor(0).value);
  }

 private:
  experimental::ScatterView<T*, Kokkos::LayoutRight, HostExec, experimental::ScatterSum,
                            experimental::ScatterDuplicated, experimental::ScatterNonAtomic>
      view_;
};

// Holds the entries that are not on loan. A borrower takes its entry out, so two scatters that run
// at once never share one.
class Cache {
 public:
  static Cache& get() {
    static auto* const cache = [] {
      // The cache is never destroyed. The pool's finalize hook empties it.
      auto* made = new Cache;
      register_side_cache({[] { return get().usage(); }, [] { get().clear(); }});
      return made;
    }();
    return *cache;
  }

  std::unique_ptr<Entry> take(DType dtype, int64_t length) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
      return entry->copies.dtype() == dtype && suits(entry->copies.shape()[1], length);
    });
    if (found == entries_.end()) return nullptr;
    std::unique_ptr<Entry> entry = std::move(*found);
    entries_.erase(found);
    return entry;
  }

  void put(std::unique_ptr<Entry> entry) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() == most_entries) entries_.erase(entries_.begin());
    entries_.push_back(std::move(entry));
  }

 private:
  static constexpr std::size_t most_entries = 16;

  MemoryUsage usage() {
    const std::lock_guard lock(mutex_);
    MemoryUsage total;
    for (const auto& entry : entries_) total.bytes_cached += entry->bytes();
    return total;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> entries_;  // The least recently used comes first.
};

}  // namespace

bool ThreadCopies::fits(const Executor& exec) {
  return exec.instance().backend == Backend::host && exec.threads() == copies_per_scatter_view();
}

ThreadCopies::ThreadCopies(const Executor& exec, DType dtype, int64_t length)
    : entry_(Cache::get().take(dtype, length)), length_(length) {
  if (entry_) return;
  const auto instance = instance_as<HostExec>(exec.instance());
  const int64_t capacity = with_headroom(length * itemsize(dtype)) / itemsize(dtype);
  try {
    visit_float(dtype,
                [&]<class T>(T) { entry_ = std::make_unique<TypedEntry<T>>(instance, capacity); });
  } catch (const std::exception&) {
    throw_no_room(exec.name(), {exec.threads(), capacity}, dtype, Space::host);
  }
  host::fill(exec, entry_->copies, identity_element(Combine::sum, dtype));
}

ThreadCopies::~ThreadCopies() { Cache::get().put(std::move(entry_)); }

char* ThreadCopies::access() const { return entry_->access(); }

Array ThreadCopies::all() const { return narrow(entry_->copies, 1, 0, length_); }

}  // namespace xp::detail::kernels

// This file gathers and summarizes indices on a device, with a thread for each pack. A gather of
// unverified indices runs as a reduction that counts the bad ones, so the check needs no pass of
// its own.

#include "kernels/device/indexed_walk.hpp"

namespace xp::detail::kernels::device {
namespace {

// An item is an index together with the next one, which lies `to_next` elements on.
struct Summarize {
  using value_type = IndexSummary;
  PackWalker<1> walker;
  IndexReader indices;
  int64_t to_next;

  KOKKOS_FUNCTION void operator()(int64_t thread, IndexSummary& summary) const {
    const Spaced at = walker(thread).offsets[0];
    const Pack<int64_t> own = read_indices(indices, at);
    const Pack<int64_t> next = read_indices(indices, {at.first + to_next, at.step, at.count});
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) {
      if (k < at.count)
        summary.include(
            {Kokkos::min(own[k], next[k]), Kokkos::max(own[k], next[k]), own[k] <= next[k]});
    }
  }
  KOKKOS_FUNCTION void init(IndexSummary& summary) const { summary = IndexSummary{}; }
  KOKKOS_FUNCTION void join(IndexSummary& total, const IndexSummary& part) const {
    total.include(part);
  }
};

// An index that is skipped or out of range gathers a zero, so the table is never read out of
// bounds.
template <class T>
struct Gather {
  PackWalker<3> walker;
  T* dense;
  IndexReader indices;
  const T* table;
  int64_t table_step;
  IndexRule rule;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread, int64_t& faults) const {
    const auto place = walker(thread);
    const Spaced& columns = place.offsets[table_role];
    Pack<int64_t> rows = read_indices(indices, place.offsets[index_role]);
    Pack<T> found{};
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) {
      const Target target = k < columns.count ? rule.resolve(rows[k]) : Target::skipped;
      if (target == Target::found) found[k] = table[columns[k] + rows[k] * table_step];
      if (target == Target::out_of_range) ++faults;
    }
    write_each(dense, place.offsets[dense_role], found);
  }

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    int64_t faults = 0;
    (*this)(thread, faults);
  }
};

}  // namespace

IndexSummary summarize(const Executor& exec, const Array& index) {
  Loop items = plan_loop({&index});
  const bool has_neighbours = items.rank == 1;
  if (has_neighbours) --items.axes[0].extent;
  const PackedLoop loop(items);
  IndexSummary summary;
  reduce_on_device(exec, "xp::check_indices", loop.threads(),
                   Summarize{PackWalker<1>(loop),
                             {index.data(), index.dtype()},
                             has_neighbours ? items.axes[0].stride[0] : 0},
                   summary);
  summary.sorted = summary.sorted && items.rank <= 1;
  return summary;
}

bool gather(const Executor& exec, const IndexedAccess& access) {
  const IndexedLayout layout = plan_indexed(access);
  const PackedLoop loop(walk_indexed(layout, 1).loop);
  int64_t faults = 0;
  visit_size(layout.table_dtype, [&]<class T>(T) {
    const Gather<T> functor{PackWalker<3>(loop),
                            data_of<T>(access.dense),
                            {access.index.data(), access.index.dtype()},
                            data_of<T>(access.table),
                            layout.along.stride[table_role],
                            access.rule};
    if (access.verified) {
      launch_on_device(exec, "xp::gather", loop.threads(), functor);
    } else {
      reduce_on_device(exec, "xp::gather", loop.threads(), functor, faults);
    }
  });
  return faults == 0;
}

}  // namespace xp::detail::kernels::device

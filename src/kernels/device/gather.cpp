// This file gathers and summarizes indices on a device, with a thread for each element. A gather of
// unverified indices runs as a reduction that counts the bad ones, so the check needs no pass of
// its own.

#include "kernels/device/indexed_walk.hpp"

namespace xp::detail::kernels::device {
namespace {

struct Summarize {
  using value_type = IndexSummary;
  Walker<1> walker;
  IndexReader indices;

  KOKKOS_FUNCTION void operator()(int64_t i, IndexSummary& summary) const {
    const int64_t index = indices[walker(i).offset[0]];
    summary.include({index, index, i == 0 || indices[walker(i - 1).offset[0]] <= index});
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
  Walker<3> walker;
  T* dense;
  IndexReader indices;
  const T* table;
  int64_t table_step;
  IndexRule rule;

  KOKKOS_FUNCTION Target fetch(int64_t i) const {
    const auto place = walker(i);
    int64_t row = indices[place.offset[index_role]];
    const Target target = rule.resolve(row);
    dense[place.offset[dense_role]] =
        target == Target::found ? table[place.offset[table_role] + row * table_step] : T{};
    return target;
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const { fetch(i); }

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& faults) const {
    if (fetch(i) == Target::out_of_range) ++faults;
  }
};

}  // namespace

IndexSummary summarize(const Executor& exec, const Array& index) {
  IndexSummary summary;
  reduce_on_device(exec, "xp::check_indices", index.size(),
                   Summarize{Walker<1>(plan_loop({&index})), {index.data(), index.dtype()}},
                   summary);
  return summary;
}

bool gather(const Executor& exec, const IndexedAccess& access) {
  const IndexedLayout layout = plan_indexed(access);
  const IndexedWalk walk = walk_indexed(layout, 1);
  int64_t faults = 0;
  visit_size(layout.table_dtype, [&]<class T>(T) {
    const Gather<T> functor{Walker<3>(walk.loop, walk.marked_axis),
                            data_of<T>(access.dense),
                            {access.index.data(), access.index.dtype()},
                            data_of<T>(access.table),
                            layout.along.stride[table_role],
                            access.rule};
    if (access.verified) {
      launch_on_device(exec, "xp::gather", walk.loop.size(), functor);
    } else {
      reduce_on_device(exec, "xp::gather", walk.loop.size(), functor, faults);
    }
  });
  return faults == 0;
}

}  // namespace xp::detail::kernels::device

// This file makes a device's scatter sum deterministic. The updates are sorted stably by target,
// and one thread then adds each target's run in order. The sort is skipped if the indices ascend or
// the caller has kept a sort of them.

#include "kernels/device/walker.hpp"

#include "kernels/device/ordered_sum.hpp"
#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels::device {
namespace {

// Pairs each update's place in the table, counted from the table's lowest element, with the place
// of its value.
struct PairUpdates {
  Walker<3> walker;
  IndexReader indices;
  IndexRule rule;
  int64_t table_step;
  int64_t table_first;
  int64_t padding;
  int64_t* targets;
  int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    int64_t row = indices[place.offset[index_role]];
    targets[i] = rule.resolve(row) == Target::found
                     ? place.offset[table_role] + row * table_step - table_first
                     : padding;
    positions[i] = place.offset[dense_role];
  }
};

// Describes the updates in order of their targets. Update k goes to table element table_first +
// targets[k] * target_step, from value positions[k] * position_step. A target of `padding` or more
// is skipped.
struct SortedUpdates {
  IndexVector targets;
  const int64_t* positions;  // It is null when the updates were in order already.
  int64_t count;
  int64_t padding;
  int64_t table_first;
  int64_t target_step;
  int64_t position_step;
};

// There is a thread for each update and column, but only the one at the start of a run works.
template <class T>
struct SumRuns {
  // The operands are the values and the table. The axes are the updates, which are marked, and the
  // columns.
  Walker<2> walker;
  SortedUpdates updates;
  T* table;
  RealParts<T> values;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    int64_t k = place.coordinate;
    const int64_t target = updates.targets[k];
    if (target >= updates.padding || (k > 0 && updates.targets[k - 1] == target)) return;
    T& slot = table[updates.table_first + target * updates.target_step + place.offset[1]];
    T sum = slot;
    for (; k < updates.count && updates.targets[k] == target; ++k) {
      const int64_t position = updates.positions != nullptr ? updates.positions[k] : k;
      sum += values[position * updates.position_step + place.offset[0]];
    }
    slot = sum;
  }
};

SortedIndex sort_updates(const Executor& exec, const IndexedAccess& access,
                         const IndexedLayout& layout, const Loop& updates, Span span) {
  const SortedIndex pairs = allocate_pairs(exec, updates.size());
  launch_on_device(exec, "xp::scatter::pair", updates.size(),
                   PairUpdates{Walker<3>(updates),
                               {access.index.data(), access.index.dtype()},
                               access.rule,
                               layout.along.stride[table_role],
                               span.first,
                               span.size(),
                               data_of<int64_t>(pairs.targets),
                               data_of<int64_t>(pairs.positions)});
  return sort_pairs(exec, pairs, span.size());
}

}  // namespace

void ordered_sum(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout) {
  // Columns share their index, so only the other axes need sorting.
  Loop updates;
  Loop threads;
  threads.push({});
  for (int number = 0; number < layout.across.rank; ++number) {
    const Axis& axis = layout.across.axes[number];
    if (axis.stride[index_role] != 0) {
      updates.push(axis);
    } else {
      threads.push({axis.extent, {{axis.stride[dense_role], axis.stride[table_role]}}});
    }
  }
  const Offsets& step = layout.along.stride;
  updates.push({layout.along.extent, {{step[dense_role], step[index_role], 0}}});
  threads.axes[0].extent = updates.size();

  SortedIndex scratch;
  const SortedUpdates sorted = [&]() -> SortedUpdates {
    if (access.sorted != nullptr) {
      return {IndexVector(access.sorted->targets),
              data_of<int64_t>(access.sorted->positions),
              updates.size(),
              access.sorted->padding,
              0,
              step[table_role],
              step[dense_role]};
    }
    if (access.ascending) {
      return {IndexVector(restride(access.index, {updates.size()}, {step[index_role]})),
              nullptr,
              updates.size(),
              access.rule.extent,
              0,
              step[table_role],
              step[dense_role]};
    }
    const Span span = table_span(access, layout);
    scratch = sort_updates(exec, access, layout, updates, span);
    return {IndexVector(scratch.targets),
            data_of<int64_t>(scratch.positions),
            updates.size(),
            span.size(),
            span.first,
            1,
            1};
  }();

  visit_float(layout.table_dtype, [&]<class T>(T) {
    launch_on_device(exec, "xp::scatter::ordered_sum", threads.size(),
                     SumRuns<T>{Walker<2>(threads, 0), sorted, data_of<T>(access.table),
                                RealParts<T>(access.dense)});
  });
}

}  // namespace xp::detail::kernels::device

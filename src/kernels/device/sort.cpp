// This file implements argsort on a device, with a thread for each element. Short lines are ranked
// by counting, in one launch. Longer ones become pairs of an integer key and a position, which are
// merged line by line or sorted all together.

#include "kernels/device/walker.hpp"

#include "core/sort_key.hpp"
#include "kernels/device/pair_sorts.hpp"

namespace xp::detail::kernels::device {
namespace {

struct Lines {
  // The operands are x and order, in row-major order, and the last axis is marked.
  Walker<2> walker;
  KeyReader keys;
  // Every key is xored with this, which reverses their order for a descending sort.
  uint64_t flip;
  int64_t* order;
};

// Each element of a short line finds its place by counting those that come before it.
struct PlaceByRank {
  Lines lines;
  int64_t length;
  int64_t stride;
  int64_t order_stride;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = lines.walker(i);
    const uint64_t own = lines.keys[place.offset[0]] ^ lines.flip;
    int64_t rank = 0;
    for (int64_t k = 0; k < length; ++k) {
      const uint64_t other =
          lines.keys[place.offset[0] + (k - place.coordinate) * stride] ^ lines.flip;
      rank += other < own || (other == own && k < place.coordinate);
    }
    lines.order[place.offset[1] + (rank - place.coordinate) * order_stride] = place.coordinate;
  }
};

struct PairKeys {
  Lines lines;
  uint64_t* keys;
  int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    keys[i] = lines.keys[lines.walker(i).offset[0]] ^ lines.flip;
    positions[i] = i;
  }
};

// Replaces each key with the number of the line that its element came from.
struct NumberLines {
  Divider length;
  uint64_t* keys;
  const int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    keys[i] = length.divide(static_cast<uint64_t>(positions[i]));
  }
};

// The sorted positions count from the start of the whole array, and this makes them count from the
// start of their line.
struct WriteOrder {
  Lines lines;
  const int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = lines.walker(i);
    lines.order[place.offset[1]] = positions[i] - (i - place.coordinate);
  }
};

}  // namespace

void argsort(const Executor& exec, const Array& order, const Array& x, bool descending) {
  const int last = x.ndim() - 1;
  const int64_t length = x.shape()[last];
  const int64_t count = x.size();
  const Lines lines{Walker<2>(loop_over({&x, &order}, 0, x.ndim()), last),
                    {x.data(), x.dtype()},
                    descending ? all_key_bits(x.dtype()) : 0,
                    data_of<int64_t>(order)};
  if (length <= 256) {
    return launch_on_device(exec, "xp::sort::rank", count,
                            PlaceByRank{lines, length, x.strides()[last], order.strides()[last]});
  }
  SortedIndex pairs = allocate_pairs(exec, count);
  launch_on_device(
      exec, "xp::sort::keys", count,
      PairKeys{lines, data_of<uint64_t>(pairs.targets), data_of<int64_t>(pairs.positions)});
  // A vendor's sort takes no lines, so it sorts all of them by key and then, stably, by line. That
  // pays only where merging each line would take many launches.
  const bool merges_lines = count > length && length <= 16384;
  pairs = merges_lines ? merge_sort(exec, pairs, length)
                       : sort_pairs(exec, pairs, all_key_bits(x.dtype()));
  if (count > length && !merges_lines) {
    launch_on_device(
        exec, "xp::sort::lines", count,
        NumberLines{Divider(static_cast<uint64_t>(length)), data_of<uint64_t>(pairs.targets),
                    data_of<int64_t>(pairs.positions)});
    pairs = sort_pairs(exec, pairs, count / length - 1);
  }
  launch_on_device(exec, "xp::sort::write", count,
                   WriteOrder{lines, data_of<int64_t>(pairs.positions)});
}

}  // namespace xp::detail::kernels::device

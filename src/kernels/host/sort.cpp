// This file implements argsort on the host, by sorting pairs of an integer key and a position. Each
// task takes whole lines if they are short, or many and not too long. Otherwise all threads sort
// one line after another with sort_pairs.

#include <algorithm>
#include <utility>

#include "core/loop.hpp"
#include "core/sort_key.hpp"
#include "kernels/shared/index_tools.hpp"
#include "kernels/shared/tasks.hpp"

namespace xp::detail::kernels::host {
namespace {

using Pair = std::pair<uint64_t, int64_t>;

// Sorts stably: by insertion if there are few pairs, and else by a radix sort on each byte of the
// keys. Returns whichever of the two buffers holds the result.
const Pair* sort_on_one_thread(Pair* pairs, Pair* spare, int64_t count, int key_bytes) {
  if (count <= 8 * key_bytes) {
    for (int64_t next = 1; next < count; ++next) {
      const Pair moving = pairs[next];
      int64_t k = next;
      for (; k > 0 && pairs[k - 1].first > moving.first; --k) pairs[k] = pairs[k - 1];
      pairs[k] = moving;
    }
    return pairs;
  }
  int32_t starts[8][256] = {};
  for (int64_t k = 0; k < count; ++k) {
    for (int byte = 0; byte < key_bytes; ++byte) ++starts[byte][(pairs[k].first >> 8 * byte) & 255];
  }
  for (int byte = 0; byte < key_bytes; ++byte) {
    int32_t* const next = starts[byte];
    // A byte that is the same in every key needs no pass.
    if (next[(pairs[0].first >> 8 * byte) & 255] == count) continue;
    int32_t before = 0;
    for (int digit = 0; digit < 256; ++digit) before += std::exchange(next[digit], before);
    for (int64_t k = 0; k < count; ++k)
      spare[next[(pairs[k].first >> 8 * byte) & 255]++] = pairs[k];
    std::swap(pairs, spare);
  }
  return pairs;
}

}  // namespace

void argsort(const Executor& exec, const Array& order, const Array& x, bool descending) {
  const int last = x.ndim() - 1;
  const int64_t length = x.shape()[last];
  const int64_t stride = x.strides()[last];
  const int64_t order_stride = order.strides()[last];
  const int key_bytes = itemsize(x.dtype());
  // Flipping the keys reverses their order, while equal elements keep theirs.
  const uint64_t flip = descending ? all_key_bits(x.dtype()) : 0;
  const Loop lines = loop_over({&x, &order}, 0, last);
  const auto read_keys = [&](int64_t offset, Range range, const auto& store) {
    visit_real(x.dtype(), [&]<class T>(T) {
      const T* line = data_of<T>(x) + offset;
      for (int64_t k = range.begin; k < range.end; ++k)
        store(k, sort_key(read_element(line, k * stride)) ^ flip);
    });
  };

  constexpr int64_t longest_for_one_thread = 1 << 16;
  if (length <= longest_for_one_thread &&
      (lines.size() >= exec.threads() || length < 2 * default_grain)) {
    const int64_t tasks = std::min(task_count(exec, x.size(), default_grain / 8), lines.size());
    const Array scratch = exec.allocate({tasks, 2 * length, 2}, int64);
    return run_tasks(exec, "xp::sort::lines", tasks, [&](int64_t task) {
      Pair* const pairs = data_of<Pair>(scratch) + 2 * length * task;
      const Range share = share_of(lines.size(), tasks, task);
      for (int64_t line = share.begin; line < share.end; ++line) {
        const Offsets at = lines.offsets(line);
        read_keys(at[0], {0, length}, [&](int64_t k, uint64_t key) { pairs[k] = {key, k}; });
        const Pair* sorted = sort_on_one_thread(pairs, pairs + length, length, key_bytes);
        int64_t* const positions = data_of<int64_t>(order) + at[1];
        for (int64_t k = 0; k < length; ++k) positions[k * order_stride] = sorted[k].second;
      }
    });
  }

  for (int64_t line = 0; line < lines.size(); ++line) {
    const Offsets at = lines.offsets(line);
    const SortedIndex pairs = allocate_pairs(exec, length);
    auto* const keys = data_of<uint64_t>(pairs.targets);
    auto* const positions = data_of<int64_t>(pairs.positions);
    run_ranges(exec, "xp::sort::keys", length, task_count(exec, length), [&](Range range) {
      read_keys(at[0], range, [=](int64_t k, uint64_t key) {
        keys[k] = key;
        positions[k] = k;
      });
    });
    host::copy(exec, restride(order, {length}, {order_stride}, at[1]),
               sort_pairs(exec, pairs, all_key_bits(x.dtype())).positions);
  }
}

}  // namespace xp::detail::kernels::host

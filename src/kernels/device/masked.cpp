// This file assigns through a boolean mask on a device, with a thread for each pack of the
// destination. When each true entry gets a row of its own, the mask is first pressed into words of
// 32 entries, so that the scan which numbers them is short.

#include "kernels/device/packs.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

constexpr int word_bits = 32;

// The entries are in row-major order.
struct PressMask {
  Walker<1> walker;
  const std::uint8_t* mask;
  int64_t entries;
  uint32_t* words;

  KOKKOS_FUNCTION void operator()(int64_t word) const {
    uint32_t bits = 0;
    for (int bit = 0; bit < word_bits; ++bit) {
      const int64_t entry = word * word_bits + bit;
      if (entry < entries && mask[walker(entry).offset[0]] != 0) bits |= uint32_t{1} << bit;
    }
    words[word] = bits;
  }
};

// Counts the true entries before each word.
struct NumberWords {
  using value_type = int64_t;
  const uint32_t* words;
  int64_t* starts;

  KOKKOS_FUNCTION void operator()(int64_t word, int64_t& before, bool is_final) const {
    if (is_final) starts[word] = before;
    before += Kokkos::Experimental::popcount_builtin(words[word]);
  }
};

// Gives an entry's row of the values, or -1 if it is false. Without `starts`, that row is 0.
struct RowFinder {
  const void* mask_or_words;
  const int64_t* starts = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION int64_t operator[](int64_t entry) const {
    if (starts == nullptr)
      return static_cast<const std::uint8_t*>(mask_or_words)[entry] != 0 ? 0 : -1;
    const auto word = static_cast<uint64_t>(entry) / word_bits;
    const uint32_t bits = static_cast<const uint32_t*>(mask_or_words)[word];
    const uint32_t own = uint32_t{1} << (entry & (word_bits - 1));
    const int64_t row = starts[word] + Kokkos::Experimental::popcount_builtin(bits & (own - 1));
    return (bits & own) != 0 ? row : -1;
  }
};

template <class T>
struct Assign {
  PackWalker<3> walker;
  T* x;
  RowFinder finder;
  Elements<T> values;
  int64_t row_step;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto place = walker(thread);
    const int count = place.offsets[0].count;
    const Pack<int64_t> rows = read_each<int64_t>(finder, place.offsets[1]);
    Pack<T> chosen{};
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) {
      if (k < count && rows[k] >= 0) chosen[k] = values[rows[k] * row_step + place.offsets[2][k]];
    }
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) {
      if (k < count && rows[k] >= 0) x[place.offsets[0][k]] = chosen[k];
    }
  }
};

// The offsets of `entries` are those that the finder takes.
void assign(const Executor& exec, const Array& x, const Array& entries, RowFinder finder,
            const Array& first_row, int64_t row_step) {
  const Array spread_entries = spread_leading(entries, x.shape());
  Strides strides;
  for (int axis = 0; axis < x.ndim(); ++axis)
    strides.push_back(axis < entries.ndim() ? 0 : first_row.strides()[axis - entries.ndim()]);
  const Array spread_row = restride(first_row, x.shape(), strides);
  const PackedLoop loop(plan_loop({&x, &spread_entries, &spread_row}));
  visit_size(x.dtype(), [&]<class T>(T) {
    launch_on_device(
        exec, "xp::assign_masked", loop.threads(),
        Assign<T>{PackWalker<3>(loop), data_of<T>(x), finder, Elements<T>(first_row), row_step});
  });
}

}  // namespace

void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row) {
  assign(exec, x, mask, {mask.data()}, row, 0);
}

int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows) {
  Loop entries = loop_over({&mask}, 0, mask.ndim());
  entries.merge();
  const Array words = exec.allocate({ceil_div(mask.size(), word_bits)}, int32);
  const Array starts = exec.allocate(words.shape(), int64);
  launch_on_device(exec, "xp::press_mask", words.size(),
                   PressMask{Walker<1>(entries), data_of<std::uint8_t>(mask), mask.size(),
                             data_of<uint32_t>(words)});
  int64_t count = 0;
  scan_on_device(exec, "xp::count_mask", words.size(),
                 NumberWords{data_of<uint32_t>(words), data_of<int64_t>(starts)}, count);
  if (count == rows.shape()[0] && rows.size() > 0) {
    assign(exec, x, restride(mask, mask.shape(), dense_strides(mask.shape())),
           {words.data(), data_of<int64_t>(starts)}, first_slice(rows), rows.strides()[0]);
  }
  return count;
}

}  // namespace xp::detail::kernels::device

// This file assigns through a boolean mask on a device, with a thread for each element of the
// destination. When each true entry gets a row of its own, a scan numbers those entries first.

#include "kernels/device/walker.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

// Gives each true entry its row of the values, in row-major order, and the others -1.
struct NumberEntries {
  using value_type = int64_t;
  Walker<1> walker;
  const std::uint8_t* mask;
  int64_t* numbers;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& before, bool is_final) const {
    const bool selected = mask[walker(i).offset[0]] != 0;
    if (is_final) numbers[i] = selected ? before : -1;
    if (selected) ++before;
  }
};

template <class T>
struct Assign {
  Walker<3> walker;
  T* x;
  const void* selector;  // It points to the row numbers if `numbered`, and else to the mask.
  Elements<T> values;
  int64_t row_step;
  bool numbered;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const int64_t row =
        numbered ? static_cast<const int64_t*>(selector)[place.offset[1]]
                 : (static_cast<const std::uint8_t*>(selector)[place.offset[1]] != 0 ? 0 : -1);
    if (row >= 0) x[place.offset[0]] = values[row * row_step + place.offset[2]];
  }
};

void assign(const Executor& exec, const Array& x, const Array& selector, const Array& first_row,
            int64_t row_step) {
  const Array spread_selector = spread_leading(selector, x.shape());
  Strides strides;
  for (int axis = 0; axis < x.ndim(); ++axis)
    strides.push_back(axis < selector.ndim() ? 0 : first_row.strides()[axis - selector.ndim()]);
  const Array spread_row = restride(first_row, x.shape(), strides);
  const Walker<3> walker(plan_loop({&x, &spread_selector, &spread_row}));
  visit_size(x.dtype(), [&]<class T>(T) {
    launch_on_device(exec, "xp::assign_masked", x.size(),
                     Assign<T>{walker, data_of<T>(x), selector.data(), Elements<T>(first_row),
                               row_step, selector.dtype() == int64});
  });
}

}  // namespace

void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row) {
  assign(exec, x, mask, row, 0);
}

int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows) {
  Loop entries = loop_over({&mask}, 0, mask.ndim());
  entries.merge();
  const Array numbers = exec.allocate(mask.shape(), int64);
  int64_t count = 0;
  scan_on_device(
      exec, "xp::count_mask", mask.size(),
      NumberEntries{Walker<1>(entries), data_of<std::uint8_t>(mask), data_of<int64_t>(numbers)},
      count);
  if (count == rows.shape()[0] && rows.size() > 0)
    assign(exec, x, numbers, first_slice(rows), rows.strides()[0]);
  return count;
}

}  // namespace xp::detail::kernels::device

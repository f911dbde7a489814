// A warp or less for each row and head, with its lanes across the width, so that every read of a
// dense row coalesces. No atomics: the sums have the same bits on every run.

#include "kernels/device/walker.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

using RowPolicy = Kokkos::TeamPolicy<DeviceExec>;

template <class T>
struct HeadRows {
  explicit HeadRows(const Array& array)
      : data(data_of<T>(array)), head_stride(array.strides()[0]), stride(array.strides()[1]) {}
  KOKKOS_FORCEINLINE_FUNCTION T* operator()(int64_t head, int64_t row) const {
    return data + head * head_stride + row * stride;
  }

  T* data;
  int64_t head_stride;
  int64_t stride;
};

template <class T, bool Samples>
struct MultiplyRows {
  Walker<2> walker;  // gives (row, head)
  const int64_t* offsets;
  const int32_t* columns;
  const int64_t* order;
  HeadRows<T> values;
  HeadRows<T> of_rows;
  HeadRows<T> of_columns;
  int64_t width;
  int64_t items;
  int64_t items_per_team;

  KOKKOS_FUNCTION void operator()(const RowPolicy::member_type& team) const {
    const int64_t first = team.league_rank() * items_per_team;
    const int64_t last = Kokkos::min(first + items_per_team, items);
    const auto across = Kokkos::ThreadVectorRange(team, width);
    for (int64_t item = first + team.team_rank(); item < last; item += team.team_size()) {
      const auto place = walker(item);
      const int64_t head = place.offset[1];
      const int64_t begin = offsets[place.offset[0]];
      const int64_t end = offsets[place.offset[0] + 1];
      T* own = of_rows(head, place.offset[0]);
      if constexpr (Samples) {
        for (int64_t k = begin; k < end; ++k) {
          const T* other = of_columns(head, columns[k]);
          T dot = 0;
          Kokkos::parallel_reduce(
              across, [&](int64_t i, T& part) { part += own[i] * other[i]; }, dot);
          Kokkos::single(Kokkos::PerThread(team), [&] { *values(head, k) = dot; });
        }
      } else {
        Kokkos::parallel_for(across, [&](int64_t i) {
          T total = 0;
          for (int64_t k = begin; k < end; ++k)
            total +=
                *values(head, order != nullptr ? order[k] : k) * of_columns(head, columns[k])[i];
          own[i] = total;
        });
      }
    }
  }
};

template <bool Samples>
void multiply_rows(const Executor& exec, const char* label, const SparseProduct& p) {
  const int64_t width = p.of_rows.shape()[2];
  int lanes = 1;
  while (2 * lanes <= std::min(RowPolicy::vector_length_max(), 32) && lanes < width) lanes *= 2;
  Loop loop;
  loop.push({p.offsets.size() - 1, {{1, 0}}});
  loop.push({p.values.shape()[0], {{0, 1}}});
  const int64_t per_team = std::max<int64_t>(256 / lanes, ceil_div(loop.size(), highest<int32_t>));
  const auto teams = static_cast<int>(ceil_div(loop.size(), per_team));
  const DeviceExec instance = device_instance(exec);
  visit_float(p.values.dtype(), [&]<class T>(T) {
    const MultiplyRows<T, Samples> functor{
        Walker<2>(loop),
        data_of<const int64_t>(p.offsets),
        data_of<const int32_t>(p.columns),
        p.order != nullptr ? data_of<const int64_t>(*p.order) : nullptr,
        HeadRows<T>(p.values),
        HeadRows<T>(p.of_rows),
        HeadRows<T>(p.of_columns),
        width,
        loop.size(),
        per_team};
    const int most =
        RowPolicy(instance, teams, 1, lanes).team_size_max(functor, Kokkos::ParallelForTag());
    Kokkos::parallel_for(label, RowPolicy(instance, teams, std::min(256 / lanes, most), lanes),
                         functor);
  });
}

}  // namespace

void sddmm(const Executor& exec, const SparseProduct& product) {
  multiply_rows<true>(exec, "xp::sddmm", product);
}

void spmm(const Executor& exec, const SparseProduct& product) {
  multiply_rows<false>(exec, "xp::spmm", product);
}

}  // namespace xp::detail::kernels::device

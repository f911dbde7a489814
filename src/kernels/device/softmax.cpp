// A warp or less for each row: as many lanes as the mean row can use. Data held as (nnz, heads)
// gets one thread for each row and head instead, so that neighbouring threads read neighbours.

#include "kernels/device/walker.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

using Policy = Kokkos::TeamPolicy<DeviceExec>;
using Team = Policy::member_type;

template <class T>
struct Batched {
  explicit Batched(const Array& array)
      : data(data_of<T>(array)), batch_stride(array.strides()[0]), stride(array.strides()[1]) {}
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int64_t batch, int64_t entry) const {
    return data[batch * batch_stride + entry * stride];
  }

  T* data;
  int64_t batch_stride;
  int64_t stride;
};

template <class T, bool Backward>
struct Softmax {
  Walker<2> walker;  // gives (place in the row order, batch)
  IndexVector offsets;
  IndexVector order;
  Batched<T> input;
  Batched<T> dy;
  Batched<T> result;
  int64_t items;
  int items_per_team;
  bool ordered;
  bool masked_rows_to_zero;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int64_t first = int64_t{team.league_rank()} * items_per_team;
    const int64_t last = Kokkos::min(first + items_per_team, items);
    for (int64_t item = first + team.team_rank(); item < last; item += team.team_size()) {
      const auto place = walker(item);
      const int64_t row = ordered ? order[place.offset[0]] : place.offset[0];
      const auto entries = Kokkos::ThreadVectorRange(team, offsets[row], offsets[row + 1]);
      if constexpr (Backward) {
        backward(entries, place.offset[1]);
      } else {
        forward(entries, place.offset[1]);
      }
    }
  }

  // The reducer skips a NaN, but it reaches the sum, and so the whole row, all the same.
  template <class Entries>
  KOKKOS_FUNCTION void forward(const Entries& entries, int64_t batch) const {
    T largest;
    Kokkos::parallel_reduce(
        entries,
        [&](int64_t k, T& most) {
          if (input(batch, k) > most) most = input(batch, k);
        },
        Kokkos::Max<T>(largest));
    const T shift = largest == lowest<T> ? 0 : largest;
    double sum = 0;
    Kokkos::parallel_reduce(
        entries, [&](int64_t k, double& part) { part += Kokkos::exp(input(batch, k) - shift); },
        sum);
    const T scale = masked_rows_to_zero && sum == 0 ? T{0} : static_cast<T>(1 / sum);
    // A second exp is cheaper than a second write.
    Kokkos::parallel_for(entries, [&](int64_t k) {
      result(batch, k) = Kokkos::exp(input(batch, k) - shift) * scale;
    });
  }

  template <class Entries>
  KOKKOS_FUNCTION void backward(const Entries& entries, int64_t batch) const {
    double sum = 0;
    Kokkos::parallel_reduce(
        entries, [&](int64_t k, double& part) { part += input(batch, k) * dy(batch, k); }, sum);
    const auto dot = static_cast<T>(sum);
    Kokkos::parallel_for(
        entries, [&](int64_t k) { result(batch, k) = input(batch, k) * (dy(batch, k) - dot); });
  }
};

template <class T, bool Backward>
void launch_softmax(const Executor& exec, const SoftmaxProblem& problem) {
  const Axis rows{problem.offsets.size() - 1, {{1, 0}}};
  const Axis batches{problem.result.shape()[0], {{0, 1}}};
  const bool interleaved = batches.extent >= 4 && order_of(problem.logits) == Order::column_major;
  Loop loop;
  loop.push(interleaved ? rows : batches);
  loop.push(interleaved ? batches : rows);

  const int64_t mean_length = problem.result.shape()[1] / rows.extent;
  const int most_lanes = std::min(Policy::vector_length_max(), 32);
  int lanes = 1;
  while (!interleaved && 2 * lanes <= most_lanes && 2 * lanes <= mean_length) lanes *= 2;

  const int64_t items_per_team =
      std::max<int64_t>(256 / lanes, ceil_div(loop.size(), highest<int32_t>));
  const Softmax<T, Backward> functor{
      Walker<2>(loop),
      IndexVector(problem.offsets),
      IndexVector(problem.row_order != nullptr ? *problem.row_order : problem.offsets),
      Batched<T>(problem.logits),
      Batched<T>(problem.dy != nullptr ? *problem.dy : problem.logits),
      Batched<T>(problem.result),
      loop.size(),
      static_cast<int>(items_per_team),
      problem.row_order != nullptr,
      problem.masked_rows_to_zero};
  const auto teams = static_cast<int>(ceil_div(loop.size(), items_per_team));
  const DeviceExec instance = device_instance(exec);
  const int most_threads =
      Policy(instance, teams, 1, lanes).team_size_max(functor, Kokkos::ParallelForTag());
  Kokkos::parallel_for(Backward ? "xp::softmax_backward" : "xp::softmax",
                       Policy(instance, teams, std::min(256 / lanes, most_threads), lanes),
                       functor);
}

}  // namespace

void softmax(const Executor& exec, const SoftmaxProblem& problem) {
  visit_float(problem.result.dtype(), [&]<class T>(T) {
    return problem.dy != nullptr ? launch_softmax<T, true>(exec, problem)
                                 : launch_softmax<T, false>(exec, problem);
  });
}

}  // namespace xp::detail::kernels::device

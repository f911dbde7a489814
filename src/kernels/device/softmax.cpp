// A warp or less for each row: as many lanes as the mean row can use. Data held as (nnz, heads)
// gets one thread for each row and head instead, so that neighbouring threads read neighbours.
// Rows far too long for their lanes are left to a second launch, with a whole warp each.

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
  explicit Batched(const Array* array) : Batched(array != nullptr ? *array : Array()) {}
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int64_t batch, int64_t entry) const {
    return data[batch * batch_stride + entry * stride];
  }

  T* data;
  int64_t batch_stride;
  int64_t stride;
};

struct EndsAfter {
  IndexVector offsets;
  int64_t entry;
  KOKKOS_FUNCTION bool operator()(int64_t row) const { return offsets[row + 1] > entry; }
};

template <class T, bool Backward>
struct Softmax {
  Walker<2> walker;  // gives (place in the row order, batch)
  IndexVector offsets;
  IndexVector order;
  Batched<T> input;
  Batched<T> dy;
  Batched<T> result;
  // These may be null.
  Batched<T> weights;
  Batched<T> denominator;
  Batched<T> log_totals;
  int64_t items;
  int items_per_team;
  bool ordered;
  bool masked_rows_to_zero;
  int64_t rows;
  int64_t long_row;
  // Each long row holds an entry whose number is a multiple of `long_row`, so the second launch
  // has an item for each such multiple, and not for each row.
  bool takes_long_rows;

  KOKKOS_FUNCTION int64_t row_at(int64_t place) const {
    if (!takes_long_rows) return ordered ? order[place] : place;
    return first_where(0, rows - 1, EndsAfter{offsets, place * long_row});
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int64_t first = int64_t{team.league_rank()} * items_per_team;
    const int64_t last = Kokkos::min(first + items_per_team, items);
    for (int64_t item = first + team.team_rank(); item < last; item += team.team_size()) {
      const auto place = walker(item);
      const int64_t row = row_at(place.offset[0]);
      const int64_t begin = offsets[row];
      const int64_t end = offsets[row + 1];
      if ((end - begin > long_row) != takes_long_rows) continue;
      if (takes_long_rows && (place.offset[0] - 1) * long_row >= begin) continue;
      const auto entries = Kokkos::ThreadVectorRange(team, begin, end);
      if constexpr (Backward) {
        backward(entries, place.offset[1]);
      } else {
        forward(entries, place.offset[1], row);
      }
    }
  }

  KOKKOS_FUNCTION T weight(int64_t batch, int64_t k) const {
    return weights.data != nullptr ? weights(batch, k) : T{1};
  }
  KOKKOS_FUNCTION T logit(int64_t batch, int64_t k) const {
    return input(batch, k) + (weight(batch, k) == 0 ? lowest<T> : 0);
  }

  // The reducer skips a NaN, but it reaches the sum, and so the whole row, all the same.
  template <class Entries>
  KOKKOS_FUNCTION void forward(const Entries& entries, int64_t batch, int64_t row) const {
    T largest;
    Kokkos::parallel_reduce(
        entries,
        [&](int64_t k, T& most) {
          if (logit(batch, k) > most) most = logit(batch, k);
        },
        Kokkos::Max<T>(largest));
    const double extra = denominator.data != nullptr ? denominator(batch, row) : 0;
    const double log_extra = extra == 0 ? lowest<double> : Kokkos::log(Kokkos::abs(extra));
    if (log_extra > largest) largest = static_cast<T>(log_extra);
    const T shift = largest == lowest<T> ? 0 : largest;
    double sum = 0;
    Kokkos::parallel_reduce(
        entries,
        [&](int64_t k, double& part) {
          part += weight(batch, k) * Kokkos::exp(logit(batch, k) - shift);
        },
        sum);
    if (extra != 0) sum += Kokkos::copysign(Kokkos::exp(log_extra - shift), extra);
    // Every lane stores the same value.
    if (log_totals.data != nullptr && sum != 0)
      log_totals(batch, row) = static_cast<T>(shift + Kokkos::log(sum));
    const T scale = masked_rows_to_zero && sum == 0 ? T{0} : static_cast<T>(1 / sum);
    // A second exp is cheaper than a second write.
    Kokkos::parallel_for(entries, [&](int64_t k) {
      result(batch, k) = weight(batch, k) * Kokkos::exp(logit(batch, k) - shift) * scale;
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

struct Launch {
  Loop loop;
  int lanes;
  int64_t long_row;
  bool takes_long_rows;
};

template <class T, bool Backward>
void launch_softmax(const Executor& exec, const SoftmaxProblem& problem, const Launch& launch) {
  const auto& [loop, lanes, long_row, takes_long_rows] = launch;
  const int64_t items_per_team =
      std::max<int64_t>(256 / lanes, ceil_div(loop.size(), highest<int32_t>));
  const Softmax<T, Backward> functor{
      Walker<2>(loop),
      IndexVector(problem.offsets),
      IndexVector(problem.row_order != nullptr ? *problem.row_order : problem.offsets),
      Batched<T>(problem.logits),
      Batched<T>(problem.dy != nullptr ? *problem.dy : problem.logits),
      Batched<T>(problem.result),
      Batched<T>(problem.weights),
      Batched<T>(problem.denominator),
      Batched<T>(problem.log_totals),
      loop.size(),
      static_cast<int>(items_per_team),
      problem.row_order != nullptr,
      problem.masked_rows_to_zero,
      problem.offsets.size() - 1,
      long_row,
      takes_long_rows};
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
  const int64_t entries = problem.result.shape()[1];
  const Axis rows{problem.offsets.size() - 1, {{1, 0}}};
  const Axis batches{problem.result.shape()[0], {{0, 1}}};
  const bool interleaved = batches.extent >= 4 && order_of(problem.logits) == Order::column_major;
  const int64_t mean_length = entries / rows.extent;
  const int most_lanes = std::min(Policy::vector_length_max(), 32);
  int lanes = 1;
  while (!interleaved && 2 * lanes <= most_lanes && 2 * lanes <= mean_length) lanes *= 2;
  const int64_t long_row = lanes == 32 ? entries : std::max<int64_t>(256, 8 * mean_length);

  const auto run = [&](const Axis& outer, const Axis& inner, int width, bool takes_long_rows) {
    Launch launch{{}, width, long_row, takes_long_rows};
    launch.loop.push(outer);
    launch.loop.push(inner);
    visit_float(problem.result.dtype(), [&]<class T>(T) {
      return problem.dy != nullptr ? launch_softmax<T, true>(exec, problem, launch)
                                   : launch_softmax<T, false>(exec, problem, launch);
    });
  };
  run(interleaved ? rows : batches, interleaved ? batches : rows, lanes, false);
  if (entries > long_row) run({ceil_div(entries, long_row), {{1, 0}}}, batches, most_lanes, true);
}

}  // namespace xp::detail::kernels::device

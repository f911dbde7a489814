// This file computes the sparse softmax and its gradient on a device. Each row gets a warp or less:
// fewer lanes if the rows are short or many. Data held as (nnz, heads) gets one thread for each row
// and head instead, so that neighbouring threads read neighbours. Rows far too long for their lanes
// are left to a second launch, with a whole warp each.

#include "kernels/device/teams.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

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

// Reads an operand that may be a number. An absent operand reads as the neutral number.
template <class T>
struct Term {
  Term(const Array* array, T neutral)
      : elements(array != nullptr ? Elements<T>(*array) : Elements<T>(neutral)),
        batch_stride(array != nullptr ? array->strides()[0] : 0),
        stride(array != nullptr ? array->strides()[1] : 0) {}
  KOKKOS_FORCEINLINE_FUNCTION T operator()(int64_t batch, int64_t entry) const {
    return elements[batch * batch_stride + entry * stride];
  }

  Elements<T> elements;
  int64_t batch_stride;
  int64_t stride;
};

struct RowOfBatch {
  int64_t batch;
  int64_t row;
  int64_t begin;
  int64_t end;
};

template <class T>
struct Forward {
  explicit Forward(const SoftmaxProblem& problem)
      : input(problem.logits),
        result(problem.result),
        weights(problem.weights, 1),
        denominator(problem.denominator, 0),
        log_totals(problem.log_totals != nullptr ? *problem.log_totals : Array()),
        masked_rows_to_zero(problem.masked_rows_to_zero) {}

  // The reducer skips a NaN, but it reaches the sum, and so the whole row, all the same.
  KOKKOS_FUNCTION void operator()(Lanes& lanes, const RowOfBatch& at) const {
    const auto logit = [&](int64_t k) {
      return input(at.batch, k) + (weights(at.batch, k) == 0 ? lowest<T> : 0);
    };
    T largest;
    lanes.reduce(
        at.begin, at.end,
        [&](int64_t k, T& most) {
          if (logit(k) > most) most = logit(k);
        },
        Kokkos::Max<T>(largest));
    // The denominator acts as one more term, whose logit is the logarithm of its size.
    const double extra = denominator(at.batch, at.row);
    const double log_extra = extra == 0 ? lowest<double> : Kokkos::log(Kokkos::abs(extra));
    if (log_extra > largest) largest = static_cast<T>(log_extra);
    const T shift = largest == lowest<T> ? 0 : largest;
    const auto term = [&](int64_t k) {
      return weights(at.batch, k) * Kokkos::exp(logit(k) - shift);
    };
    auto sum = lanes.sum<double>(at.begin, at.end, term);
    if (extra != 0) sum += Kokkos::copysign(Kokkos::exp(log_extra - shift), extra);
    lanes.once([&] {
      if (log_totals.data != nullptr && sum != 0)
        log_totals(at.batch, at.row) = static_cast<T>(shift + Kokkos::log(sum));
    });
    const T scale = masked_rows_to_zero && sum == 0 ? T{0} : static_cast<T>(1 / sum);
    // A second exp is cheaper than a second write.
    lanes.for_each(at.begin, at.end, [&](int64_t k) { result(at.batch, k) = term(k) * scale; });
  }

  Batched<T> input;
  Batched<T> result;
  Term<T> weights;
  Term<T> denominator;
  Batched<T> log_totals;  // It may be null.
  bool masked_rows_to_zero;
};

template <class T>
struct Backward {
  explicit Backward(const SoftmaxProblem& problem)
      : y(problem.logits), dy(*problem.dy), result(problem.result) {}

  KOKKOS_FUNCTION void operator()(Lanes& lanes, const RowOfBatch& at) const {
    const auto dot = static_cast<T>(lanes.sum<double>(
        at.begin, at.end, [&](int64_t k) { return y(at.batch, k) * dy(at.batch, k); }));
    lanes.for_each(at.begin, at.end, [&](int64_t k) {
      result(at.batch, k) = y(at.batch, k) * (dy(at.batch, k) - dot);
    });
  }

  Batched<T> y;
  Batched<T> dy;
  Batched<T> result;
};

struct EndsAfter {
  IndexVector offsets;
  int64_t entry;
  KOKKOS_FUNCTION bool operator()(int64_t row) const { return offsets[row + 1] > entry; }
};

// A Sweep says which rows one launch takes, and in what order. A row is long if it has more than
// `long_row` entries.
struct Sweep {
  int64_t rows;
  int64_t long_row;
  int64_t inner_count;
  Divider inner;
  bool batches_are_inner;
  // Each long row holds an entry whose number is a multiple of `long_row`, so their launch has a
  // place for each such multiple, and not for each row.
  bool takes_long_rows;
};

template <class Pass>
struct EachRow {
  Pass pass;
  IndexVector offsets;
  IndexVector order;  // It may be null.
  Sweep sweep;

  KOKKOS_FUNCTION int64_t row_at(int64_t place) const {
    if (sweep.takes_long_rows)
      return first_where(0, sweep.rows - 1, EndsAfter{offsets, place * sweep.long_row});
    return order.reader.data != nullptr ? order[place] : place;
  }

  KOKKOS_FUNCTION void operator()(Lanes& lanes, int64_t item) const {
    const auto outer = static_cast<int64_t>(sweep.inner.divide(static_cast<uint64_t>(item)));
    const int64_t inner = item - outer * sweep.inner_count;
    const int64_t place = sweep.batches_are_inner ? outer : inner;
    const int64_t row = row_at(place);
    const RowOfBatch at{sweep.batches_are_inner ? inner : outer, row, offsets[row],
                        offsets[row + 1]};
    // A row that belongs to the other launch, or to an earlier place, is still passed through with
    // empty ranges, because all of a team's threads must reach the same collectives.
    const bool is_long = at.end - at.begin > sweep.long_row;
    const bool had_earlier_place = is_long && (place - 1) * sweep.long_row >= at.begin;
    if (is_long != sweep.takes_long_rows || had_earlier_place) lanes.rest();
    pass(lanes, at);
  }
};

}  // namespace

void softmax(const Executor& exec, const SoftmaxProblem& problem) {
  const int64_t batches = problem.result.shape()[0];
  const int64_t entries = problem.result.shape()[1];
  const int64_t rows = problem.offsets.size() - 1;
  const bool interleaved = batches >= 4 && order_of(problem.logits) == Order::column_major;
  const int64_t mean_length = entries / rows;
  // Where there is work to fill a GPU, fewer lanes let more rows share a warp's reductions.
  const int64_t entries_per_lane = problem.result.size() >= int64_t{1} << 20 ? 10 : 2;
  const int lanes = interleaved ? 1 : lanes_for(mean_length / entries_per_lane + 1);
  // If every row has a whole warp already, none counts as long.
  const int64_t long_row = lanes == 32 ? entries : std::max<int64_t>(256, 8 * mean_length);

  const auto run = [&](int64_t places, int width, bool batches_are_inner, bool takes_long_rows) {
    const int64_t inner = batches_are_inner ? batches : places;
    const Sweep sweep{
        rows,           long_row, inner, Divider(static_cast<uint64_t>(inner)), batches_are_inner,
        takes_long_rows};
    const auto launch_pass = [&]<class Pass>(const char* label, const Pass& pass) {
      launch_lanes(
          exec, label, places * batches, width,
          EachRow<Pass>{pass, IndexVector(problem.offsets), IndexVector(problem.row_order), sweep});
    };
    visit_float(problem.result.dtype(), [&]<class T>(T) {
      return problem.dy != nullptr ? launch_pass("xp::softmax_backward", Backward<T>(problem))
                                   : launch_pass("xp::softmax", Forward<T>(problem));
    });
  };
  run(rows, lanes, interleaved, false);
  if (entries > long_row) run(ceil_div(entries, long_row), lanes_for(entries), true, true);
}

}  // namespace xp::detail::kernels::device

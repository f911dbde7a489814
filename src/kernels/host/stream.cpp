// This file divides a streamed region among the host's threads. Each takes one range of the axis,
// and has rows of its own. What they combine is merged in the order of the tasks, so the result has
// the same bits whenever there are as many threads.

#include "kernels/stream.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"
#include "simd/stream_loop.hpp"

namespace xp::detail::kernels::host {
namespace {

// Fewer threads run if their own copies of a scatter's rows would take more than this in all.
constexpr int64_t most_own_bytes = int64_t{1} << 30;
// Where a row of all the tasks' copies takes no more than this, copying the whole table costs less
// than reading the indices once more to see which rows are needed.
constexpr int64_t narrow_row_bytes = 96;
constexpr int64_t updates_for_a_padded_row = 4;
constexpr int64_t line_bytes = 64;
constexpr int64_t page_bytes = 4096;

class StreamRun {
 public:
  StreamRun(const Executor& exec, const StreamJob& job)
      : exec_(exec), job_(job), places_each_(std::ssize(job.operands)) {
    const int64_t granules = ceil_div(job.length, job.code.granule);
    const int64_t worth = task_count(exec, job.length, ceil_div(8 * default_grain, job.code.cost));
    tasks_ = std::min(worth, granules);
    while (divide() > most_own_bytes) tasks_ = ceil_div(tasks_, 2);
    lay_out_scratch();
  }

  bool run() {
    std::atomic<bool> is_valid = true;
    run_tasks(exec_, "xp::stream", tasks_, [&](int64_t task) {
      char* const rows = scratch_of(task);
      std::memset(rows, 0, static_cast<std::size_t>(job_.code.bytes_to_clear));
      for (int64_t k = task * places_each_; k < (task + 1) * places_each_; ++k) clear_own(k);
      const Range range = range_of(task);
      if (!simd::run_stream(
              {&job_.code, places_.data() + task * places_each_, rows, range.begin, range.end}))
        is_valid = false;
    });
    for (int64_t k = 0; k < std::ssize(places_) && is_valid; ++k) merge(k);
    return is_valid;
  }

 private:
  const StreamOperand& operand_of(int64_t place) const {
    return job_.operands[place % places_each_];
  }

  // A task clears its own copies, which leaves them in its cache.
  void clear_own(int64_t place) const {
    const StreamOperand& operand = operand_of(place);
    if (operand.role < StreamRole::scatter) return;
    const Array& own = own_[place];
    const ElementBytes start = identity_element(operand.combine, own.dtype());
    visit_float(own.dtype(), [&]<class T>(T value) {
      std::memcpy(&value, start.bytes, sizeof value);
      std::fill_n(data_of<T>(own), own.size(), value);
    });
  }

  Range range_of(int64_t task) const {
    const int64_t granule = job_.code.granule;
    const Range granules = share_of(ceil_div(job_.length, granule), tasks_, task);
    return {granules.begin * granule, std::min(granules.end * granule, job_.length)};
  }

  // Returns the rows of a scatter that a task may reach. Sorted indices share one row at most with
  // the task before, and indices that follow the atoms through space share few.
  Range rows_reached(const StreamOperand& scatter, int64_t task) const {
    const int64_t extent = scatter.array.shape()[0];
    const bool is_narrow =
        tasks_ * scatter.array.shape()[1] * itemsize(scatter.array.dtype()) <= narrow_row_bytes;
    if (is_narrow || !scatter.indices || !is_dense(*scatter.indices)) return {0, extent};
    const Array part = narrow(*scatter.indices, 0, range_of(task).begin, range_of(task).size());
    const IndexSummary summary = simd::summarize(part.dtype(), bytes_of(part), part.size());
    if (summary.lowest < 0 || summary.highest >= extent) return {0, extent};
    return {summary.lowest, summary.highest + 1};
  }

  // Forces go to scattered rows of three numbers. If there are many updates for each row, padded
  // copies repay their merging.
  bool pads_rows(const StreamOperand& scatter) const {
    const Shape& shape = scatter.array.shape();
    if (scatter.combine != Combine::sum || shape[1] != 3 ||
        job_.length / updates_for_a_padded_row < tasks_ * shape[0])
      return false;
    if (!scatter.indices || !is_dense(*scatter.indices)) return true;
    const int64_t sample = std::min<int64_t>(scatter.indices->size(), most_stream_lanes);
    return !simd::summarize(scatter.indices->dtype(), bytes_of(*scatter.indices), sample).ascends();
  }

  // Sets up each task's places, and returns the bytes that their own rows will take.
  int64_t divide() {
    places_.assign(static_cast<std::size_t>(tasks_ * places_each_), {});
    for (int64_t k = 0; k < std::ssize(places_); ++k) {
      const StreamOperand& operand = operand_of(k);
      places_[k].rule = operand.rule;
      if (operand.role == StreamRole::check) continue;
      places_[k].data = bytes_of(operand.array);
      places_[k].step = operand.array.strides()[0];
      places_[k].stride = operand.array.strides()[1];
      if (operand.role != StreamRole::scatter || !pads_rows(operand)) continue;
      places_[k].has_spare_column = true;
      places_[k].own_end = operand.array.shape()[0];
      places_[k].step = 4;
    }
    const auto is_scatter = [](const StreamOperand& each) {
      return each.role == StreamRole::scatter;
    };
    if (tasks_ == 1 || std::ranges::none_of(job_.operands, is_scatter)) return 0;
    run_tasks(exec_, "xp::stream::index_ranges", tasks_, [&](int64_t task) {
      for (int64_t k = task * places_each_; k < (task + 1) * places_each_; ++k) {
        if (!is_scatter(operand_of(k)) || places_[k].has_spare_column) continue;
        const Range rows = rows_reached(operand_of(k), task);
        places_[k].own_begin = rows.begin;
        places_[k].own_end = rows.end;
      }
    });
    int64_t bytes = 0;
    std::vector<int64_t> taken(job_.operands.size());
    for (int64_t k = 0; k < std::ssize(places_); ++k) {
      simd::TaskPlace& place = places_[k];
      int64_t& earlier = taken[k % places_each_];
      const int64_t end = place.own_end;
      if (!place.has_spare_column) place.own_end = std::clamp(earlier, place.own_begin, end);
      earlier = std::max(earlier, end);
      bytes +=
          (place.own_end - place.own_begin) * place.step * itemsize(operand_of(k).array.dtype());
    }
    return bytes;
  }

  int64_t row_bytes() const {
    return rounded_up(job_.code.bytes_per_lane * job_.code.pitch + simd::stream_slack_bytes,
                      line_bytes);
  }
  char* scratch_of(int64_t task) const {
    return bytes_of(scratch_) + -reinterpret_cast<std::uintptr_t>(scratch_.data()) % line_bytes +
           task * task_bytes_;
  }

  // Returns the type of what a task combines into, which is empty for any other place.
  std::pair<DType, Shape> own_type(int64_t k) const {
    const StreamOperand& operand = operand_of(k);
    if (operand.role < StreamRole::scatter) return {uint8, {0, 0}};
    Shape shape = operand.array.shape();
    if (operand.role == StreamRole::scatter) shape[0] = places_[k].own_end - places_[k].own_begin;
    if (places_[k].has_spare_column) shape[1] = 4;
    if (operand.role == StreamRole::outer) shape[1] = rounded_up(shape[1], stream_outer_columns);
    return {operand.role == StreamRole::total ? float64 : operand.array.dtype(), shape};
  }

  // A task's sums follow its rows. Side by side with another task's, they would be drawn to the
  // wrong core by its prefetcher at every tile.
  void lay_out_scratch() {
    std::vector<int64_t> offsets;
    task_bytes_ = row_bytes();
    for (int64_t k = 0; k < places_each_; ++k) {
      offsets.push_back(task_bytes_);
      const auto [dtype, shape] = own_type(k);
      if (operand_of(k).role != StreamRole::scatter)
        task_bytes_ += rounded_up(shape[0] * shape[1] * itemsize(dtype), line_bytes);
    }
    if (tasks_ > 1) task_bytes_ += page_bytes;
    scratch_ = exec_.allocate_bytes(tasks_ * task_bytes_ + line_bytes);
    own_.resize(places_.size());
    for (int64_t k = 0; k < std::ssize(places_); ++k) {
      const StreamOperand& operand = operand_of(k);
      if (operand.role < StreamRole::scatter) continue;
      const auto [dtype, shape] = own_type(k);
      own_[k] = operand.role == StreamRole::scatter
                    ? exec_.allocate(shape, dtype)
                    : dense_at(scratch_, scratch_of(k / places_each_) + offsets[k % places_each_],
                               dtype, shape);

      places_[k].own = bytes_of(own_[k]);
      places_[k].step = shape[1];
    }
  }

  template <class T>
  void merge_padded_rows(int64_t first_place) const {
    const Array& table = operand_of(first_place).array;
    run_ranges(exec_, "xp::stream::merge", table.shape()[0], tasks_, [&](Range rows) {
      T* const to = data_of<T>(table);
      for (int64_t k = first_place; k < std::ssize(places_); k += places_each_) {
        const T* const from = data_of<T>(own_[k]);
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          for (int column = 0; column < 3; ++column) to[3 * row + column] += from[4 * row + column];
        }
      }
    });
  }

  void merge(int64_t k) const {
    const StreamOperand& operand = operand_of(k);
    if (operand.role < StreamRole::scatter) return;
    if (places_[k].has_spare_column) {
      if (k < places_each_)
        visit_float(operand.array.dtype(), [&]<class T>(T) { merge_padded_rows<T>(k); });
      return;
    }
    const Array own = narrow(own_[k], 1, 0, operand.array.shape()[1]);
    const Function function = function_of(operand.combine);
    if (operand.role == StreamRole::total) {
      // The totals stay in double until the last task's is in.
      const Array& first = own_[k % places_each_];
      if (k >= places_each_) kernels::map(exec_, function, first, first, own);
      if (k + places_each_ >= std::ssize(places_))
        kernels::map(exec_, function, operand.array, operand.array, first);
      return;
    }
    const Array rows = narrow(operand.array, 0, places_[k].own_begin, own.shape()[0]);
    kernels::map(exec_, function, rows, rows, own);
  }

  const Executor& exec_;
  const StreamJob& job_;
  int64_t places_each_;
  int64_t tasks_;
  /// These two list each task's places in turn.
  std::vector<simd::TaskPlace> places_;
  std::vector<Array> own_;
  Array scratch_;
  int64_t task_bytes_ = 0;
};

}  // namespace

bool stream(const Executor& exec, const StreamJob& job) { return StreamRun(exec, job).run(); }

Array pack_for_stream(const Executor& exec, const Array& matrix) {
  const int64_t inner = matrix.shape()[0];
  const int64_t columns = matrix.shape()[1];
  const int64_t whole = columns / stream_panel;
  const int64_t step = inner * stream_panel;
  const Array packed = exec.allocate({ceil_div(columns, stream_panel), step}, matrix.dtype());
  const auto copy_panels = [&](int64_t first, int64_t count, int64_t width) {
    const int64_t across = matrix.strides()[1];
    if (count == 0 || width == 0) return;
    kernels::copy(exec,
                  restride(packed, {count, inner, width}, {step, stream_panel, 1}, first * step),
                  restride(matrix, {count, inner, width},
                           {stream_panel * across, matrix.strides()[0], across},
                           first * stream_panel * across));
  };
  kernels::fill(exec, narrow(packed, 0, whole, packed.shape()[0] - whole), {});
  copy_panels(0, whole, stream_panel);
  copy_panels(whole, 1, columns % stream_panel);
  return packed;
}

}  // namespace xp::detail::kernels::host

// This file computes layer_norm and normalize, or their gradients, in one launch whatever the
// operands' strides and dtypes. Where a row's elements are neighbours in memory, lanes share the
// row. Where many rows are themselves neighbours, as in LayoutLeft, each thread takes one. A row
// too long for either gets a whole team.

#include "kernels/device/teams.hpp"

#include "kernels/device/walker.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

// Reads floats of either dtype along a row. `data` is null for an operand that was not given.
template <class T>
struct Line {
  explicit Line(const Array* array)
      : data(array != nullptr ? array->data() : nullptr),
        stride(array != nullptr ? array->stride(-1) : 0),
        is_single(array != nullptr && array->dtype() == float32) {}

  KOKKOS_FORCEINLINE_FUNCTION T operator()(int64_t i, int64_t first = 0) const {
    const int64_t offset = first + i * stride;
    return is_single ? static_cast<T>(static_cast<const float*>(data)[offset])
                     : static_cast<T>(static_cast<const double*>(data)[offset]);
  }

  const void* data;
  int64_t stride;
  bool is_single;
};

template <class T>
struct NormalizeRows {
  Walker<2, max_rank - 1> walker;  // It gives the row's start in x and in y.
  Line<T> x;
  Line<T> weight;
  Line<T> bias;
  T* y;
  const T* gradient;  // It is laid out as y is, and null in the forward pass.
  int64_t y_stride;
  int64_t length;
  T eps;
  bool centres;

  template <class Members>
  KOKKOS_FUNCTION void operator()(Members& members, int64_t row) const {
    const auto place = walker(row);
    const auto in_y = [&](int64_t i) { return place.offset[1] + i * y_stride; };
    const auto weighted = [&](T value, int64_t i) {
      return weight.data != nullptr ? value * weight(i) : value;
    };
    // layer_norm takes means where normalize takes sums. A long row of floats needs them in double.
    const double share = centres ? 1 / static_cast<double>(length) : 1;
    const auto total = [&](const auto& term) {
      return static_cast<T>(members.template sum<double>(0, length, term) * share);
    };

    const T mean = centres ? total([&](int64_t i) { return x(i, place.offset[0]); }) : 0;
    const auto centred = [&](int64_t i) { return x(i, place.offset[0]) - mean; };
    const T squares = total([&](int64_t i) { return centred(i) * centred(i); });
    const T size = Kokkos::sqrt(centres ? squares + eps : squares);
    const bool is_clamped = !centres && size < eps;
    const T scale = 1 / (is_clamped ? eps : size);
    if (gradient == nullptr) {
      members.for_each(0, length, [&](int64_t i) {
        const T value = weighted(centred(i) * scale, i);
        y[in_y(i)] = bias.data != nullptr ? value + bias(i) : value;
      });
      return;
    }
    // The gradient of x is what is left of the result's gradient without its parts along the
    // constant and along the result, scaled as the row was.
    const auto slope = [&](int64_t i) { return weighted(gradient[in_y(i)], i); };
    const T level = centres ? total(slope) : 0;
    const T overlap = total([&](int64_t i) { return slope(i) * centred(i); });
    const T along = is_clamped ? 0 : overlap * scale * scale;
    members.for_each(0, length, [&](int64_t i) {
      y[in_y(i)] = (slope(i) - level - centred(i) * along) * scale;
    });
  }
};

}  // namespace

void normalize_rows(const Executor& exec, const Array& y, const Normalization& rows,
                    const Array* gradient) {
  const int last = y.ndim() - 1;
  const int64_t length = y.shape()[last];
  Loop starts = loop_over({&rows.x, &y}, 0, last);
  starts.sort();
  starts.merge();
  const bool rows_are_neighbours =
      starts.rank > 0 && std::abs(starts.inner().stride[0]) < std::abs(rows.x.strides()[last]);
  // One thread for each row leaves most of a GPU idle unless there are many.
  const int lanes = rows_are_neighbours && starts.size() >= 8192 ? 1 : lanes_for(length);
  const auto line = [](const std::optional<Array>& array) { return array ? &*array : nullptr; };
  visit_float(y.dtype(), [&]<class T>(T) {
    const NormalizeRows<T> functor{Walker<2, max_rank - 1>(starts),
                                   Line<T>(&rows.x),
                                   Line<T>(line(rows.weight)),
                                   Line<T>(line(rows.bias)),
                                   data_of<T>(y),
                                   gradient != nullptr ? data_of<T>(*gradient) : nullptr,
                                   y.strides()[last],
                                   length,
                                   static_cast<T>(rows.eps),
                                   rows.centres};
    if (length >= 2048) return launch_whole_teams(exec, "xp::normalize", starts.size(), functor);
    launch_lanes(exec, "xp::normalize", starts.size(), lanes, functor);
  });
}

}  // namespace xp::detail::kernels::device

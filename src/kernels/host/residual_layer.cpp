#include "kernels/host/residual_layer.hpp"

#include "kernels/shared/tasks.hpp"
#include "simd/map_loops.hpp"

namespace xp::detail::kernels::host {
namespace {

class LayerTiles {
 public:
  LayerTiles(const Executor& exec, const Array& narrow, const Array& wide)
      : exec_(exec),
        dtype_(wide.dtype()),
        inputs_(narrow.shape()[1]),
        outputs_(wide.shape()[1]),
        rows_(wide.shape()[0]),
        tile_rows_(std::max<int64_t>((128 << 10) / (outputs_ * itemsize(dtype_)) / 24 * 24, 24)),
        tasks_(task_count(exec, wide.size(), default_grain / 3)) {}

  Array scratch() const { return exec_.allocate({tasks_ * tile_rows_, outputs_}, dtype_); }

  // Calls `work(rows, the task's first row of scratch)`.
  template <class Work>
  void run(const char* label, const Work& work) const {
    run_tasks(exec_, label, tasks_, [&](int64_t task) {
      const Range own = share_of(rows_, tasks_, task);
      for (int64_t first = own.begin; first < own.end; first += tile_rows_)
        work(Range{first, std::min(first + tile_rows_, own.end)}, task * tile_rows_);
    });
  }

  char* row(const Array& matrix, int64_t number) const {
    return bytes_of(matrix) + number * matrix.shape()[1] * itemsize(dtype_);
  }

  void multiply(char* c, char* a, const Array& b, const Array* bias, int64_t rows) const {
    const int64_t inner = b.shape()[0];
    const int64_t columns = b.shape()[1];
    simd::small_product_loop(dtype_, inner, columns)({{c, columns, 1},
                                                      {a, inner, 1},
                                                      {bytes_of(b), columns, 1},
                                                      bias != nullptr ? bytes_of(*bias) : nullptr,
                                                      rows,
                                                      inner,
                                                      columns});
  }

  // Calls `add(narrow offset, wide offset)`, in bytes, for each copy of each input row.
  template <class Add>
  void for_each_copy(Range rows, const Add& add) const {
    const int64_t item = itemsize(dtype_);
    for (int64_t number = rows.begin; number < rows.end; ++number) {
      for (int64_t column = 0; column < outputs_; column += inputs_)
        add(number * inputs_ * item, (number * outputs_ + column) * item);
    }
  }

 private:
  const Executor& exec_;
  DType dtype_;
  int64_t inputs_;
  int64_t outputs_;
  int64_t rows_;
  int64_t tile_rows_;
  int64_t tasks_;
};

}  // namespace

bool fits_residual_layer(const Array& w) {
  return simd::small_product_loop(w.dtype(), w.shape()[0], w.shape()[1]) != nullptr &&
         simd::small_product_loop(w.dtype(), w.shape()[1], w.shape()[0]) != nullptr;
}

void residual_layer(const Executor& exec, const Array& y, const Array& activations, const Array& x,
                    const Array& w, const Array* bias) {
  const LayerTiles tiles(exec, x, y);
  const simd::MapLoop tanh = simd::map_loop(Function::tanh, y.dtype());
  const simd::MapLoop add = simd::map_loop(Function::add, y.dtype());
  const Array scratch = tiles.scratch();
  const int64_t inputs = x.shape()[1];
  tiles.run("xp::residual_layer", [&](Range rows, int64_t own) {
    tiles.multiply(tiles.row(scratch, own), tiles.row(x, rows.begin), w, bias, rows.size());
    tanh(tiles.row(activations, rows.begin), tiles.row(scratch, own), nullptr, nullptr,
         rows.size() * y.shape()[1]);
    tiles.for_each_copy(rows, [&](int64_t narrow, int64_t wide) {
      add(bytes_of(y) + wide, bytes_of(activations) + wide, bytes_of(x) + narrow, nullptr, inputs);
    });
  });
}

void residual_layer_backward(const Executor& exec, const Array& dx, const Array& dy,
                             const Array& activations, const Array& w_transposed) {
  const LayerTiles tiles(exec, dx, dy);
  const simd::MapLoop slope = simd::map_loop(Function::tanh_backward, dx.dtype());
  const simd::MapLoop add = simd::map_loop(Function::add, dx.dtype());
  const Array scratch = tiles.scratch();
  const int64_t inputs = dx.shape()[1];
  tiles.run("xp::residual_layer_backward", [&](Range rows, int64_t own) {
    slope(tiles.row(scratch, own), tiles.row(dy, rows.begin), tiles.row(activations, rows.begin),
          nullptr, rows.size() * dy.shape()[1]);
    tiles.multiply(tiles.row(dx, rows.begin), tiles.row(scratch, own), w_transposed, nullptr,
                   rows.size());
    tiles.for_each_copy(rows, [&](int64_t narrow, int64_t wide) {
      add(bytes_of(dx) + narrow, bytes_of(dx) + narrow, bytes_of(dy) + wide, nullptr, inputs);
    });
  });
}

}  // namespace xp::detail::kernels::host

// This file multiplies float matrices on a device where cuBLAS is not used. A team takes one tile
// of the result. It brings a strip of each factor into scratch memory, and each thread sums a few
// rows by a few columns in registers.
//
// Kokkos Kernels' own GEMM does not serve. For a transposed factor and a small result it starts a
// team of Kokkos::AUTO threads for each element, and adds their sums with atomics, so its bits
// vary.

#include "kernels/device/teams.hpp"

#include "kernels/device/epilogue.hpp"
#include "kernels/device/walker.hpp"
#include "kernels/shared/matrices.hpp"

namespace xp::detail::kernels::device {
namespace {

// A team is a square of threads. A host, which runs this only in tests, can promise just one.
constexpr int threads_per_side = built_with_device ? 16 : 1;
constexpr int elements_per_side = 4;
constexpr int tile_side = threads_per_side * elements_per_side;
// A strip covers this many terms of each sum.
constexpr int strip_depth = 16;
// The pitch is one more than a tile's side, so that a column of the strip spreads over the banks of
// scratch memory.
constexpr int strip_pitch = tile_side + 1;
constexpr int strip_size = strip_depth * strip_pitch;

// Describes the rows of the first factor or the columns of the second, so that one function loads
// both.
template <class T>
struct FactorLines {
  const T* data;
  int64_t count;
  int64_t line_stride;
  int64_t inner_stride;

  /// Fills strip[k][line], with zeros past the matrix's edges. Neighbouring threads read along
  /// whichever axis is contiguous.
  KOKKOS_FORCEINLINE_FUNCTION void load(T* strip, int thread, int64_t matrix, int64_t first_line,
                                        int64_t first_k, int64_t inner) const {
    for (int e = thread; e < tile_side * strip_depth; e += threads_per_side * threads_per_side) {
      const int line = inner_stride == 1 ? e / strip_depth : e % tile_side;
      const int k = inner_stride == 1 ? e % strip_depth : e / tile_side;
      const bool is_inside = first_line + line < count && first_k + k < inner;
      strip[k * strip_pitch + line] =
          is_inside
              ? data[matrix + (first_line + line) * line_stride + (first_k + k) * inner_stride]
              : T{0};
    }
  }
};

template <class T>
struct MultiplyTiles {
  Walker<2, max_rank - 2> batch;  // It gives the matrix's start in a and in b.
  FactorLines<T> rows;
  FactorLines<T> columns;
  Epilogue<T> epilogue;
  int64_t inner;
  Divider by_tiles_across;
  Divider by_tiles_down;

  KOKKOS_FUNCTION void operator()(const Team& team, int64_t tile) const {
    const auto tiles_in = [](int64_t count) { return (count + tile_side - 1) / tile_side; };
    const auto band = static_cast<int64_t>(by_tiles_across.divide(static_cast<uint64_t>(tile)));
    const auto matrix = static_cast<int64_t>(by_tiles_down.divide(static_cast<uint64_t>(band)));
    const int64_t first_row = (band - matrix * tiles_in(rows.count)) * tile_side;
    const int64_t first_column = (tile - band * tiles_in(columns.count)) * tile_side;
    const auto place = batch(matrix);

    // A thread's rows and columns interleave with its neighbours', so that the stores coalesce.
    const int thread = team.team_rank();
    const int own_row = thread / threads_per_side;
    const int own_column = thread % threads_per_side;
    T* const row_strip = scratch_of<T>(team, 2 * strip_size);
    T* const column_strip = row_strip + strip_size;
    T sums[elements_per_side][elements_per_side] = {};
    for (int64_t first_k = 0; first_k < inner; first_k += strip_depth) {
      rows.load(row_strip, thread, place.offset[0], first_row, first_k, inner);
      columns.load(column_strip, thread, place.offset[1], first_column, first_k, inner);
      team.team_barrier();
      for (int k = 0; k < strip_depth; ++k) {
        const T* left = row_strip + k * strip_pitch + own_row;
        const T* right = column_strip + k * strip_pitch + own_column;
        for (int i = 0; i < elements_per_side; ++i) {
          for (int j = 0; j < elements_per_side; ++j)
            sums[i][j] += left[i * threads_per_side] * right[j * threads_per_side];
        }
      }
      team.team_barrier();
    }

    const auto visit_element = [&](int i, int j, const auto& visit) {
      const int64_t row = first_row + own_row + int64_t{i} * threads_per_side;
      const int64_t column = first_column + own_column + int64_t{j} * threads_per_side;
      if (row < rows.count && column < columns.count)
        visit((matrix * rows.count + row) * columns.count + column, column);
    };
    for (int i = 0; i < elements_per_side; ++i) {
      for (int j = 0; j < elements_per_side; ++j) {
        visit_element(i, j, [&](int64_t offset, int64_t column) {
          epilogue.store(offset, column, sums[i][j]);
        });
      }
    }
    // The activations have a loop of their own. The compiler cannot know its length, so the kernel
    // holds only one copy of their code.
    const int to_activate = epilogue.activates() ? elements_per_side * elements_per_side : 0;
    for (int e = 0; e < to_activate; ++e) {
      visit_element(e / elements_per_side, e % elements_per_side,
                    [&](int64_t offset, int64_t /*column*/) { epilogue.activate(offset); });
    }
  }
};

}  // namespace

void tiled_product(const Executor& exec, const Product& product) {
  const Array& a = product.a;
  const Array& b = product.b;
  Loop batch = loop_over({&a, &b}, 0, a.ndim() - 2);
  batch.merge();
  const int64_t down = ceil_div(a.extent(-2), tile_side);
  const int64_t across = ceil_div(b.extent(-1), tile_side);
  visit_float(a.dtype(), [&]<class T>(T) {
    launch_teams(exec, "xp::matmul::tiles", batch.size() * down * across,
                 {threads_per_side * threads_per_side, 1, scratch_bytes<T>(2 * strip_size)},
                 MultiplyTiles<T>{Walker<2, max_rank - 2>(batch),
                                  {data_of<T>(a), a.extent(-2), a.stride(-2), a.stride(-1)},
                                  {data_of<T>(b), b.extent(-1), b.stride(-1), b.stride(-2)},
                                  Epilogue<T>(product),
                                  a.extent(-1),
                                  Divider(static_cast<uint64_t>(across)),
                                  Divider(static_cast<uint64_t>(down))});
  });
}

}  // namespace xp::detail::kernels::device

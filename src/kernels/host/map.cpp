// The loops want contiguous operands in one dtype. Any other passes through the cache in blocks.

#include <algorithm>
#include <cstdlib>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/map_loops.hpp"

namespace xp::detail::kernels::host {
namespace {

constexpr int64_t block_bytes = 8192;

// One operand of one task.
class Stage {
 public:
  void open(const Array& array, DType loop_dtype, bool is_result) {
    data_ = bytes_of(array);
    item_ = itemsize(array.dtype());
    loop_item_ = itemsize(loop_dtype);
    converts_ = array.dtype() != loop_dtype;
    move_ = is_result ? simd::copy_loop(array.dtype(), loop_dtype)
                      : simd::copy_loop(loop_dtype, array.dtype());
  }

  struct Block {
    int64_t offset;
    int64_t step;
    int64_t stride;
    int64_t rows;
    int64_t width;
  };

  char* place(const Block& block) {
    return is_direct(block) ? data_ + block.offset * item_ : buffer_;
  }

  const char* read(const Block& block) {
    // A scalar, or a row that repeats, is staged once.
    const bool held =
        block.offset == held_.offset && block.width == held_.width && block.rows <= held_.rows;
    if (!is_direct(block) && !held) {
      held_ = block;
      for_each_line(block,
                    [&](char* staged, int64_t staged_stride, char* own, int64_t stride,
                        int64_t count) { move_(staged, staged_stride, own, stride, count); });
    }
    return place(block);
  }

  void write(const Block& block) {
    if (is_direct(block)) return;
    for_each_line(block, [&](char* staged, int64_t staged_stride, char* own, int64_t stride,
                             int64_t count) { move_(own, stride, staged, staged_stride, count); });
  }

 private:
  static bool is_one_line(const Block& block) {
    return block.rows == 1 || block.step == block.stride * block.width;
  }
  bool is_direct(const Block& block) const {
    return !converts_ && block.stride == 1 && is_one_line(block);
  }

  template <class Move>
  void for_each_line(const Block& block, const Move& move) {
    char* const first = data_ + block.offset * item_;
    if (is_one_line(block)) return move(buffer_, 1, first, block.stride, block.rows * block.width);
    const bool is_transposed =
        std::abs(block.step) == 1 && std::abs(block.stride) > 1 && block.rows >= 8;
    if (is_transposed || block.width < std::min<int64_t>(block.rows, 12)) {
      for (int64_t column = 0; column < block.width; ++column)
        move(buffer_ + column * loop_item_, block.width, first + column * block.stride * item_,
             block.step, block.rows);
      return;
    }
    for (int64_t row = 0; row < block.rows; ++row)
      move(buffer_ + row * block.width * loop_item_, 1, first + row * block.step * item_,
           block.stride, block.width);
  }

  char* data_ = nullptr;
  int64_t item_ = 0;
  int64_t loop_item_ = 0;
  bool converts_ = false;
  simd::CopyLoop move_ = nullptr;
  Block held_{};
  alignas(64) char buffer_[block_bytes];
};

// The axis along which an input that is not contiguous along the innermost one moves fastest.
int transposed_axis(const Loop& loop, int operands) {
  for (int operand = 1; operand < operands; ++operand) {
    for (int axis = 0; axis + 1 < loop.rank; ++axis) {
      if (std::abs(loop.axes[axis].stride[operand]) == 1 &&
          std::abs(loop.inner().stride[operand]) > 1)
        return axis;
    }
  }
  return -1;
}

class Mapper {
 public:
  Mapper(const Mapping& mapping, const Loop& loop)
      : mapping_(mapping),
        operands_(arity(mapping.function) + 1),
        loop_(simd::map_loop(mapping.function, mapping.dtype)),
        outer_(loop) {
    const int transposed = transposed_axis(loop, operands_);
    if (outer_.rank > 0) inner_ = outer_.remove(outer_.rank - 1);
    if (outer_.rank > 0) beside_ = outer_.remove(transposed >= 0 ? transposed : outer_.rank - 1);
    const int64_t capacity = block_bytes / itemsize(mapping.dtype);
    bool direct = true;
    for (int k = 0; k < operands_; ++k)
      direct = direct && inner_.stride[k] == 1 && operand(k).dtype() == loop_dtype(k);
    const bool long_and_direct = direct && inner_.extent >= 256;
    has_direct_rows_ = direct && !long_and_direct && loop.rank > 1 &&
                       inner_.extent * itemsize(mapping.dtype) >= 96;
    width_ = std::min(inner_.extent, long_and_direct ? 8192 : (transposed >= 0 ? 64 : capacity));
    rows_ = long_and_direct ? 1 : std::min(beside_.extent, capacity / width_);
    across_ = ceil_div(inner_.extent, width_);
    down_ = ceil_div(beside_.extent, rows_);
  }

  /// Whether every operand has contiguous rows that are worth a call of the loop each.
  bool has_direct_rows() const { return has_direct_rows_; }

  void run_row(const Run& run) const {
    char* rows[max_operands] = {};
    for (int k = 0; k < operands_; ++k)
      rows[k] = bytes_of(operand(k)) + run.offset[k] * itemsize(operand(k).dtype());
    loop_(rows[0], rows[1], rows[2], rows[3], run.count);
  }

  int64_t blocks() const { return outer_.size() * down_ * across_; }

  void run(Range numbers) const {
    Stage stages[max_operands];
    for (int k = 0; k < operands_; ++k) stages[k].open(operand(k), loop_dtype(k), k == 0);
    int64_t across = numbers.begin % across_;
    int64_t down = numbers.begin / across_ % down_;
    int64_t plane = numbers.begin / across_ / down_;
    Offsets origin = outer_.offsets(plane);
    for (int64_t number = numbers.begin; number < numbers.end; ++number) {
      const int64_t column = across * width_;
      const int64_t row = down * rows_;
      const int64_t rows = std::min(rows_, beside_.extent - row);
      const int64_t width = std::min(width_, inner_.extent - column);
      const auto block = [&](int k) {
        return Stage::Block{origin[k] + row * beside_.stride[k] + column * inner_.stride[k],
                            beside_.stride[k], inner_.stride[k], rows, width};
      };
      const char* inputs[max_operands] = {};
      for (int k = 1; k < operands_; ++k) inputs[k] = stages[k].read(block(k));
      loop_(stages[0].place(block(0)), inputs[1], inputs[2], inputs[3], rows * width);
      stages[0].write(block(0));
      if (++across < across_) continue;
      across = 0;
      if (++down < down_) continue;
      down = 0;
      origin = outer_.offsets(++plane);
    }
  }

 private:
  const Array& operand(int k) const { return k == 0 ? mapping_.y : *mapping_.inputs[k - 1]; }
  DType loop_dtype(int k) const {
    return k == 0 ? result_dtype(mapping_.function, mapping_.dtype)
                  : input_dtype(mapping_.function, k - 1, mapping_.dtype);
  }

  const Mapping& mapping_;
  int operands_;
  simd::MapLoop loop_;
  Loop outer_;
  Axis inner_;
  Axis beside_;
  int64_t width_ = 1;
  int64_t rows_ = 1;
  int64_t across_ = 1;
  int64_t down_ = 1;
  bool has_direct_rows_ = false;
};

}  // namespace

void map(const Executor& exec, const Mapping& mapping) {
  const auto& inputs = mapping.inputs;
  const Loop loop = plan_loop({&mapping.y, inputs[0], inputs[1], inputs[2]});
  const Mapper mapper(mapping, loop);
  const bool costly = traits(mapping.function).kernel >= KernelKind::division;
  const int64_t tasks =
      task_count(exec, mapping.y.size(), costly ? default_grain / 3 : 2 * default_grain);
  if (mapper.has_direct_rows()) {
    return run_ranges(exec, "xp::map", mapping.y.size(), tasks, [&](Range own) {
      walk_runs(loop, own.begin, own.end, [&](const Run& run) { mapper.run_row(run); });
    });
  }
  run_ranges(exec, "xp::map", mapper.blocks(), tasks, [&](Range blocks) { mapper.run(blocks); });
}

}  // namespace xp::detail::kernels::host

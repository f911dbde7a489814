// This file gives each row of a region a slot in the scratch memory, which a later row takes over
// once the first has had its last use. It then chooses the size of a tile, and writes the code.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/message.hpp"
#include "program/streaming/tasks.hpp"

namespace xp::detail::program {
namespace {

// This many rows that are the same in every tile are filled once, and keep their slots.
constexpr int most_lasting_rows = 32;
// A tile has a multiple of this many strips, since sums then have no remainder. With fewer,
// decoding the instructions costs more than the first cache saves, so only a region that would also
// leave the later caches has fewer.
constexpr int64_t strips_in_a_block = 4;
constexpr int64_t most_tile_bytes = int64_t{3} << 20;

// A tile is as wide as lets its rows fit in this much, which leaves some of the first cache to the
// memory that passes through.
int64_t tile_bytes() {
  int64_t cache = 32 << 10;
#ifdef _SC_LEVEL1_DCACHE_SIZE
  cache = std::max<int64_t>(cache, sysconf(_SC_LEVEL1_DCACHE_SIZE));
#endif
  return cache * 7 / 10;
}

// Slots of one size lie together, the widest first, so that each is aligned for any number of
// lanes.
class Slots {
 public:
  int take(DType dtype) {
    Class& slots = class_of(dtype);
    if (slots.free.empty()) return slots.count++;
    const int slot = slots.free.back();
    slots.free.pop_back();
    return slot;
  }
  int take_block(DType dtype, int64_t count) {
    return std::exchange(class_of(dtype).count, class_of(dtype).count + static_cast<int>(count));
  }
  void give_back(DType dtype, int slot) { class_of(dtype).free.push_back(slot); }

  /// These count the bytes of one lane.
  int64_t offset_of(DType dtype, int slot) const {
    const int size = itemsize(dtype);
    return (size < 8 ? int64_t{8} * classes_[0].count : 0) +
           (size < 4 ? int64_t{4} * classes_[1].count : 0) + int64_t{size} * slot;
  }
  int64_t bytes() const { return offset_of(bool_, classes_[2].count); }

 private:
  struct Class {
    int count = 0;
    std::vector<int> free;
  };
  Class& class_of(DType dtype) {
    return classes_[itemsize(dtype) == 8 ? 0 : (itemsize(dtype) == 4 ? 1 : 2)];
  }

  std::array<Class, 3> classes_;
};

class CodeWriter {
 public:
  CodeWriter(const TaskGraph& graph, std::vector<int> order, Machine machine)
      : graph_(graph),
        order_(std::move(order)),
        on_host_(machine == Machine::host),
        slot_of_(graph.row_dtypes.size(), -1),
        last_use_(slot_of_.size(), -1) {}

  StreamCode write() {
    hoist_lasting_rows();
    assign_slots();
    choose_tile();
    std::vector<bool> is_written(slot_of_.size());
    for (const int task : order_) write_instruction(graph_.tasks[task], is_written);
    return std::move(code_);
  }

 private:
  void hoist_lasting_rows() {
    const auto rest = std::ranges::stable_partition(order_, [&](int task) {
      const StreamOp op = graph_.tasks[task].instruction.op;
      return (op == StreamOp::constant || op == StreamOp::uniform) &&
             code_.prologue++ < most_lasting_rows;
    });
    code_.prologue = static_cast<uint32_t>(rest.begin() - order_.begin());
  }

  // The rows of the prologue and of library calls keep their slots throughout.
  void assign_lasting_slots() {
    for (int step = 0; step < std::ssize(order_); ++step) {
      const Task& task = graph_.tasks[order_[step]];
      const StreamInstruction& in = task.instruction;
      if (in.op == StreamOp::outer && on_host_) {
        const int64_t columns = ceil_div(std::ssize(task.reads) - in.split, stream_outer_columns) *
                                stream_outer_columns;
        spare_bytes_ = std::max(spare_bytes_, columns * itemsize(in.dtype));
      }
      if (step >= static_cast<int>(code_.prologue) && !in.is_library_call) continue;
      for (const std::vector<RowId>* rows : {&task.reads, &task.writes}) {
        int slot = slots_.take_block(in.dtype, std::ssize(*rows));
        for (const RowId row : *rows) {
          slot_of_[row] = slot++;
          last_use_[row] = -1;
        }
      }
    }
  }

  void assign_slots() {
    for (int step = 0; step < std::ssize(order_); ++step) {
      for (const RowId row : graph_.tasks[order_[step]].reads) {
        if (row != no_row) last_use_[row] = step;
      }
    }
    // What is written and never read goes to the first slot.
    slots_.take(float64);
    assign_lasting_slots();
    for (int step = 0; step < std::ssize(order_); ++step) {
      const Task& task = graph_.tasks[order_[step]];
      const auto release_operands = [&] {
        for (const RowId row : task.reads) {
          if (row == no_row || last_use_[row] != step) continue;
          slots_.give_back(graph_.row_dtypes[row], slot_of_[row]);
          last_use_[row] = -1;
        }
      };
      // These read a lane before they write it, so the result may take an operand's slot.
      const StreamOp op = task.instruction.op;
      if (op == StreamOp::sum || op == StreamOp::choose) release_operands();
      for (const RowId row : task.writes) {
        if (row != no_row && slot_of_[row] < 0 && last_use_[row] >= 0)
          slot_of_[row] = slots_.take(graph_.row_dtypes[row]);
      }
      release_operands();
    }
  }

  void choose_tile() {
    code_.bytes_per_lane = slots_.bytes() + spare_bytes_;
    if (on_host_) {
      const bool has_singles = std::ranges::count(graph_.row_dtypes, float32) > 0;
      code_.granule = stream_strip_bytes / (has_singles ? 4 : 8);
      const int64_t strip_bytes = code_.bytes_per_lane * code_.granule;
      const int64_t fitting =
          std::min<int64_t>(tile_bytes() / strip_bytes, most_stream_lanes / code_.granule);
      const int64_t strips =
          std::max(fitting - fitting % strips_in_a_block,
                   std::clamp<int64_t>(most_tile_bytes / strip_bytes, 1, strips_in_a_block));
      code_.lanes = code_.granule * static_cast<int>(strips);
      // An odd number of strips keeps the rows from falling into the same sets of the cache.
      code_.pitch = code_.granule * static_cast<int>(strips | 1);
      code_.bytes_to_clear = (spare_bytes_ + itemsize(float64)) * code_.pitch;
    }
    if (code_.bytes_per_lane * code_.pitch >= no_offset)
      fail<ValueError>(program_call, "a region has too many rows");
  }

  // The spare bytes come first, where they are aligned.
  uint32_t offset_of(RowId row) const {
    const int64_t offset = row == no_row || slot_of_[row] < 0
                               ? 0
                               : slots_.offset_of(graph_.row_dtypes[row], slot_of_[row]);
    return static_cast<uint32_t>((spare_bytes_ + offset) * code_.pitch);
  }

  template <class T>
  void append_bits(T value) {
    std::array<uint32_t, 2> words{};
    std::memcpy(words.data(), &value, sizeof value);
    code_.words.insert(code_.words.end(), words.begin(), words.end());
  }

  void append_real(DType dtype, double value) {
    dtype == float32 ? append_bits(static_cast<float>(value)) : append_bits(value);
  }

  void write_instruction(const Task& task, std::vector<bool>& is_written) {
    StreamInstruction in = task.instruction;
    const bool is_sum = in.op == StreamOp::sum;
    in.first = static_cast<uint32_t>(code_.words.size());
    in.reads = is_sum ? 0 : static_cast<uint32_t>(task.reads.size());
    in.writes = static_cast<uint32_t>(task.writes.size());
    for (uint32_t k = 0; k < in.reads; ++k) code_.words.push_back(offset_of(task.reads[k]));
    for (const RowId row : task.writes) {
      code_.words.push_back(offset_of(row));
      if (row == no_row) continue;
      in.accumulates = is_written[row];
      is_written[row] = true;
    }
    if (in.op == StreamOp::constant) append_bits(task.bits);
    if (in.op == StreamOp::scatter) append_real(in.dtype, task.factor);
    if (is_sum) in.element = static_cast<uint32_t>(task.coefficients.size());
    for (std::size_t k = 0; k < task.coefficients.size(); ++k) {
      const RowId second = task.reads[2 * k + 1];
      code_.words.push_back(offset_of(task.reads[2 * k]));
      code_.words.push_back(second == no_row ? no_offset : offset_of(second));
      append_real(in.dtype, task.coefficients[k]);
    }
    code_.cost += in.op == StreamOp::product ? int64_t{in.reads} * in.writes / 4
                  : in.op == StreamOp::outer ? int64_t{in.split} * (in.reads - in.split) / 4
                                             : std::ssize(task.reads) + in.writes;
    code_.instructions.push_back(in);
  }

  const TaskGraph& graph_;
  std::vector<int> order_;
  bool on_host_;
  Slots slots_;
  std::vector<int> slot_of_;
  /// This is the step that reads a row last, or -1 if its slot is not to be given back.
  std::vector<int> last_use_;
  int64_t spare_bytes_ = 0;
  StreamCode code_{.instructions = {}, .words = {}, .cost = 1};
};

}  // namespace

StreamCode code_of(const TaskGraph& graph, const std::vector<int>& order, Machine machine) {
  return CodeWriter(graph, order, machine).write();
}

}  // namespace xp::detail::program

// This file gives each row of a region a slot in the host's scratch memory, which a later row takes
// over once the first has had its last use. It then chooses the size of a tile, and writes the
// code.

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
  int take_new(DType dtype) { return class_of(dtype).count++; }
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
  explicit CodeWriter(const TaskGraph& graph)
      : graph_(graph),
        order_(order_of_tasks(graph)),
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

  // The rows of the prologue keep their slots throughout.
  void assign_lasting_slots() {
    for (int step = 0; step < std::ssize(order_); ++step) {
      const Task& task = graph_.tasks[order_[step]];
      const StreamInstruction& in = task.instruction;
      if (in.op == StreamOp::outer) {
        const int64_t columns = ceil_div(std::ssize(task.reads) - in.split, stream_outer_columns) *
                                stream_outer_columns;
        spare_bytes_ = std::max(spare_bytes_, columns * itemsize(in.dtype));
      }
      if (step >= static_cast<int>(code_.prologue)) continue;
      slot_of_[task.writes[0]] = slots_.take_new(in.dtype);
      last_use_[task.writes[0]] = -1;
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

  void write_instruction(const Task& task, std::vector<bool>& is_written) {
    StreamInstruction& in =
        append_instruction(code_, task, [&](RowId row) { return offset_of(row); });
    for (const RowId row : task.writes) {
      if (row == no_row) continue;
      in.accumulates = is_written[row];
      is_written[row] = true;
    }
    code_.cost += in.op == StreamOp::product ? int64_t{in.reads} * in.writes / 4
                  : in.op == StreamOp::outer ? int64_t{in.split} * (in.reads - in.split) / 4
                                             : std::ssize(task.reads) + in.writes;
  }

  const TaskGraph& graph_;
  std::vector<int> order_;
  Slots slots_;
  std::vector<int> slot_of_;
  /// This is the step that reads a row last, or -1 if its slot is not to be given back.
  std::vector<int> last_use_;
  int64_t spare_bytes_ = 0;
  StreamCode code_{.instructions = {}, .words = {}, .cost = 1};
};

template <class T>
void append_bits(StreamCode& code, T value) {
  std::array<uint32_t, 2> words{};
  std::memcpy(words.data(), &value, sizeof value);
  code.words.insert(code.words.end(), words.begin(), words.end());
}

void append_real(StreamCode& code, DType dtype, double value) {
  dtype == float32 ? append_bits(code, static_cast<float>(value)) : append_bits(code, value);
}

}  // namespace

StreamInstruction& append_instruction(StreamCode& code, const Task& task,
                                      FunctionRef<uint32_t(RowId)> offset_of) {
  StreamInstruction& in = code.instructions.emplace_back(task.instruction);
  const bool is_sum = in.op == StreamOp::sum;
  in.first = static_cast<uint32_t>(code.words.size());
  in.reads = is_sum ? 0 : static_cast<uint32_t>(task.reads.size());
  in.writes = static_cast<uint32_t>(task.writes.size());
  for (uint32_t k = 0; k < in.reads; ++k) code.words.push_back(offset_of(task.reads[k]));
  for (const RowId row : task.writes) code.words.push_back(offset_of(row));
  if (in.op == StreamOp::constant) append_bits(code, task.bits);
  if (in.op == StreamOp::scatter) append_real(code, in.dtype, task.factor);
  if (is_sum) in.element = static_cast<uint32_t>(task.coefficients.size());
  for (std::size_t k = 0; k < task.coefficients.size(); ++k) {
    const RowId second = task.reads[2 * k + 1];
    code.words.push_back(offset_of(task.reads[2 * k]));
    code.words.push_back(second == no_row ? no_offset : offset_of(second));
    append_real(code, in.dtype, task.coefficients[k]);
  }
  return in;
}

StreamCode host_code_of(const TaskGraph& graph) { return CodeWriter(graph).write(); }

}  // namespace xp::detail::program

// This file gives each row of a region its place on a device, and writes the code. A row that only
// one strand touches lies in that thread's own memory, while there is room. Any other lies in the
// chunk's scratch, where a later stage takes its place over.

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/message.hpp"
#include "program/streaming/strands.hpp"

namespace xp::detail::program {
namespace {

// This counts the bytes of one lane.
struct Stretch {
  int64_t first = -1;
  int64_t bytes = 0;
};

// Hands out the start of the smallest gap that has room.
class Arena {
 public:
  Arena() { open({0, highest<int64_t>}); }

  Stretch take(int64_t bytes) {
    const auto [room, first] = *by_size_.lower_bound({bytes, 0});
    close({first, room});
    if (room > bytes) open({first + bytes, room - bytes});
    end_ = std::max(end_, first + bytes);
    return {first, bytes};
  }

  // The last gap has no end, so every stretch has one after it.
  void give_back(Stretch stretch) {
    const auto next = by_start_.upper_bound(stretch.first);
    const Stretch after{next->first, next->second};
    const Stretch before = next == by_start_.begin()
                               ? Stretch{}
                               : Stretch{std::prev(next)->first, std::prev(next)->second};
    if (before.first + before.bytes == stretch.first) {
      close(before);
      stretch = {before.first, before.bytes + stretch.bytes};
    }
    if (stretch.first + stretch.bytes == after.first) {
      close(after);
      stretch.bytes += after.bytes;
    }
    open(stretch);
  }

  int64_t most_bytes() const { return end_; }

 private:
  void open(Stretch gap) {
    by_start_.emplace(gap.first, gap.bytes);
    by_size_.emplace(gap.bytes, gap.first);
  }
  void close(Stretch gap) {
    by_start_.erase(gap.first);
    by_size_.erase({gap.bytes, gap.first});
  }

  std::map<int64_t, int64_t> by_start_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t end_ = 0;
};

class DeviceCodeWriter {
 public:
  explicit DeviceCodeWriter(const DeviceTasks& tasks)
      : tasks_(tasks), rows_(tasks.graph.row_dtypes.size()), expiring_(tasks.stages.size()) {}

  StreamCode write() {
    find_uses();
    for (int stage = 0; stage < std::ssize(tasks_.stages); ++stage) {
      write_stage(tasks_.stages[stage]);
      for (const Stretch stretch : expiring_[stage]) scratch_.give_back(stretch);
    }
    code_.strands.push_back(static_cast<uint32_t>(code_.instructions.size()));
    code_.bytes_per_lane = scratch_.most_bytes();
    if (code_.bytes_per_lane >= stream_own_rows)
      fail<ValueError>(program_call, "a region has too many rows");
    return std::move(code_);
  }

 private:
  struct RowUse {
    int block = -1;
    const Strand* writer = nullptr;
    int last_task = -1;
    int last_stage = -1;
    bool is_shared = false;
    bool is_own = false;
    Stretch stretch;
  };

  const Task& task_at(int number) const { return tasks_.graph.tasks[number]; }

  // Every pack then starts on 16 bytes, in a thread's own memory too.
  int64_t bytes_of_row(RowId row) const {
    return std::max(itemsize(tasks_.graph.row_dtypes[row]), 4);
  }

  void find_uses() {
    for (int block = 0; block < std::ssize(tasks_.blocks); ++block) {
      for (const RowId row : tasks_.blocks[block]) rows_[row].block = block;
    }
    for (int stage = 0; stage < std::ssize(tasks_.stages); ++stage) {
      for (const Strand& strand : tasks_.stages[stage]) {
        for (const int task : strand) note_uses(task, strand, stage);
      }
    }
  }

  void note_uses(int task, const Strand& strand, int stage) {
    for (const RowId row : task_at(task).reads) {
      if (row == no_row) continue;
      RowUse& use = rows_[row];
      use.is_shared |= use.writer != &strand;
      use.last_task = task;
      use.last_stage = stage;
    }
    for (const RowId row : task_at(task).writes) {
      if (row == no_row) continue;
      rows_[row].writer = &strand;
      rows_[row].last_task = task;
      rows_[row].last_stage = stage;
    }
  }

  void place_block(const std::vector<RowId>& block) {
    const int64_t bytes = bytes_of_row(block[0]);
    const Stretch whole = scratch_.take(bytes * std::ssize(block));
    int last_stage = 0;
    for (int64_t k = 0; k < std::ssize(block); ++k) {
      rows_[block[k]].stretch = {whole.first + k * bytes, bytes};
      last_stage = std::max(last_stage, rows_[block[k]].last_stage);
    }
    expiring_[last_stage].push_back(whole);
  }

  void place_row(RowId row, Arena& own) {
    RowUse& use = rows_[row];
    if (use.stretch.first >= 0) return;
    if (use.block >= 0) return place_block(tasks_.blocks[use.block]);
    if (!use.is_shared) {
      use.stretch = own.take(bytes_of_row(row));
      use.is_own = use.stretch.first + use.stretch.bytes <= stream_own_bytes;
      if (use.is_own) return;
      own.give_back(use.stretch);
    }
    use.stretch = scratch_.take(bytes_of_row(row));
    expiring_[use.last_stage].push_back(use.stretch);
  }

  void write_strand(const Strand& strand) {
    code_.strands.push_back(static_cast<uint32_t>(code_.instructions.size()));
    Arena own;
    for (const int number : strand) {
      const Task& task = task_at(number);
      for (const RowId row : task.writes) {
        if (row != no_row) place_row(row, own);
      }
      // A sum's terms, which follow its one target, are then aligned as packs.
      while (task.instruction.op == StreamOp::sum && code_.words.size() % 4 != 3)
        code_.words.push_back(0);
      append_instruction(code_, task, [&](RowId row) {
        if (row == no_row) return no_offset;
        return static_cast<uint32_t>(rows_[row].stretch.first) +
               (rows_[row].is_own ? stream_own_rows : 0);
      });
      for (const std::vector<RowId>* rows : {&task.reads, &task.writes}) {
        for (const RowId row : *rows) {
          if (row == no_row || !rows_[row].is_own || rows_[row].last_task != number) continue;
          own.give_back(rows_[row].stretch);
          rows_[row].last_task = -1;
        }
      }
    }
  }

  void write_stage(const Stage& stage) {
    const auto first_strand = static_cast<uint32_t>(code_.strands.size());
    for (const Strand& strand : stage) write_strand(strand);
    const auto written = std::span(code_.instructions).subspan(code_.strands[first_strand]);
    const DType dtype = written[0].dtype;
    const bool is_all_plain = is_float(dtype) && std::ranges::all_of(written, [&](const auto& in) {
                                return in.dtype == dtype && is_plain(in.op);
                              });
    code_.stages.push_back({first_strand, static_cast<uint32_t>(stage.size()),
                            is_all_plain ? std::optional(dtype) : std::nullopt});
  }

  const DeviceTasks& tasks_;
  std::vector<RowUse> rows_;
  Arena scratch_;
  /// These are the stretches of the scratch that each stage is the last to use.
  std::vector<std::vector<Stretch>> expiring_;
  StreamCode code_;
};

}  // namespace

StreamCode device_code_of(const DeviceTasks& tasks) { return DeviceCodeWriter(tasks).write(); }

}  // namespace xp::detail::program

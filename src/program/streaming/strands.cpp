#include "program/streaming/strands.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

namespace xp::detail::program {
namespace {

// A strand reads and writes at most about this many rows. A longer one keeps more rows to itself,
// and out of the device's memory, but its launch lasts as long as it does.
constexpr int64_t most_strand_work = 256;

RowId new_row(TaskGraph& graph, DType dtype) {
  graph.row_dtypes.push_back(dtype);
  return static_cast<RowId>(graph.row_dtypes.size()) - 1;
}

std::vector<int> writers_of_rows(const TaskGraph& graph) {
  std::vector<int> writers(graph.row_dtypes.size(), -1);
  for (int task = 0; task < std::ssize(graph.tasks); ++task) {
    for (const RowId row : graph.tasks[task].writes) {
      if (row != no_row) writers[row] = task;
    }
  }
  return writers;
}

// Adds tasks that write the sum of the rows, times their signs, to `total`.
void add_tree(TaskGraph& graph, std::vector<Scaled> parts, RowId total) {
  const DType dtype = graph.row_dtypes[total];
  while (true) {
    const bool is_last = parts.size() <= stream_block;
    std::vector<Scaled> sums;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (k % stream_block == 0) {
        sums.push_back({is_last ? total : new_row(graph, dtype), 1});
        graph.tasks.push_back({.instruction = {StreamOp::sum, dtype}, .writes = {sums.back().row}});
      }
      Task& sum = graph.tasks.back();
      sum.reads.insert(sum.reads.end(), {parts[k].row, no_row});
      sum.coefficients.push_back(parts[k].factor);
    }
    if (is_last) return;
    parts = std::move(sums);
  }
}

// A long reduction is a chain of tasks, each of which starts from the one before. This cuts the
// links, so that they can run at once, and adds their results at the end.
void unchain_sums(TaskGraph& graph) {
  const std::vector<int> writers = writers_of_rows(graph);
  std::vector<bool> is_continued(writers.size());
  for (const Task& task : graph.tasks) {
    if (task.continues_sum) is_continued[task.reads[0]] = true;
  }
  const auto count = static_cast<int>(graph.tasks.size());
  for (int last = 0; last < count; ++last) {
    if (!graph.tasks[last].continues_sum || is_continued[graph.tasks[last].writes[0]]) continue;
    const RowId total = graph.tasks[last].writes[0];
    graph.tasks[last].writes[0] = new_row(graph, graph.row_dtypes[total]);
    std::vector<Scaled> parts;
    double sign = 1;
    for (int link = last;;) {
      Task& task = graph.tasks[link];
      if (!task.continues_sum || task.coefficients.size() > 1)
        parts.push_back({task.writes[0], sign});
      if (!std::exchange(task.continues_sum, false)) break;
      link = writers[task.reads[0]];
      sign *= task.coefficients[0];
      task.reads.erase(task.reads.begin(), task.reads.begin() + 2);
      task.coefficients.erase(task.coefficients.begin());
    }
    std::ranges::reverse(parts);
    add_tree(graph, std::move(parts), total);
  }
}

// Puts the rows of each library call in blocks. A row can lie in only one, so it is copied if it is
// in another already, unless the call can use that block as it is.
class BlockBuilder {
 public:
  explicit BlockBuilder(TaskGraph& graph) : graph_(graph), seats_(graph.row_dtypes.size()) {}

  std::vector<std::vector<RowId>> build() {
    for (Task& task : graph_.tasks) {
      if (task.instruction.is_library_call) seat(task.writes, task.instruction.dtype);
    }
    for (Task& task : graph_.tasks) {
      const StreamInstruction& in = task.instruction;
      if (!in.is_library_call) continue;
      if (in.op == StreamOp::product && each_lies_side_by_side(task.reads, in.split)) continue;
      const std::size_t split = in.op == StreamOp::outer ? in.split : 0;
      seat(std::span(task.reads).first(split), in.dtype);
      seat(std::span(task.reads).subspan(split), in.dtype);
    }
    std::ranges::move(copies_, std::back_inserter(graph_.tasks));
    return std::move(blocks_);
  }

 private:
  struct Seat {
    int block = -1;
    std::size_t position = 0;
  };

  bool lie_side_by_side(std::span<const RowId> rows) const {
    if (rows[0] == no_row || seats_[rows[0]].block < 0) return false;
    const auto rest = std::span(blocks_[seats_[rows[0]].block]).subspan(seats_[rows[0]].position);
    return rest.size() >= rows.size() && std::ranges::equal(rest.first(rows.size()), rows);
  }

  bool each_lies_side_by_side(std::span<const RowId> rows, std::size_t length) const {
    while (!rows.empty() && lie_side_by_side(rows.first(length))) rows = rows.subspan(length);
    return rows.empty();
  }

  void seat(std::span<RowId> rows, DType dtype) {
    if (rows.empty() || lie_side_by_side(rows)) return;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (const RowId given = rows[k]; given == no_row || seats_[given].block >= 0) {
        rows[k] = new_row(graph_, dtype);
        seats_.emplace_back();
        if (given != no_row) copies_.push_back({{StreamOp::convert, dtype}, {given}, {rows[k]}});
      }
      seats_[rows[k]] = {static_cast<int>(blocks_.size()), k};
    }
    blocks_.emplace_back(rows.begin(), rows.end());
  }

  TaskGraph& graph_;
  std::vector<Seat> seats_;
  std::vector<std::vector<RowId>> blocks_;
  std::vector<Task> copies_;
};

bool fills_a_row(const Task& task) {
  return task.instruction.op == StreamOp::constant || task.instruction.op == StreamOp::uniform;
}

// Each user fills its own row with a constant, which is cheaper than to read one from memory, and
// keeps the constant from tying the users together.
void repeat_constants(TaskGraph& graph) {
  const std::vector<int> writers = writers_of_rows(graph);
  std::vector<Task> repeats;
  for (Task& task : graph.tasks) {
    if (task.instruction.is_library_call) continue;
    for (RowId& row : task.reads) {
      if (row == no_row || !fills_a_row(graph.tasks[writers[row]])) continue;
      repeats.push_back(graph.tasks[writers[row]]);
      row = repeats.back().writes[0] = new_row(graph, graph.row_dtypes[row]);
    }
  }
  std::ranges::move(repeats, std::back_inserter(graph.tasks));
}

int64_t work_of(const Task& task) {
  if (fills_a_row(task)) return 0;
  if (task.instruction.op == StreamOp::product)
    return std::ssize(task.reads) * (std::ssize(task.writes) + 3) / 4;
  return 1 + std::ssize(task.writes) + std::ssize(task.reads) -
         std::ranges::count(task.reads, no_row);
}

// This goes from the goals back to the sources. A task joins the strands of its earliest users, if
// they are short enough together, and else starts a strand one launch before them. A row with one
// user thus mostly stays in its thread, and one that many need is made once.
//
// A depth counts the stages from the end: the library calls are at even ones.
class Weaver {
 public:
  explicit Weaver(const TaskGraph& graph)
      : tasks_(graph.tasks),
        order_(order_of_tasks(graph)),
        users_(tasks_.size()),
        depths_(tasks_.size()),
        leaders_(tasks_.size()),
        work_(tasks_.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    const std::vector<int> writers = writers_of_rows(graph);
    for (const int task : order_) {
      for (const RowId row : tasks_[task].reads) {
        if (row == no_row) continue;
        std::vector<int>& users = users_[writers[row]];
        if (users.empty() || users.back() != task) users.push_back(task);
      }
    }
  }

  std::vector<Stage> weave() {
    int deepest = 0;
    for (const int task : order_ | std::views::reverse) {
      place(task);
      deepest = std::max(deepest, depths_[task]);
    }
    std::vector<Stage> stages(deepest + 1);
    std::vector<int> strand_of(tasks_.size(), -1);
    for (const int task : order_) {
      Stage& stage = stages[deepest - depths_[task]];
      int& strand = strand_of[leader_of(task)];
      if (strand < 0) {
        strand = static_cast<int>(stage.size());
        stage.emplace_back();
      }
      stage[strand].push_back(task);
    }
    std::erase_if(stages, [](const Stage& stage) { return stage.empty(); });
    return stages;
  }

 private:
  // The tasks of a strand are a disjoint set, whose leader holds the work of all.
  int leader_of(int task) {
    while (leaders_[task] != task) task = leaders_[task] = leaders_[leaders_[task]];
    return task;
  }

  void place(int task) {
    int& depth = depths_[task];
    if (tasks_[task].instruction.is_library_call) {
      for (const int user : users_[task]) depth = std::max(depth, (depths_[user] + 2) & ~1);
      return;
    }
    depth = 1;
    for (const int user : users_[task]) depth = std::max(depth, depths_[user] | 1);
    std::vector<int> strands;
    for (const int user : users_[task]) {
      if (depths_[user] == depth) strands.push_back(leader_of(user));
    }
    std::ranges::sort(strands);
    strands.erase(std::ranges::unique(strands).begin(), strands.end());
    int64_t together = work_[task] = work_of(tasks_[task]);
    for (const int strand : strands) together += work_[strand];
    if (!strands.empty() && together > most_strand_work && !fills_a_row(tasks_[task])) {
      depth += 2;
      return;
    }
    for (const int strand : strands) leaders_[strand] = task;
    work_[task] = together;
  }

  const std::vector<Task>& tasks_;
  std::vector<int> order_;
  std::vector<std::vector<int>> users_;
  std::vector<int> depths_;
  std::vector<int> leaders_;
  std::vector<int64_t> work_;
};

}  // namespace

DeviceTasks in_strands(TaskGraph graph) {
  unchain_sums(graph);
  std::vector<std::vector<RowId>> blocks = BlockBuilder(graph).build();
  repeat_constants(graph);
  std::vector<Stage> stages = Weaver(graph).weave();
  return {std::move(graph), std::move(blocks), std::move(stages)};
}

}  // namespace xp::detail::program

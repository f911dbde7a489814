// The order of a region's tasks decides how many rows are alive at once, and so which cache they
// fit in. The search goes depth first from each goal, so that a row is made just before its first
// use. That alone would keep the terms of a later goal alive until its turn. So whenever the
// sources that have run are enough for an anchor, such as a write or a part of a long sum, it runs
// next.
//
// A backward pass still finds all the rows of the forward one waiting for it. An eager search also
// runs the users of each new row at once, which weaves the two passes together. It can make rows
// too early instead, so both searches are tried.
//
// An anchor may also need a source that the first goal does not, as the gradient of a product's one
// factor needs the other. A search that pulls runs an anchor once it has half of its sources' rows.

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "program/streaming/tasks.hpp"

namespace xp::detail::program {
namespace {

// A task with more users than this makes something that many parts share, and starts none of them.
constexpr std::size_t most_eager_users = 12;

// An anchor that has more tasks behind it, up to its sources and other anchors, never pulls.
constexpr std::size_t most_tasks_behind_an_anchor = 2000;
// With no more rows than this alive, a tile fits the second cache, and other searches gain little.
constexpr int few_live_rows = 512;

struct Search {
  bool is_eager = false;
  bool pulls = false;
};

class Scheduler {
 public:
  Scheduler(const TaskGraph& graph, Search search)
      : tasks_(graph.tasks), is_eager_(search.is_eager), states_(tasks_.size()) {
    // The parts of a product that narrows all write the same rows.
    std::vector<std::vector<int>> writers(graph.row_dtypes.size());
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      for (const RowId row : tasks_[task].writes) {
        if (row != no_row) writers[row].push_back(task);
      }
    }
    std::vector<int> last_user(tasks_.size(), -1);
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      for (const RowId row : tasks_[task].reads) {
        if (row == no_row) continue;
        for (const int writer : writers[row]) {
          if (std::exchange(last_user[writer], task) == task) continue;
          states_[task].needs.push_back(writer);
          states_[writer].users.push_back(task);
        }
      }
      states_[task].waiting = static_cast<int>(states_[task].needs.size());
    }
    for (int task = 0; task < std::ssize(tasks_) && search.pulls; ++task) {
      if (tasks_[task].is_anchor) watch_sources_of(task);
    }
  }

  std::vector<int> run() {
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      if (states_[task].needs.empty() && !tasks_[task].is_source) spread_from(task);
    }
    // The checks of indices are goals too, and come first in the list, but no reason to start
    // there.
    for (const bool checks : {false, true}) {
      for (int task = 0; task < std::ssize(tasks_); ++task) {
        if (tasks_[task].is_goal && tasks_[task].is_anchor != checks) search_from(task);
      }
    }
    return std::move(order_);
  }

 private:
  struct State {
    std::vector<int> needs;
    std::vector<int> users;
    /// This counts the needs that still lead to a source that has not run.
    int waiting = 0;
    std::size_t next_need = 0;
    bool is_done = false;

    /// These are the anchors that hear when this source or anchor has run.
    std::vector<int> watchers;
    /// An anchor pulls once no earlier anchor is left, and its sources have given half their rows.
    int anchors_left = 0;
    int64_t rows_of_sources = 0;
    int64_t rows_given = 0;
    int seen_by = -1;
  };

  void watch_sources_of(int anchor) {
    std::vector<int> found{anchor};
    std::vector<int> watched;
    for (std::size_t next = 0; next < found.size(); ++next) {
      if (found.size() + states_[found[next]].needs.size() > most_tasks_behind_an_anchor) return;
      for (const int need : states_[found[next]].needs) {
        if (std::exchange(states_[need].seen_by, anchor) == anchor) continue;
        (tasks_[need].is_source || tasks_[need].is_anchor ? watched : found).push_back(need);
      }
    }
    for (const int task : watched) {
      states_[task].watchers.push_back(anchor);
      if (tasks_[task].is_anchor) {
        ++states_[anchor].anchors_left;
      } else {
        states_[anchor].rows_of_sources += std::ssize(tasks_[task].writes);
      }
    }
  }

  void tell_watchers(int task) {
    for (const int anchor : states_[task].watchers) {
      State& state = states_[anchor];
      if (tasks_[task].is_anchor) {
        --state.anchors_left;
      } else {
        state.rows_given += std::ssize(tasks_[task].writes);
      }
      if (state.anchors_left == 0 && 2 * state.rows_given >= state.rows_of_sources)
        ready_anchors_.push_back(anchor);
    }
  }

  // The task needs no further source, and that may now hold for its users too.
  void spread_from(int start) {
    std::vector<int> found{start};
    for (std::size_t next = 0; next < found.size(); ++next) {
      for (const int user : states_[found[next]].users) {
        if (--states_[user].waiting > 0 || tasks_[user].is_source) continue;
        found.push_back(user);
        if (tasks_[user].is_anchor) ready_anchors_.push_back(user);
      }
    }
  }

  bool lacks_one_read_at_most(int task) const {
    const auto is_done = [&](int other) { return states_[other].is_done; };
    int missing = 0;
    // The last needs are seldom done before the first, so a long list is soon turned down.
    for (const int need : states_[task].needs | std::views::reverse) {
      if (is_done(need)) continue;
      if (++missing > 1 || tasks_[need].instruction.op != StreamOp::read ||
          !std::ranges::all_of(states_[need].needs, is_done))
        return false;
    }
    return true;
  }

  void push_users(int task, std::vector<int>& stack) const {
    if (states_[task].users.size() > most_eager_users) return;
    std::ranges::copy_if(states_[task].users, std::back_inserter(stack), [&](int user) {
      return !tasks_[user].is_source && lacks_one_read_at_most(user);
    });
  }

  void search_from(int goal) {
    std::vector<int> stack{goal};
    while (!stack.empty()) {
      const int task = stack.back();
      State& state = states_[task];
      while (state.next_need < state.needs.size() && states_[state.needs[state.next_need]].is_done)
        ++state.next_need;
      if (state.next_need < state.needs.size()) {
        stack.push_back(state.needs[state.next_need]);
        continue;
      }
      stack.pop_back();
      if (std::exchange(state.is_done, true)) continue;
      order_.push_back(task);
      if (tasks_[task].is_source) spread_from(task);
      tell_watchers(task);
      if (tasks_[task].is_anchor) {
        stack.insert(stack.end(), ready_anchors_.rbegin(), ready_anchors_.rend());
        ready_anchors_.clear();
      } else if (is_eager_ && !tasks_[task].is_source) {
        push_users(task, stack);
      }
    }
  }

  const std::vector<Task>& tasks_;
  bool is_eager_;
  std::vector<State> states_;
  std::vector<int> ready_anchors_;
  std::vector<int> order_;
};

int most_live_rows(const TaskGraph& graph, const std::vector<int>& order) {
  std::vector<bool> is_live(graph.row_dtypes.size());
  int live = 0;
  int most = 0;
  const auto mark = [&](const std::vector<RowId>& rows, bool as_live) {
    for (const RowId row : rows) {
      if (row == no_row || is_live[row] == as_live) continue;
      is_live[row] = as_live;
      live += as_live ? 1 : -1;
    }
  };
  for (const int task : order | std::views::reverse) {
    // This misses the sums of a product that narrows between its parts, but they are few.
    mark(graph.tasks[task].writes, false);
    mark(graph.tasks[task].reads, true);
    most = std::max(most, live);
  }
  return most;
}

}  // namespace

std::vector<int> order_of_tasks(const TaskGraph& graph) {
  std::vector<int> best;
  int fewest = INT32_MAX;
  for (const Search search :
       {Search{}, {.is_eager = true}, {.pulls = true}, {.is_eager = true, .pulls = true}}) {
    if (search.pulls && fewest <= few_live_rows) break;
    std::vector<int> order = Scheduler(graph, search).run();
    if (const int live = most_live_rows(graph, order); live < fewest) {
      fewest = live;
      best = std::move(order);
    }
  }
  return best;
}

}  // namespace xp::detail::program

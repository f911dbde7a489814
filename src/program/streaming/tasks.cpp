#include "program/streaming/tasks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace xp::detail::program {
namespace {

using kernels::StreamRole;

// A longer sum goes on in another instruction, so that its terms need not all be alive at once.
constexpr std::size_t most_sum_terms = stream_block + 1;
// Up to this many sums each compute a product of rows for themselves, and so need no row for it.
constexpr int most_repeated_products = 2;
// The host cuts a product with a matrix into blocks of this many columns, or of this many inputs.
constexpr int64_t block_columns = int64_t{4} * stream_panel;
constexpr int64_t block_inputs = 32;
// A device leaves a matrix with this many entries to its library.
constexpr int64_t library_matrix_entries = 512;

uint32_t narrowed(int64_t number) { return static_cast<uint32_t>(number); }

class TaskBuilder {
 public:
  TaskBuilder(const RowGraph& rows, Machine machine)
      : rows_(rows),
        on_host_(machine == Machine::host),
        uses_(rows.size()),
        uses_in_sums_(rows.size()),
        sums_(rows.size()) {
    for (RowId row = 0; row < rows.size(); ++row) graph_.row_dtypes.push_back(rows[row].dtype);
  }

  TaskGraph build() {
    count_uses();
    for (RowId row = 0; row < rows_.size(); ++row) {
      if (uses_[row] > 0) add_row(row);
    }
    for (std::optional<Task>& sum : sums_) {
      if (sum) graph_.tasks.push_back(std::move(*sum));
    }
    for (auto& [key, block] : read_blocks_) {
      const auto is_used = [](RowId row) { return row != no_row; };
      const auto first = std::ranges::find_if(block.writes, is_used);
      block.instruction.element += narrowed(first - block.writes.begin());
      block.writes.erase(block.writes.begin(), first);
      graph_.tasks.push_back(std::move(block));
    }
    const std::vector<int> depths = on_host_ ? std::vector<int>() : depths_of_products();
    for (const auto& [number, columns] : product_columns_) {
      const DenseProduct& product = rows_.products[number];
      on_host_ ? add_host_product(product, columns)
               : add_device_product(product, columns, depths[number]);
    }
    // The widest result goes first, and the narrow ones follow as their terms come to hand.
    std::vector<const Write*> writes;
    writes.reserve(rows_.writes.size());
    for (const Write& write : rows_.writes) writes.push_back(&write);
    std::ranges::stable_sort(writes, std::greater(),
                             [&](const Write* write) { return rows_.places[write->place].width; });
    for (const Write* write : writes) add_write(*write);
    return std::move(graph_);
  }

 private:
  void count_uses() {
    for (const Write& write : rows_.writes) {
      for (const RowId row : write.rows) ++uses_[row];
      if (write.indices != no_row) ++uses_[write.indices];
    }
    std::vector<bool> is_counted(rows_.products.size());
    for (RowId id = rows_.size() - 1; id >= 0; --id) {
      const Row& row = rows_[id];
      // An index is wrong even if nothing comes of it.
      if (row.kind == Row::Kind::resolve) ++uses_[id];
      if (uses_[id] == 0) continue;
      for (std::size_t k = 0; k < row.operands.size() && row.operands[k] != no_row; ++k) {
        ++uses_[row.operands[k]];
        // A sum that computes a product multiplies one of its factors by the coefficient first, and
        // rounds only the first of two equal products.
        if (row.kind == Row::Kind::sum && k < row.coefficients.size() &&
            is_moderate(row.coefficients[k]) && row.operands[0] != row.operands[1])
          ++uses_in_sums_[row.operands[k]];
      }
      if (row.kind != Row::Kind::product || is_counted[row.place]) continue;
      is_counted[row.place] = true;
      for (const RowId input : rows_.products[row.place].inputs) ++uses_[input];
    }
  }

  bool is_inlined_product(RowId row) const {
    return rows_[row].kind == Row::Kind::times && uses_[row] == uses_in_sums_[row] &&
           uses_[row] <= most_repeated_products;
  }

  void add_term(Task& sum, RowId row, double coefficient) const {
    const bool inlines = is_inlined_product(row);
    sum.reads.push_back(inlines ? rows_[row].operands[0] : row);
    sum.reads.push_back(inlines ? rows_[row].operands[1] : no_row);
    sum.coefficients.push_back(coefficient);
  }

  // A sum that only this one uses becomes its first terms. The additions thus stay in their order,
  // and no factor but -1 is multiplied into a difference.
  void add_sum(RowId id) {
    const Row& row = rows_[id];
    Task sum{{StreamOp::sum, row.dtype}};
    const auto prefix_length = [&](int k) {
      const RowId operand = row.operands[k];
      const bool joins = operand != no_row && rows_[operand].kind == Row::Kind::sum &&
                         uses_[operand] == 1 && std::abs(row.coefficients[k]) == 1;
      return joins ? sums_[operand]->coefficients.size() : 0;
    };
    const int first = prefix_length(1) > prefix_length(0) ? 1 : 0;
    const std::size_t length = prefix_length(first);
    if (length > 0 && length < most_sum_terms) {
      sum = *std::exchange(sums_[row.operands[first]], std::nullopt);
      for (double& coefficient : sum.coefficients) coefficient *= row.coefficients[first];
    } else {
      add_term(sum, row.operands[first], row.coefficients[first]);
      if (length > 0)
        sum.continues_sum = sum.is_anchor = sums_[row.operands[first]]->is_anchor = true;
    }
    if (row.operands[1 - first] != no_row)
      add_term(sum, row.operands[1 - first], row.coefficients[1 - first]);
    if (rows_.is_kept_in_order(id)) sum.continues_sum = false;
    sum.writes = {id};
    sums_[id] = std::move(sum);
  }

  void add_read(RowId id) {
    const Row& row = rows_[id];
    const int64_t first = row.element / stream_block * stream_block;
    Task fresh{{.op = StreamOp::read,
                .dtype = row.dtype,
                .place = narrowed(row.place),
                .element = narrowed(first)}};
    if (row.operands[0] != no_row) fresh.reads = {row.operands[0]};
    fresh.is_source = true;
    Task& block = read_blocks_.try_emplace({row.place, row.operands[0], first}, std::move(fresh))
                      .first->second;
    block.writes.resize(std::max<std::size_t>(block.writes.size(), row.element - first + 1),
                        no_row);
    block.writes[row.element - first] = id;
  }

  void add_row(RowId id) {
    using enum Row::Kind;
    const Row& row = rows_[id];
    if (row.kind == sum) return add_sum(id);
    if (row.kind == read) return add_read(id);
    if (row.kind == product) {
      std::vector<RowId>& columns = product_columns_[row.place];
      columns.resize(rows_.products[row.place].columns, no_row);
      columns[row.element] = id;
      return;
    }
    if (is_inlined_product(id)) return;
    // These are in the order of Row::Kind.
    constexpr StreamOp ops[] = {StreamOp::constant, StreamOp::uniform, StreamOp::position,
                                StreamOp::resolve,  StreamOp::read,    StreamOp::map,
                                StreamOp::convert,  StreamOp::choose,  StreamOp::sum};
    Task task{{.op = ops[static_cast<int>(row.kind)],
               .dtype = row.dtype,
               .function = row.function,
               .place = narrowed(row.place)}};
    std::ranges::copy_if(row.operands, std::back_inserter(task.reads),
                         [](RowId operand) { return operand != no_row; });
    task.writes = {id};
    task.bits = row.element;
    task.is_goal = row.kind == resolve;
    if (row.kind == uniform) task.instruction.element = narrowed(row.element);
    if (row.kind == times) task.coefficients = {1};
    if (!task.reads.empty()) task.instruction.source = rows_[task.reads.back()].dtype;
    // A comparison computes in the dtype of its operands.
    if (row.kind == map) task.instruction.dtype = task.instruction.source;
    graph_.tasks.push_back(std::move(task));
  }

  // A depth counts the products on the longest way to a product's inputs.
  std::vector<int> depths_of_products() const {
    std::vector<int> of_products(rows_.products.size(), -1);
    std::vector<int> of_rows(rows_.size());
    for (RowId id = 0; id < rows_.size(); ++id) {
      const Row& row = rows_[id];
      for (const RowId operand : row.operands) {
        if (operand != no_row) of_rows[id] = std::max(of_rows[id], of_rows[operand]);
      }
      if (row.kind != Row::Kind::product) continue;
      int& depth = of_products[row.place];
      if (depth < 0) {
        for (const RowId input : rows_.products[row.place].inputs)
          depth = std::max(depth, of_rows[input]);
      }
      of_rows[id] = depth + 1;
    }
    return of_products;
  }

  StreamInstruction instruction_for(const DenseProduct& product) const {
    return {.op = StreamOp::product,
            .dtype = rows_[product.inputs[0]].dtype,
            .place = narrowed(product.place)};
  }

  // Products of one depth do not need each other, so those by one matrix become one library call.
  // An equivariant layer has one for each component of a feature.
  void add_device_product(const DenseProduct& product, const std::vector<RowId>& columns,
                          int depth) {
    Task call{.instruction = instruction_for(product), .is_source = true};
    std::size_t number = graph_.tasks.size();
    if (std::ssize(product.inputs) * product.columns >= library_matrix_entries) {
      call.instruction.is_library_call = true;
      call.instruction.split = narrowed(std::ssize(product.inputs));
      number = batches_.try_emplace({product.place, depth}, number).first->second;
    }
    if (number == graph_.tasks.size()) graph_.tasks.push_back(std::move(call));
    Task& task = graph_.tasks[number];
    task.reads.insert(task.reads.end(), product.inputs.begin(), product.inputs.end());
    task.writes.insert(task.writes.end(), columns.begin(), columns.end());
  }

  void add_host_product(const DenseProduct& product, std::vector<RowId> columns) {
    const int64_t inner = std::ssize(product.inputs);
    if (columns.size() % 2 != 0) columns.push_back(no_row);
    // A product that narrows many rows takes them as they come, in any order, and keeps its few
    // sums alive. Any other makes its columns as they are needed.
    const bool narrows = inner > 2 * product.columns && inner > 2 * block_inputs;
    const std::vector<RowId>& cut = narrows ? product.inputs : columns;
    const int64_t block = narrows ? block_inputs : block_columns;
    for (int64_t first = 0; first < std::ssize(cut); first += block) {
      const std::vector part(cut.begin() + first,
                             cut.begin() + std::min(first + block, std::ssize(cut)));
      if (std::ranges::count(part, no_row) == std::ssize(part)) continue;
      Task task{instruction_for(product), narrows ? part : product.inputs,
                narrows ? columns : part};
      (narrows ? task.instruction.split : task.instruction.element) = narrowed(first);
      (narrows ? task.is_anchor : task.is_source) = true;
      graph_.tasks.push_back(std::move(task));
    }
  }

  void add_write(const Write& write) {
    const Place& place = rows_.places[write.place];
    const StreamOp op = place.role == StreamRole::store     ? StreamOp::store
                        : place.role == StreamRole::scatter ? StreamOp::scatter
                        : place.role == StreamRole::total   ? StreamOp::total
                                                            : StreamOp::outer;
    const bool is_library_call = !on_host_ && (op == StreamOp::total || op == StreamOp::outer);
    const int64_t count = std::ssize(write.rows);
    const int64_t block = is_library_call || op == StreamOp::outer ? count : stream_block;
    for (int64_t first = 0; first < count; first += block) {
      Task task{{.op = op,
                 .dtype = rows_[write.rows[0]].dtype,
                 .function = kernels::function_of(place.combine),
                 .is_library_call = is_library_call,
                 .place = narrowed(write.place),
                 .element = narrowed(write.element + first),
                 .split = narrowed(write.split)},
                {write.rows.begin() + first, write.rows.begin() + std::min(first + block, count)}};
      if (op == StreamOp::scatter) task.reads.push_back(write.indices);
      task.factor = write.factor;
      task.is_goal = task.is_anchor = true;
      graph_.tasks.push_back(std::move(task));
    }
  }

  const RowGraph& rows_;
  bool on_host_;
  std::vector<int> uses_;
  std::vector<int> uses_in_sums_;
  TaskGraph graph_;
  /// These may still grow, or become part of another.
  std::vector<std::optional<Task>> sums_;
  std::map<std::tuple<int, RowId, int64_t>, Task> read_blocks_;
  std::map<int, std::vector<RowId>> product_columns_;
  /// These are the tasks of a device's library calls, by place and depth.
  std::map<std::pair<int, int>, std::size_t> batches_;
};

}  // namespace

TaskGraph tasks_of(const RowGraph& rows, Machine machine) {
  return TaskBuilder(rows, machine).build();
}

}  // namespace xp::detail::program

#include "core/runtime.hpp"
#include "kernels/shared/index_tools.hpp"
#include "ops/sparse_rows.hpp"
#include "primitives/composition.hpp"
#include "primitives/indices.hpp"
#include "primitives/sparse_state.hpp"

namespace xp {
namespace detail {
namespace {

void require_int32_extent(const Call& call, const char* things, int64_t count) {
  if (count < 0 || count > highest<int32_t>)
    fail<ValueError>(call.name(), "the graph has ", count, " ", things,
                     ", which is outside [0, 2^31 - 1]");
}

// A default-constructed graph has no offsets at all.
Array own_offsets(const Call& call, const Array& offsets) {
  return read_only(offsets.size() == 0 ? filled_with(call, {1}, int64, 0)
                                       : dense_copy(offsets, int64));
}

}  // namespace

const SparseState::Transpose& SparseState::transpose() const {
  std::call_once(transposed, [&] {
    if (cached.graph) return;
    const CaptureSwitch paused(nullptr);
    const Call call("xp::SparsePlan::transpose",
                    {{"the graph", &offsets}, {"the graph", &columns}});
    const kernels::SortedIndex sorted = kernels::sort_indices(call, columns, num_columns);
    auto graph = std::make_shared<SparseState>();
    graph->offsets = read_only(kernels::offsets_of_segments(call, sorted.targets, num_columns));
    graph->columns = read_only(
        take_valid(kernels::rows_of_entries(call, offsets, columns.size()), sorted.positions, 0));
    graph->num_columns = row_count(offsets);
    cached = {std::move(graph), read_only(sorted.positions)};
    runtime::fence(call.instance());  // the next user may be on another instance
  });
  return cached;
}

}  // namespace detail

using namespace detail;

SparsePlan::SparsePlan(const Array& row_offsets, const Array& column_indices,
                       const SparsePlanOptions& options) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::SparsePlan",
                  {{"row_offsets", &row_offsets}, {"column_indices", &column_indices}});
  require_rank(call, "column_indices", column_indices, 1);
  require_integers(call, "column_indices", column_indices);
  check_rows(call, row_offsets, column_indices.size(), nullptr, true);
  require_int32_extent(call, "rows", row_count(row_offsets));
  require_int32_extent(call, "columns", options.num_columns.value_or(0));
  const IndexSummary summary = kernels::summarize(call, column_indices);
  Indexer(call, "column_indices", column_indices, IndexOptions{Indices::unchecked}, nullptr, 0,
          options.num_columns.value_or(highest<int32_t>))
      .verify(summary);

  auto state = std::make_shared<SparseState>();
  state->offsets = own_offsets(call, row_offsets);
  state->columns = read_only(dense_copy(column_indices, int32));
  const int64_t used = std::max<int64_t>(summary.highest, -1) + 1;
  state->num_columns = options.num_columns.value_or(std::max(used, row_count(row_offsets)));
  if (!options.num_columns) state->columns_used = used;
  state_ = std::move(state);
}

SparsePlan SparsePlan::square(const Array& offsets, const Array& columns) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::SparsePlan", {{"the graph", &offsets}});
  auto state = std::make_shared<SparseState>();
  state->offsets = offsets.size() == 0 ? own_offsets(call, offsets) : offsets;
  state->columns = columns;
  state->num_columns = row_count(offsets);
  return SparsePlan(std::move(state));
}

int64_t SparsePlan::num_columns() const { return state_->num_columns; }
const Array& SparsePlan::offsets() const { return state_->offsets; }
const Array& SparsePlan::columns() const { return state_->columns; }
SparsePlan SparsePlan::transpose() const { return SparsePlan(state_->transpose().graph); }
const Array& SparsePlan::transpose_order() const { return state_->transpose().order; }

SparsePlan pairs_within_rows(const Array& row_offsets) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::pairs_within_rows", {{"row_offsets", &row_offsets}});
  check_rows(call, row_offsets, std::nullopt, nullptr, true);
  const Array starts = own_offsets(call, row_offsets);
  const auto members = starts(-1).item<int64_t>();
  require_int32_extent(call, "rows", members);
  const Array groups = kernels::rows_of_entries(call, starts, members);
  const Array offsets =
      cumulative_sum(take_valid(diff(starts), groups, 0), {.include_initial = true});
  const Shape pairs{offsets(-1).item<int64_t>()};
  const Array columns = call.allocate(pairs, int32);
  const Array mirrors = call.allocate(pairs, int64);
  kernels::list_pairs(call, columns, mirrors, offsets, starts, groups);

  // The graph is symmetric, so its transpose costs nothing more.
  const auto make = [&] {
    auto state = std::make_shared<SparseState>();
    state->offsets = read_only(offsets);
    state->columns = read_only(columns);
    state->num_columns = members;
    return state;
  };
  const auto state = make();
  state->cached = {make(), read_only(mirrors)};
  return SparseState::as_plan(state);
}

}  // namespace xp

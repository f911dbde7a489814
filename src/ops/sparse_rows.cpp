#include "ops/sparse_rows.hpp"

#include "core/capture.hpp"
#include "kernels/shared/index_tools.hpp"

namespace xp::detail {
namespace {

[[noreturn]] void throw_row_fault(const Call& call, kernels::RowFault fault, const Array& offsets,
                                  std::optional<int64_t> entries, const Array* row_order) {
  const int64_t at = fault.position;
  if (fault.kind == kernels::RowFault::row_order) {
    fail<ValueError>(call.name(), "row_order[", at, "] = ", element_at(call, *row_order, at),
                     " is repeated or out of range; row_order must be a permutation of the ",
                     row_count(offsets), " rows");
  }
  const std::string entry = join({"row_offsets[", at, "] = ", element_at(call, offsets, at)});
  if (at == offsets.size() - 1 && entries)
    fail<ValueError>(call.name(), entry,
                     ", but the offsets must rise from 0 to the number of entries, ", *entries);
  if (at == 0) fail<ValueError>(call.name(), entry, ", but the offsets must start at 0");
  fail<ValueError>(call.name(), entry, " is below row_offsets[", at - 1,
                   "] = ", element_at(call, offsets, at - 1), "; the offsets must never decrease");
}

}  // namespace

void check_rows(const Call& call, const Array& offsets, std::optional<int64_t> entries,
                const Array* row_order, bool check_contents) {
  require_rank(call, "row_offsets", offsets, 1);
  require_integers(call, "row_offsets", offsets);
  if (row_order != nullptr) {
    require_integers(call, "row_order", *row_order);
    if (row_order->shape() != Shape{row_count(offsets)}) {
      fail<ShapeError>(call.name(), "row_order has shape ", row_order->shape(),
                       ", but the graph has ", row_count(offsets), " rows");
    }
  }
  if (row_count(offsets) == 0 && entries.value_or(0) > 0) {
    fail<ValueError>(call.name(), "row_offsets describes no rows, but there are ", *entries,
                     " entries");
  }
  // A default-constructed graph has no offsets at all.
  // A program checks the offsets when it runs.
  if (!check_contents || is_capturing() || offsets.size() == 0) return;
  if (const auto fault = kernels::find_row_fault(call, offsets, entries, row_order)) {
    throw_row_fault(call, *fault, offsets, entries, row_order);
  }
}

Array rows_by_length(const Rows& rows, DType dtype, const GraphOptions& options,
                     Destination destination) {
  const CaptureSwitch paused(nullptr);
  const Call call("xp::rows_by_length", {{"row_offsets", &rows.offsets}}, destination);
  check_rows(call, rows.offsets, rows.entries, nullptr, options.check && !rows.is_checked);
  const int64_t count = row_count(rows.offsets);
  if (!is_integer(dtype))
    fail<TypeError>(call.name(), "out must hold integers, but has dtype ", dtype);
  if (count > 0 && !ScalarAccess::fits(count - 1, dtype))
    fail<ValueError>(call.name(), "the graph has ", count, " rows, too many for ", dtype);
  Array order = call.result({count}, dtype);
  kernels::copy(
      call, order,
      kernels::rows_longest_first(call, rows.offsets, rows.entries.value_or(highest<int64_t>)));
  return order;
}

void throw_other_graph(const char* name, const char* argument) {
  fail<ValueError>(
      name, argument,
      " is a matrix on another graph; pass its values if the two have the same pattern");
}

}  // namespace xp::detail

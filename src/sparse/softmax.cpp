#include <algorithm>

#include "kernels/index_tools.hpp"
#include "ops/operands.hpp"

namespace xp::detail {
namespace {

int64_t row_count(const Array& offsets) { return std::max<int64_t>(offsets.size() - 1, 0); }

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
  if (!check_contents || offsets.size() == 0) return;
  if (const auto fault = kernels::find_row_fault(call, offsets, entries, row_order)) {
    throw_row_fault(call, *fault, offsets, entries, row_order);
  }
}

Array as_batched(const Array& array) {
  return array.ndim() == 2 ? array
                           : restride(array, {1, array.shape()[0]}, {0, array.strides()[0]});
}

Array run_softmax(const char* name, const Rows& rows, const char* argument, const Array& input,
                  const Array* dy, const SoftmaxOptions& options, Destination destination) {
  const Array* row_order = options.row_order ? &*options.row_order : nullptr;
  const Call call(
      name,
      {{argument, &input}, {"dy", dy}, {"row_offsets", &rows.offsets}, {"row_order", row_order}},
      destination);
  require_floats(call, argument, input);
  if (input.ndim() != 1 && input.ndim() != 2) {
    fail<ShapeError>(name, argument, " must have shape (nnz,) or (batch, nnz), but has shape ",
                     input.shape());
  }
  const int64_t entries = input.shape()[input.ndim() - 1];
  if (rows.entries && *rows.entries != entries) {
    fail<ShapeError>(name, argument, " has shape ", input.shape(), ", but the graph has ",
                     *rows.entries, " entries");
  }
  if (dy != nullptr) {
    if (dy->dtype() != input.dtype())
      fail<TypeError>(name, "dy has dtype ", dy->dtype(), ", but y has dtype ", input.dtype());
    if (dy->shape() != input.shape())
      fail<ShapeError>(name, "dy has shape ", dy->shape(), ", but y has shape ", input.shape());
  }
  check_rows(call, rows.offsets, entries, row_order, options.check);

  Array result = call.result(input.shape(), input.dtype(), order_of(input));
  const Array gradient =
      dy != nullptr ? as_batched(apart_from_or_same(call, *dy, result)) : Array();
  const Array order = row_order != nullptr ? apart_from(call, *row_order, result) : Array();
  kernels::softmax(call, {.offsets = apart_from(call, rows.offsets, result),
                          .logits = as_batched(apart_from_or_same(call, input, result)),
                          .dy = dy != nullptr ? &gradient : nullptr,
                          .result = as_batched(result),
                          .row_order = row_order != nullptr ? &order : nullptr,
                          .masked_rows_to_zero = options.masked_rows_to_zero});
  return result;
}

}  // namespace

Array sparse_softmax(const Rows& rows, const Array& logits, const SoftmaxOptions& options,
                     Destination destination) {
  return run_softmax("xp::sparse_softmax", rows, "logits", logits, nullptr, options, destination);
}

Array sparse_softmax_backward(const Rows& rows, const Array& y, const Array& dy,
                              const SoftmaxOptions& options, Destination destination) {
  return run_softmax("xp::sparse_softmax_backward", rows, "y", y, &dy, options, destination);
}

Array rows_by_length(const Rows& rows, DType dtype, const GraphOptions& options,
                     Destination destination) {
  const Call call("xp::rows_by_length", {{"row_offsets", &rows.offsets}}, destination);
  check_rows(call, rows.offsets, rows.entries, nullptr, options.check);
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

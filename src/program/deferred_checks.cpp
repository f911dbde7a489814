#include "program/deferred_checks.hpp"

#include "primitives/elimination.hpp"
#include "primitives/subscripts.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// A search stays within the offsets whatever they hold, and so gives only rows that exist.
UncheckedResult rows_by_search(const Call& call, const Array& given, int64_t entries) {
  const Array offsets = cast_to(given, int64);
  const Array ends = offsets(slice(1, {}));
  const Array rows = searchsorted(ends(slice(-1)), iota(call, entries), {.side = "right"});
  return {cast_to(rows, int32),
          (ends < offsets(slice(-1))) | (offsets(0) != 0) | (offsets(-1) != entries)};
}

// The last row serves any true entries that are left over.
UncheckedResult rows_put_by_gather(const Array& x, const Array& mask, const Array& rows) {
  const int64_t count = rows.extent(0);
  const Array marks = reshape(mask, {mask.size()});
  const Array earlier = cumulative_sum(marks, {.dtype = int64, .include_initial = true});
  const Array faults = earlier(-1) != count;
  if (count == 0) return {x, faults};
  const Array spread = take_valid(rows, minimum(earlier(slice(-1)), count - 1), 0);
  return {where(spread_leading(mask, x.shape()), reshape(cast_to(spread, x.dtype()), x.shape()), x),
          faults};
}

}  // namespace

std::optional<UncheckedResult> evaluated_without_waiting(const Call& call,
                                                         const Primitive& primitive,
                                                         Operands operands) {
  if (const auto* rows = as<RowsOfOffsets>(&primitive); rows != nullptr && operands[0].size() > 1)
    return rows_by_search(call, operands[0], rows->entries);
  if (as<PutMasked>(&primitive) != nullptr &&
      operands[2].ndim() + operands[1].ndim() > operands[0].ndim() && operands[2].extent(0) != 1)
    return rows_put_by_gather(operands[0], operands[1], operands[2]);
  if (as<Solve>(&primitive) != nullptr) {
    const auto [solutions, singular] = Solve::attempt(call, operands);
    return UncheckedResult{solutions, singular};
  }
  if (as<Cofactors>(&primitive) != nullptr && operands[0].extent(-1) <= Cofactors::cheap_minors)
    return UncheckedResult{Cofactors::composed(operands), std::nullopt};
  return std::nullopt;
}

bool may_defer_a_fault(const Operation& operation) {
  return operation.as<RowsOfOffsets>() != nullptr || operation.as<Solve>() != nullptr ||
         operation.as<PutMasked>() != nullptr;
}

}  // namespace xp::detail::program

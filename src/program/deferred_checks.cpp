#include "program/deferred_checks.hpp"

#include "primitives/elimination.hpp"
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

}  // namespace

std::optional<UncheckedResult> evaluated_without_waiting(const Call& call,
                                                         const Primitive& primitive,
                                                         Operands operands) {
  if (const auto* rows = as<RowsOfOffsets>(&primitive); rows != nullptr && operands[0].size() > 1)
    return rows_by_search(call, operands[0], rows->entries);
  if (as<Solve>(&primitive) != nullptr) {
    const auto [solutions, singular] = Solve::attempt(call, operands);
    return UncheckedResult{solutions, singular};
  }
  if (as<Cofactors>(&primitive) != nullptr && operands[0].extent(-1) <= Cofactors::cheap_minors)
    return UncheckedResult{Cofactors::composed(operands), std::nullopt};
  return std::nullopt;
}

bool may_defer_a_fault(const Operation& operation) {
  return operation.as<RowsOfOffsets>() != nullptr || operation.as<Solve>() != nullptr;
}

}  // namespace xp::detail::program

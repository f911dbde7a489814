#include "program/own_primitives.hpp"

#include "ops/sparse_rows.hpp"
#include "primitives/subscripts.hpp"

namespace xp::detail::program {

Array Opaque::evaluate(Evaluation& evaluation, Operands operands) {
  return primitives::result_holding(evaluation, operands[0]);
}

void Opaque::vjp(Pass& /*pass*/) {
  fail<StateError>(gradient_call,
                   "the program calls an xp::custom_gradient, whose adjoint it does not hold; "
                   "take the gradient inside the captured function");
}

ArrayType PutRows::infer(const char* call, Operands operands) {
  require_axes(call, "x", operands[0]);
  require_rank(call, "index", operands[2], 1);
  require_integers(call, "index", operands[2]);
  return primitives::Put::infer(call, operands);
}

Array PutRows::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  Indexer indexer(call, "index", operands[2], indexing, "the array", 0, operands[0].shape()[0]);
  // The gradient rule reads the indices as they are, so none may need wrapping.
  indexer.refuse_negatives();
  indexer.verify();
  const Array rows = cast_to(operands[2], int64);
  return primitives::Put::evaluate(evaluation, {&operands[0], &operands[1], &rows});
}

void PutRows::vjp(Pass& pass) { primitives::Put::vjp(pass); }

ArrayType RowsOfOffsets::infer(const char* call, Operands operands) const {
  require_rank(call, "row_offsets", operands[0], 1);
  require_integers(call, "row_offsets", operands[0]);
  return {int32, {entries}};
}

Array RowsOfOffsets::evaluate(Evaluation& evaluation, Operands operands) const {
  check_rows(evaluation.call(), operands[0], entries, nullptr, true);
  return primitives::RowsOfEntries{entries}.evaluate(evaluation, operands);
}

}  // namespace xp::detail::program

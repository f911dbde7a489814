#pragma once

#include "primitives/apply.hpp"
#include "primitives/indices.hpp"

namespace xp::detail::primitives {

/// The operands are (data, ids). It takes the sum, maximum or mean of the rows that have each id,
/// or else their softmax, which has the shape of `data`.
struct BySegment {
  static constexpr const char* name = "by_segment";
  Segment kind;
  int64_t segments;
  Indexing indexing;

  Attributes attributes() const;
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet needs) const;
  void vjp(Pass& pass) const;
};

}  // namespace xp::detail::primitives

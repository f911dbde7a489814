#pragma once

// The primitives that combine values at indices. Each is the gradient of a gather, and the reverse.

#include "primitives/apply.hpp"
#include "primitives/indices.hpp"

namespace xp::detail::primitives {

/// The operands are (x, indices, values). Row k of `values`, which may also be a scalar, is
/// combined into row indices[k] of `x`.
struct Scatter {
  static constexpr const char* name = "scatter";
  Combine kind;
  Indexing indexing;

  Attributes attributes() const;
  Traits traits() const { return {.update = kind == Combine::sum ? Update::adds : Update::none}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet needs) const;
  void vjp(Pass& pass) const;
};

/// The operands are (input, index, src). Each element of `src` is added to `input` at its own
/// position, but at its index along the axis.
struct ScatterAlong {
  static constexpr const char* name = "scatter_along";
  int axis;
  Indexing indexing;

  Attributes attributes() const { return indexing.appended_to({{"axis", axis}}); }
  Traits traits() const { return {.acts_row_by_row = axis != 0, .update = Update::adds}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static Saves saves(OperandSet needs) { return {.operands = OperandSet().with(1, needs.has(2))}; }
  void vjp(Pass& pass) const;
};

/// The operands are (x, weights), and without weights it counts. If `bins` is unset, the largest
/// value decides how many there are, but there are `fewest_bins` at least.
struct Bincount {
  static constexpr const char* name = "bincount";
  int64_t fewest_bins;
  std::optional<int64_t> bins;
  Indexing indexing;

  Attributes attributes() const {
    return indexing.appended_to(
        {{"fewest_bins", Extent(fewest_bins)}, {"bins", std::optional<Extent>(bins)}});
  }
  Traits traits() const { return {.has_data_dependent_size = !bins}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.operands = {0}}; }
  static void vjp(Pass& pass);
};

/// This is the gradient rule of maxima or minima taken at indices, for the operands at these
/// positions. All values that attain a slot's result share its gradient, and so may `initial`.
void share_among_extremes(Pass& pass, const Indexing& indexing, int values, int indices,
                          std::optional<int> initial);

}  // namespace xp::detail::primitives

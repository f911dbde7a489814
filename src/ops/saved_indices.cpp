#include "ops/saved_indices.hpp"

namespace xp::detail {

SavedIndices::SavedIndices(Step& step, const IndexOperand& indices, const IndexOptions& options)
    : indices_(indices.plan != nullptr ? indices.array : step.save(indices.array)),
      plan_(indices.plan != nullptr ? indices.plan->weak_from_this().lock() : nullptr),
      options_(options) {}

Array SavedIndices::gather(const Array& table, int axis) const {
  return take(table, {indices_, plan_.get()}, axis, options_, {});
}

void SavedIndices::add_to(const Array& table, const Array& values, int axis) const {
  combine_at(Combine::sum, swapaxes(table, 0, axis), {indices_, plan_.get()},
             {swapaxes(values, 0, axis)}, options_);
}

Array SavedIndices::sums(const Array& values, int64_t extent) const {
  return segment(Segment::sum, values, {indices_, plan_.get()}, extent, options_, {});
}

Rule extreme_rule(Step& step, const SavedIndices& indices, const Array& values,
                  const Array* initial, const Array& y) {
  return
      [indices, rows = step.save(values), best = step.save(y),
       first = initial != nullptr ? std::optional(step.save(*initial)) : std::nullopt](Pass& pass) {
        const Array wins = attains(rows, indices.gather(best));
        Array winners = indices.sums(cast_to(wins, best.dtype()), best.shape()[0]);
        if (first) winners += attains(*first, best);
        const Array shares = pass.gradient() / winners;
        if (pass.needs(0)) pass.add(0, where(wins, indices.gather(shares), 0));
        if (first && pass.needs(1)) pass.add(1, where(attains(*first, best), shares, 0));
      };
}

}  // namespace xp::detail

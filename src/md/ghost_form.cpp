#include "md/ghost_form.hpp"

#include <algorithm>
#include <map>

#include "primitives/composition.hpp"
#include "primitives/gathers.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/subscripts.hpp"
#include "program/frame.hpp"
#include "program/ghost_primitives.hpp"
#include "program/operations.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::md {
namespace {

using program::Graph;
using program::Operation;
using program::ValueId;

Extent::Values sizes_of(const Array& types, const Array& centres) {
  return {{"atoms", extent_of(types, 0)}, {"edges", extent_of(centres, 0)}};
}

class GhostReplay {
 public:
  GhostReplay(const Definition& definition, const Call& call, const Graph& graph,
              const std::vector<Array>& inputs, const Array& all_types)
      : call_(call),
        graph_(graph),
        owned_atoms_(extent_of(inputs[types_input], 0)),
        all_atoms_(extent_of(all_types, 0)),
        owned_(call, graph, constants_, inputs,
               sizes_of(inputs[types_input], inputs[centres_input])),
        all_(call, graph, constants_, inputs, sizes_of(all_types, inputs[centres_input])),
        follows_from_types_(graph.operations.size()),
        names_neighbours_(graph.operations.size()) {
    all_.set(types_input, all_types);
    follows_from_types_[types_input] = true;
    if (definition.frame_parameters > 0) follows_from_types_[vectors_input + 1] = true;
    if (definition.takes_first_type) follows_from_types_[graph.inputs - 1] = true;
    names_neighbours_[neighbours_input] = true;
  }

  Replay run() {
    for (ValueId value = graph_.inputs; value < graph_.size(); ++value) {
      const Operation& operation = graph_[value];
      const std::optional<program::IndexUse> use = index_use(graph_, operation);
      classify(value, use);
      if (use && names_neighbours_[operation.operands[use->operand]] && is_by_atom(use->extent)) {
        owned_.set(value, reaching_ghosts(operation, *use));
      } else if (operation.primitive) {
        owned_.evaluate(value, false);
      }
    }
    for (const ValueId output : graph_.outputs) result_.outputs.push_back(owned_[output]);
    return result_;
  }

 private:
  // Integers name neighbours if they are computed from those, as by selecting some. What they pick
  // out of a table does not.
  void classify(ValueId value, const std::optional<program::IndexUse>& use) {
    const Operation& operation = graph_[value];
    const bool picks = use && operation.as<primitives::ResolveIndices>() == nullptr;
    follows_from_types_[value] =
        operation.found_size.empty() && has_only_atoms(operation.type.shape);
    for (int k = 0; k < std::ssize(operation.operands); ++k) {
      const ValueId operand = operation.operands[k];
      if (!follows_from_types_[operand]) follows_from_types_[value] = false;
      if (names_neighbours_[operand] && !(picks && k == use->operand))
        names_neighbours_[value] = is_integer(operation.type.dtype);
    }
  }

  static bool has_only_atoms(const Shape& shape) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      for (const std::string& size : extent_of(shape, axis).names()) {
        if (size != "atoms") return false;
      }
    }
    return true;
  }

  // An axis may have several entries for each atom, as after a reshape.
  static bool is_by_atom(Extent extent) {
    const std::optional<Extent> each = Extent::exact_quotient(extent, Extent::named("atoms"));
    return each && !each->is_symbolic();
  }

  // Applies the operation as if its indexed axis had the ghosts too.
  Array over_all_atoms(const Operation& operation, const Array* first) {
    std::vector<const Array*> operands;
    operands.reserve(operation.operands.size());
    for (const ValueId operand : operation.operands) operands.push_back(&owned_[operand]);
    if (first != nullptr) operands[0] = first;
    const Attributes attributes = program::with_sizes_changed(
        operation.primitive->attributes(), [&](Extent size) { return all_.resolved(size); });
    const auto primitive =
        program::make_primitive(call_.name(), operation.primitive->name(), attributes, operands);
    return apply_erased(call_, *primitive, operands, {});
  }

  Array reaching_ghosts(const Operation& operation, const program::IndexUse& use) {
    using namespace primitives;
    if (operation.as<ResolveIndices>() != nullptr) return over_all_atoms(operation, nullptr);
    if (operation.as<Gather>() != nullptr || operation.as<GatherAlong>() != nullptr)
      return over_all_atoms(operation, &with_ghosts(operation.operands[0], use.axis));

    const auto* segments = operation.as<BySegment>();
    if (operation.as<Bincount>() != nullptr ||
        (segments != nullptr && segments->kind == Segment::sum))
      return exchanged<program::FromGhosts>(over_all_atoms(operation, nullptr), 0);
    const auto* scatter = operation.as<Scatter>();
    if (operation.as<ScatterAlong>() != nullptr ||
        (scatter != nullptr && scatter->kind == Combine::sum)) {
      const Array& start = owned_[operation.operands[0]];
      const Shape shape = with_extent(start.shape(), use.axis, all_.resolved(use.extent));
      const Array zeros = filled_with(call_, shape, start.dtype(), 0);
      return start + exchanged<program::FromGhosts>(over_all_atoms(operation, &zeros), use.axis);
    }
    fail<ValueError>(call_.name(), "the potential combines values by neighbour with ",
                     operation.primitive->name(), "(",
                     program::describe(operation.primitive->attributes()),
                     "), and only a sum can go back from ghost atoms; every edge has its reverse, "
                     "so combine them by centre");
  }

  const Array& with_ghosts(ValueId table, int axis) {
    const std::pair key(table, axis);
    if (const auto known = extended_.find(key); known != extended_.end()) return known->second;
    return extended_[key] = follows_from_types_[table]
                                ? all_.compute({table}).front()
                                : exchanged<program::ToGhosts>(owned_[table], axis);
  }

  // An exchange moves a row of floats for each atom, whatever the array's dtype and shape.
  template <class Exchange>
  Array exchanged(const Array& x, int axis) {
    constexpr bool extends = std::is_same_v<Exchange, program::ToGhosts>;
    const Extent from = extends ? owned_atoms_ : all_atoms_;
    const Extent to = extends ? all_atoms_ : owned_atoms_;
    const Array moved = moveaxis(x, axis, 0);
    const Extent each = *Extent::exact_quotient(extent_of(moved, 0), from);
    const Extent width = size_of(call_.name(), with_extent(moved.shape(), 0, each));
    if (width.is_symbolic() || is_complex(x.dtype())) {
      fail<ValueError>(
          call_.name(), "the potential passes an array of dtype ", x.dtype(), " and shape ",
          x.shape(), " between atoms, and only a fixed number of reals for each can reach ghosts");
    }
    result_.exchange_width = std::max(result_.exchange_width, width.code());
    const Array rows = cast_to(reshape(moved, {from.code(), width.code()}),
                               is_float(x.dtype()) ? x.dtype() : float64);
    const Array result = cast_to(apply(call_, Exchange{to.code()}, {&rows}), x.dtype());
    return moveaxis(reshape(result, with_extent(moved.shape(), 0, each * to)), 0, axis);
  }

  const Call& call_;
  const Graph& graph_;
  const program::Constants constants_{graph_};
  Extent owned_atoms_;
  Extent all_atoms_;
  program::Frame owned_;
  // This one serves only the values that follow from the types.
  program::Frame all_;
  std::vector<bool> follows_from_types_;
  std::vector<bool> names_neighbours_;
  std::map<std::pair<ValueId, int>, Array> extended_;
  Replay result_;
};

}  // namespace

Replay replayed(const Definition& definition, const Graph& energy, const std::vector<Array>& inputs,
                const Array* all_types) {
  const Call call("xp::Potential", arguments_of("an input", inputs));
  if (all_types != nullptr) return GhostReplay(definition, call, energy, inputs, *all_types).run();
  const program::Constants constants(energy);
  program::Frame frame(call, energy, constants, inputs,
                       sizes_of(inputs[types_input], inputs[centres_input]));
  Replay replay{frame.compute(goals_of(energy))};
  replay.outputs.resize(energy.outputs.size());
  return replay;
}

}  // namespace xp::detail::md

#include "md/tables/edge_parts.hpp"

#include "primitives/composition.hpp"
#include "primitives/copies.hpp"
#include "primitives/gathers.hpp"
#include "primitives/subscripts.hpp"
#include "program/operations.hpp"

namespace xp::detail::md {
namespace {

using program::ValueId;
using Rows = Dependence::Kind;

bool holds_an_end(const Dependence& dependence) {
  return dependence.kind == Rows::centre || dependence.kind == Rows::neighbour;
}

// Made-up edges can stand in for an axis only if its length has a name of its own.
bool is_axis_of_edges(Extent length) {
  const std::vector<std::string> names = length.names();
  return names.size() == 1 && names[0] != "atoms" && length == Extent::named(names[0]);
}

Attributes widened(Attributes attributes) {
  for (Attribute& attribute : attributes) {
    auto* word = std::get_if<std::string>(&attribute.value);
    if (word != nullptr && *word == name(float32)) *word = name(float64);
  }
  return attributes;
}

}  // namespace

EdgeParts::EdgeParts(const Definition& definition)
    : graph_(definition.energy),
      types_(std::ssize(definition.elements)),
      dependences_(graph_.inputs) {
  const std::vector<ValueId> all_edges;
  dependences_[types_input] = {Rows::atom_type};
  dependences_[centres_input] = {Rows::centre, all_edges};
  dependences_[neighbours_input] = {Rows::neighbour, all_edges};
  dependences_[vectors_input] = {Rows::edge, all_edges, true};
  for (ValueId value = 0; value < graph_.size(); ++value) {
    verdicts_.push_back(verdict_on(graph_, value));
    if (value >= graph_.inputs) dependences_.push_back(dependence_of(value));
  }
}

// These are the two gathers that lead from one axis to another: from the atoms to an end of each
// edge, and from the edges to some of them.
std::optional<Dependence> EdgeParts::of_gather(ValueId value) const {
  const auto* gather = graph_[value].as<primitives::Gather>();
  if (gather == nullptr || gather->axis != 0 || gather->indexing.options.indices != Indices::wrap)
    return std::nullopt;
  const ValueId table = graph_[value].operands[0];
  const ValueId indices = graph_[value].operands[1];
  const Extent rows = extent_of(graph_[table].type.shape, 0);
  Dependence found = dependences_[table];
  const Dependence& ends = dependences_[indices];
  if (found.kind == Rows::atom_type && holds_an_end(ends) && rows == Extent::named("atoms")) {
    return Dependence{Rows::edge, ends.selections, false, ends.kind == Rows::centre,
                      ends.kind == Rows::neighbour};
  }
  if (!found.selections || !is_axis_of_edges(rows) ||
      !is_axis_of_edges(extent_of(graph_[value].type.shape, 0)))
    return std::nullopt;
  found.selections->push_back(indices);
  found.selects = true;
  return found;
}

Dependence EdgeParts::dependence_of(ValueId value) const {
  const program::Operation& operation = graph_[value];
  if (operation.is_fixed) return {Rows::fixed};
  if (const std::optional<Dependence> gathered = of_gather(value)) return *gathered;
  if (operation.operands.empty()) return {};

  // Checking an index, or changing its dtype, leaves it the same index.
  const bool resolves = operation.as<primitives::ResolveIndices>() != nullptr;
  Dependence first = dependences_[operation.operands[0]];
  first.selects = false;
  const bool keeps_integers =
      operation.as<primitives::Convert>() != nullptr && is_integer(operation.type.dtype);
  if ((resolves || keeps_integers) && holds_an_end(first)) return first;
  if (resolves) return operation.has_symbolic_attributes ? Dependence() : first;

  const program::Verdict& verdict = verdicts_[value];
  if (!verdict.length || verdict.is_sink || program::layout_of(operation.type.shape)->is_flat)
    return {};
  const bool is_by_atom = *verdict.length == Extent::named("atoms");
  if (!is_by_atom && !is_axis_of_edges(*verdict.length)) return {};
  Dependence own{is_by_atom ? Rows::atom_type : Rows::edge};
  for (int k = 0; k < std::ssize(operation.operands); ++k) {
    const Dependence& other = dependences_[operation.operands[k]];
    if (other.kind == Rows::fixed) continue;
    if (other.kind != own.kind || !takes_rows(graph_, value, verdict, k)) return {};
    if (own.selections && other.selections && own.selections != other.selections) return {};
    if (other.selections) own.selections = other.selections;
    own.needs_vector |= other.needs_vector;
    own.needs_centre_type |= other.needs_centre_type;
    own.needs_neighbour_type |= other.needs_neighbour_type;
  }
  return own;
}

std::vector<bool> EdgeParts::behind(const std::vector<ValueId>& wanted) const {
  std::vector<bool> needed(graph_.operations.size());
  for (const ValueId value : wanted) needed[value] = true;
  for (ValueId value = graph_.size() - 1; value >= 0; --value) {
    if (!needed[value]) continue;
    for (const ValueId operand : graph_[value].operands) {
      needed[operand] = true;
      if (dependences_[value].selects) break;
    }
  }
  return needed;
}

// There is one atom of each type, and every selection picks all of the edges.
std::vector<Array> EdgeParts::computed(const std::vector<ValueId>& wanted,
                                       const TrialEdges& edges) const {
  const Call call("xp::Potential::tabulated", {{"the edges", &edges.vectors}});
  const auto resolved = [&](Extent size) {
    Extent::Values sizes;
    for (const std::string& each : size.names())
      sizes.emplace(each, each == "atoms" ? types_ : edges.vectors.extent(0));
    return size.with(sizes);
  };
  std::vector<Array> values{cast_to(iota(call, types_), int32), edges.centre_types,
                            edges.neighbour_types, edges.vectors};
  values.resize(graph_.operations.size());
  const std::vector<bool> needed = behind(wanted);
  for (ValueId value = graph_.inputs; value < graph_.size(); ++value) {
    const program::Operation& operation = graph_[value];
    if (!needed[value]) continue;
    if (operation.constant) {
      values[value] = cast_to(*operation.constant,
                              operation.type.dtype == float32 ? float64 : operation.type.dtype);
    } else if (dependences_[value].selects) {
      values[value] = values[operation.operands[0]];
    } else {
      std::vector<const Array*> operands;
      operands.reserve(operation.operands.size());
      for (const ValueId operand : operation.operands) operands.push_back(&values[operand]);
      const Attributes attributes =
          widened(program::with_sizes_changed(operation.primitive->attributes(), resolved));
      values[value] = apply_erased(
          call,
          *program::make_primitive(call.name(), operation.primitive->name(), attributes, operands),
          operands, {});
    }
  }
  std::vector<Array> results;
  results.reserve(wanted.size());
  for (const ValueId value : wanted) results.push_back(values[value]);
  return results;
}

}  // namespace xp::detail::md

// This file chooses which values become tables, and writes the energy again with look-ups in their
// place. The graph shows which values follow from one edge alone. Which of those do not depend on
// its direction is found by trial, since a length can be written in any number of ways.

#include "md/tables/tabulation.hpp"

#include <algorithm>
#include <set>

#include "core/capture.hpp"
#include "md/tables/distance_table.hpp"
#include "md/tables/edge_parts.hpp"
#include "md/tables/postponed_products.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/products.hpp"
#include "program/frame.hpp"
#include "program/tracing.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

using program::ValueId;

constexpr const char* tabulation_call = "xp::Potential::tabulated";
constexpr int64_t trial_edges = 512;
constexpr int64_t edges_in_a_batch = 8192;

// A table has about a hundred pieces, so past this many columns for all pairs it would leave even
// the last cache far behind.
constexpr int64_t most_columns = 50'000;

// A table has a part for each type of the centre and of the neighbour, if it depends on that.
struct TypePairs {
  TypePairs(const Definition& definition, const Dependence& dependence)
      : centres(dependence.needs_centre_type ? std::ssize(definition.elements) : 1),
        neighbours(dependence.needs_neighbour_type ? std::ssize(definition.elements) : 1) {}

  int64_t count() const { return centres * neighbours; }

  int64_t centres;
  int64_t neighbours;
};

// A NaN fails the comparison, and is reported where a table is fitted.
bool differs(const Array& a, const Array& b) {
  return any(abs(a - b) > 1e-9 * abs(a) + 1e-13 * max(abs(a))).item<bool>();
}

class TableChooser {
 public:
  TableChooser(const Definition& definition, const EdgeParts& parts)
      : definition_(definition), graph_(definition.energy), parts_(parts) {}

  // Each value is best served by a table of its own, or by the best tables for its operands.
  std::set<ValueId> chosen() const {
    const std::vector<bool> is_radial = radial_values();
    const std::vector<bool> is_widened = only_widened_values();
    std::vector<std::set<ValueId>> best(graph_.operations.size());
    std::set<ValueId> all;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      std::set<ValueId>& inherited = is_radial[value] ? best[value] : all;
      for (const ValueId operand : graph_[value].operands)
        inherited.insert(best[operand].begin(), best[operand].end());
      if (!is_radial[value] || is_widened[value] || !suits_a_table(value)) continue;
      // The later of two equal choices has the shape in which its columns are used.
      const int64_t saving = saving_of({value});
      if (saving > 0 && saving >= saving_of(inherited)) inherited = {value};
    }
    return all;
  }

 private:
  std::vector<bool> radial_values() const {
    std::vector<ValueId> candidates;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (parts_[value].kind == Dependence::Kind::edge) candidates.push_back(value);
    }
    Generator generator(1);
    const auto uniform = [&] { return rand(generator, {trial_edges, 1}, {.dtype = float64}); };
    const auto types = [&] {
      return astype(uniform()(slice(), 0) * definition_.elements.size(), int32);
    };
    const double shortest = *definition_.tables->shortest;
    const Array lengths = shortest + uniform() * (definition_.cutoff - shortest);
    TrialEdges edges{{}, types(), types()};
    const auto in_new_directions = [&] {
      edges.vectors = lengths * normalize(randn(generator, {trial_edges, 3}, {.dtype = float64}));
      return parts_.computed(candidates, edges);
    };
    const std::vector<Array> first = in_new_directions();
    const std::vector<Array> second = in_new_directions();

    std::vector<bool> is_radial(graph_.operations.size());
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      const Array a = astype(first[k], float64);
      const Array b = astype(second[k], float64);
      is_radial[candidates[k]] = all(isfinite(a - b)).item<bool>() && !differs(a, b);
    }
    return is_radial;
  }

  int64_t width_of(ValueId value) const {
    return program::layout_of(graph_[value].type.shape)->width();
  }

  // The last layer of a radial network only spreads a few functions over many columns. It is as
  // fast as a table, so it is left out. So are its slices and multiples, each of which would
  // otherwise be credited with the work of the whole layer.
  std::vector<bool> only_widened_values() const {
    std::vector<bool> is_widened(graph_.operations.size());
    for (ValueId value = graph_.inputs; value < graph_.size(); ++value) {
      const program::Operation& operation = graph_[value];
      if (parts_[value].kind != Dependence::Kind::edge) continue;
      const std::vector<ValueId>& of = operation.operands;
      const auto* map = operation.as<primitives::Map>();
      const bool is_product = operation.as<primitives::MatrixProduct>() != nullptr;
      const bool passes_on = is_product || operation.primitive->traits().is_view ||
                             (map != nullptr && map->function == Function::multiply);
      is_widened[value] =
          (passes_on && std::ranges::any_of(of, [&](ValueId each) { return is_widened[each]; })) ||
          (is_product && graph_[of[1]].is_fixed && width_of(value) > width_of(of[0]));
    }
    return is_widened;
  }

  bool suits_a_table(ValueId value) const {
    const auto& [dtype, shape] = graph_[value].type;
    return is_float(dtype) && parts_[value].needs_vector &&
           extent_of(shape, 0) == program::layout_of(shape)->length &&
           width_of(value) * TypePairs(definition_, parts_[value]).count() <= most_columns;
  }

  // Returns how much less work tables are than all that their values are computed from.
  int64_t saving_of(const std::set<ValueId>& tables) const {
    if (tables.empty()) return 0;
    int64_t work = 0;
    for (const ValueId value : tables)
      work -= DistanceTable::work_of_a_look_up + DistanceTable::work_of_a_column * width_of(value);
    const std::vector<bool> sources = parts_.behind({tables.begin(), tables.end()});
    for (ValueId source = 0; source < graph_.size(); ++source) {
      if (!sources[source] || parts_[source].kind != Dependence::Kind::edge) continue;
      work += parts_.verdict(source).work;
    }
    return work;
  }

  const Definition& definition_;
  const program::Graph& graph_;
  const EdgeParts& parts_;
};

DistanceTable table_of(const Definition& definition, const EdgeParts& parts, ValueId value) {
  const TypePairs pairs(definition, parts[value]);
  const auto sample_along = [&](const Array& distances, const std::vector<double>& direction) {
    const int64_t count = distances.size();
    const Array vectors = distances(ellipsis, newaxis) * asarray(direction, {.dtype = float64});
    // Many pairs share a call, since each call computes all that is fixed once more.
    const int64_t batch = ceil_div(edges_in_a_batch, count);
    std::vector<Array> rows;
    for (int64_t first = 0; first < pairs.count(); first += batch) {
      const int64_t end = std::min(first + batch, pairs.count());
      const Array pair = repeat(arange(first, end, {.dtype = int32}), count);
      const TrialEdges edges{tile(vectors, {end - first, 1}), floor_divide(pair, pairs.neighbours),
                             remainder(pair, pairs.neighbours)};
      rows.push_back(reshape(parts.computed({value}, edges)[0], {end - first, count, -1}));
    }
    return concat(rows);
  };
  // The chooser's trial edges may have missed some pairs of types.
  const Array probes =
      linspace(*definition.tables->shortest, 0.999 * definition.cutoff, 32, {.dtype = float64});
  const std::vector usual{0.48, 0.6, 0.64};
  if (differs(sample_along(probes, usual), sample_along(probes, {-0.8, 0.36, -0.48}))) {
    fail<ValueError>(tabulation_call,
                     "a part of the potential depends on an edge's direction for only a few pairs "
                     "of types, so it cannot be a table");
  }
  return {[&](const Array& distances) { return sample_along(distances, usual); },
          *definition.tables, definition.cutoff};
}

Factored looked_up(program::Frame& frame, const Definition& definition,
                   const Dependence& dependence, const DistanceTable& table, DType dtype) {
  const auto selected = [&](Array rows) {
    for (const ValueId indices : *dependence.selections) rows = xp::take(rows, frame[indices], 0);
    return rows;
  };
  const auto types_at = [&](EnergyInput end) {
    return selected(xp::take(frame[types_input], frame[end], 0));
  };
  Array pairs = zeros({}, {.dtype = int32});
  if (dependence.needs_centre_type)
    pairs = types_at(centres_input) * TypePairs(definition, dependence).neighbours;
  if (dependence.needs_neighbour_type) pairs = pairs + types_at(neighbours_input);
  return table.looked_up(selected(frame[vectors_input]), pairs, dtype);
}

}  // namespace

TableOptions completed(const TableOptions& options, const Definition& definition) {
  return {options.tolerance.value_or(definition.dtype == float32 ? 1e-5 : 1e-6),
          options.shortest.value_or(std::min(0.5, definition.cutoff / 4))};
}

program::Graph with_tables(const Definition& definition) {
  const auto [tolerance, shortest] = *definition.tables;
  if (!(*tolerance >= 1e-9 && *tolerance <= 1e-2))
    fail<ValueError>(tabulation_call, "tolerance = ", Scalar(*tolerance),
                     " is outside [1e-9, 0.01]");
  if (!(*shortest >= 1e-3 * definition.cutoff && *shortest <= 0.9 * definition.cutoff)) {
    fail<ValueError>(tabulation_call, "shortest = ", Scalar(*shortest),
                     " must be from a thousandth to nine tenths of the cutoff");
  }
  const CaptureSwitch paused(nullptr);
  const Scope on_host{Kokkos::DefaultHostExecutionSpace()};
  const program::Graph& graph = definition.energy;
  const EdgeParts parts(definition);
  std::map<ValueId, DistanceTable> tables;
  for (const ValueId value : TableChooser(definition, parts).chosen())
    tables.emplace(value, table_of(definition, parts, value));
  if (tables.empty()) {
    fail<ValueError>(tabulation_call,
                     "no part of this potential depends only on an edge's length and types, and "
                     "costs more than a table would");
  }

  const auto energy = [&](const std::vector<Array>& inputs) {
    const Call call(tabulation_call, {});
    const program::Constants constants(graph);
    program::Frame frame(call, graph, constants, inputs,
                         {{"atoms", Extent::named("atoms")}, {"edges", Extent::named("edges")}});
    PostponedProducts products(frame);
    for (ValueId value = graph.inputs; value < graph.size(); ++value) {
      if (const auto table = tables.find(value); table != tables.end()) {
        products.note(value, looked_up(frame, definition, parts[value], table->second,
                                       graph[value].type.dtype));
      } else if (graph[value].primitive) {
        products.evaluate(value);
      }
    }
    Returned results;
    for (const ValueId output : graph.outputs) results.arrays.push_back(frame[output]);
    return results;
  };
  return program::traced(energy, definition.inputs(graph[vectors_input].type.dtype)).graph;
}

}  // namespace xp::detail::md

#include "ops/neighbour_graph.hpp"

#include <algorithm>
#include <memory>

#include "kernels/shared/index_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/edges.hpp"
#include "primitives/indices.hpp"

namespace xp::detail {
namespace {

using Form = NeighbourInput::Form;
using kernels::ListFault;

const char* name_of(Form form) {
  if (form == Form::padded) return "xp::NeighbourGraph::from_padded";
  return form == Form::pairs ? "xp::NeighbourGraph::from_pairs"
                             : "xp::NeighbourGraph::from_counted";
}

class GraphBuilder {
 public:
  GraphBuilder(const NeighbourInput& input, const NeighbourOptions& options)
      : input_(input),
        options_(options),
        pairs_(input.form == Form::pairs),
        call_(name_of(input.form), {{"x", &input.x},
                                    {pairs_ ? "j" : "neighbours", &input.neighbours},
                                    {pairs_ ? "i" : "ilist", or_null(input.centres)},
                                    {"numneigh", or_null(input.counts)},
                                    {"shifts", or_null(options.shifts)}}),
        lists_{.x = input.x,
               .entries = input.neighbours,
               .row_pointers = input.form == Form::row_pointers,
               .padded = input.form == Form::padded,
               .shifts = or_null(options.shifts),
               .mask = options.mask,
               .cutoff = options.cutoff,
               .canonical = options.canonical} {}

  std::shared_ptr<const GraphState> build() {
    require_triples(call_, "x", input_.x);
    require_int32_count(call_, "x", "atoms", atoms());
    if (options_.cutoff && !(*options_.cutoff >= 0))
      fail<ValueError>(call_.name(), "cutoff = ", Scalar(*options_.cutoff), " is not a distance");
    pairs_ ? describe_pairs() : describe_lists();
    check_shifts();

    const kernels::Selection selection = kernels::select_neighbours(call_, lists_);
    if (selection.fault) throw_fault(*selection.fault);
    const Shape triples{selection.edges, 3};
    kernels::Edges edges{call_.allocate({selection.edges}, int32),
                         call_.allocate({selection.edges}, int32),
                         call_.allocate(triples, input_.x.dtype()), std::nullopt, std::nullopt};
    if (options_.shifts) edges.shifts = call_.allocate(triples, input_.x.dtype());
    const bool tracks_shifts = is_tracked(lists_.shifts);
    if (options_.origins || tracks_shifts) edges.origins = call_.allocate({selection.edges}, int32);
    kernels::write_edges(call_, lists_, selection, edges);

    if (tracks_shifts) edges.shifts = taken_shifts(edges);
    if (!options_.origins) edges.origins.reset();
    return graph_of_edges(call_, input_.x, selection, edges, options_);
  }

 private:
  int64_t atoms() const { return input_.x.shape()[0]; }

  // Each edge's shift, by a call that the tape records.
  Array taken_shifts(const kernels::Edges& edges) const {
    const Array places =
        pairs_ ? *edges.origins : cast_to(edges.centres, int64) * lists_.slots + *edges.origins;
    return take_valid(reshape(*options_.shifts, {input_.neighbours.size(), 3}), places, 0);
  }

  void require_list(const char* argument, const Array& list, int rank) const {
    require_rank(call_, argument, list, rank);
    require_integers(call_, argument, list);
    for (const int64_t extent : list.shape())
      require_int32_count(call_, argument, "entries along an axis", extent);
  }

  void describe_lists() {
    require_list("neighbours", input_.neighbours, lists_.row_pointers ? 1 : 2);
    if (lists_.padded) {
      lists_.lists = input_.neighbours.shape()[0];
      if (lists_.lists > atoms()) {
        fail<ShapeError>(call_.name(), "neighbours has ", lists_.lists, " rows, but x has only ",
                         atoms(), " atoms");
      }
    } else {
      require_list("ilist", *input_.centres, 1);
      require_list("numneigh", *input_.counts, 1);
      lists_.ilist = &*input_.centres;
      lists_.counts = &*input_.counts;
      lists_.lists = input_.centres->size();
    }
    lists_.slots = lists_.row_pointers ? longest_row() : input_.neighbours.shape()[1];
  }

  // Only listed atoms count: LAMMPS leaves the others' counts unset. Faults are found later.
  int64_t longest_row() const {
    if (lists_.lists == 0) return 0;

    const Array listed = call_.allocate({lists_.lists}, input_.counts->dtype());
    kernels::fill(call_, listed, {});
    kernels::gather(call_, {.table = *input_.counts,
                            .index = *input_.centres,
                            .dense = listed,
                            .rule = {input_.counts->size(), Negative::refused}});
    return std::clamp<int64_t>(kernels::summarize(call_, listed).highest, 0, highest<int32_t>);
  }

  void describe_pairs() {
    const Array& i = *input_.centres;
    require_list("i", i, 1);
    require_list("j", input_.neighbours, 1);
    if (i.shape() != input_.neighbours.shape()) {
      fail<ShapeError>(call_.name(), "i has shape ", i.shape(), ", but j has shape ",
                       input_.neighbours.shape());
    }
    Indexer centres(call_, "i", i, IndexOptions{Indices::unchecked}, "x", 0, atoms());
    const IndexSummary summary = kernels::summarize(call_, i);
    centres.verify(summary);
    if (!summary.ascends()) {
      sorted_ = kernels::sort_indices(call_, i, atoms());
      lists_.pair_order = &sorted_.positions;
    }
    pair_starts_ =
        kernels::offsets_of_segments(call_, summary.ascends() ? i : sorted_.targets, atoms());
    lists_.pair_starts = &pair_starts_;
    lists_.lists = atoms();
    lists_.slots = i.size();
  }

  void check_shifts() const {
    if (!options_.shifts) return;
    if (lists_.row_pointers)
      fail<ValueError>(call_.name(), "shifts need neighbours in a View, not behind pointers");
    Shape expected = input_.neighbours.shape();
    expected.push_back(3);
    if (options_.shifts->shape() != expected) {
      fail<ShapeError>(call_.name(), "shifts has shape ", options_.shifts->shape(),
                       ", but must have shape ", expected);
    }
    if (options_.shifts->dtype() != input_.x.dtype()) {
      fail<TypeError>(call_.name(), "shifts has dtype ", options_.shifts->dtype(),
                      ", but x has dtype ", input_.x.dtype());
    }
  }

  std::string entry(const char* argument, const Array& array, int64_t position) const {
    return join(
        {argument, subscript(array.shape(), position), " = ", element_at(call_, array, position)});
  }

  [[noreturn]] void throw_fault(const ListFault& fault) const {
    const char* name = call_.name();
    if (fault.kind == ListFault::repeated_centre)
      fail<ValueError>(name, entry("ilist", *lists_.ilist, fault.list), " is repeated");
    if (fault.kind == ListFault::centre) {
      fail<IndexError>(name, entry("ilist", *lists_.ilist, fault.list), " is out of range: x has ",
                       atoms(), " rows, numneigh ", lists_.counts->size(), " and neighbours ",
                       input_.neighbours.shape()[0]);
    }
    const int64_t atom = lists_.ilist != nullptr
                             ? element_at(call_, *lists_.ilist, fault.list).as<int64_t>()
                             : fault.list;
    if (fault.kind == ListFault::count) {
      fail<ValueError>(name, entry("numneigh", *lists_.counts, atom), " is outside [0, ",
                       lists_.slots, "]");
    }
    const std::string culprit =
        lists_.row_pointers
            ? join({"neighbours[", atom, "][", fault.origin,
                    "] = ", data_of<const int*>(input_.neighbours)[atom][fault.origin]})
            : entry(pairs_ ? "j" : "neighbours", input_.neighbours,
                    (pairs_ ? 0 : atom * lists_.slots) + fault.origin);
    fail<IndexError>(name, culprit, lists_.mask != -1 ? ", once masked," : "",
                     " is out of range for the ", atoms(), " atoms of x");
  }

  const NeighbourInput& input_;
  const NeighbourOptions& options_;
  bool pairs_;
  Call call_;
  kernels::NeighbourLists lists_;
  kernels::SortedIndex sorted_;
  Array pair_starts_;
};

}  // namespace

void require_int32_count(const Call& call, const char* argument, const char* things,
                         int64_t count) {
  if (count <= highest<int32_t>) return;
  fail<ValueError>(call.name(), argument, " has ", count, " ", things,
                   ", but the limit is 2^31 - 1");
}

std::shared_ptr<const GraphState> graph_of_edges(const Call& call, const Array& x,
                                                 const kernels::Selection& selection,
                                                 const kernels::Edges& edges,
                                                 const NeighbourOptions& options) {
  auto graph = std::make_shared<GraphState>();
  graph->atoms = x.shape()[0];
  graph->offsets = read_only(selection.offsets);
  graph->shifts = edges.shifts;
  graph->cutoff = options.cutoff;
  graph->is_canonical = options.canonical;
  if (edges.origins) graph->origins = read_only(*edges.origins);

  // The indices are known to be valid, so a plan takes them as they are.
  const auto plan = [&](const Array& indices, int64_t highest_index, bool ascends) {
    auto state = std::make_shared<PlanState>();
    state->resolved = read_only(indices);
    state->extent = graph->atoms;
    state->deterministic = options.deterministic;
    if (indices.size() > 0) state->summary = {0, highest_index, ascends};
    if (ascends) {
      state->offsets = graph->offsets;
    } else if (options.deterministic && call.uses_device_kernels()) {
      state->sorted = kernels::sort_indices(call, indices, graph->atoms);
    }
    return state;
  };
  graph->centres = plan(edges.centres, selection.highest_centre, true);
  graph->neighbours = plan(edges.neighbours, selection.highest_neighbour, false);
  graph->vectors = read_only(adopt_result(
      call.name(), PrimitiveOf(primitives::EdgeVectors{*graph}),
      {&x, or_null(graph->shifts), &graph->centres->resolved, &graph->neighbours->resolved},
      edges.vectors));
  return graph;
}

std::shared_ptr<const GraphState> make_neighbour_graph(const NeighbourInput& input,
                                                       const NeighbourOptions& options) {
  const CaptureSwitch paused(nullptr);
  return GraphBuilder(input, options).build();
}

const GraphState& graph_or_empty(const GraphState* graph) {
  static const auto* const empty = [] {
    auto* state = new GraphState;
    state->offsets = ArrayAccess::make({nullptr, int64, Space::shared, false, {0}, {1}});
    state->vectors = ArrayAccess::make({nullptr, float64, Space::shared, false, {0, 3}, {3, 1}});
    return state;
  }();
  return graph != nullptr ? *graph : *empty;
}

void throw_no_origins() {
  fail<StateError>("xp::NeighbourGraph::origins", "the graph was built without .origins = true");
}

}  // namespace xp::detail

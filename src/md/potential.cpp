// This file is the public face of potentials: it checks what a caller gives, and folds the
// gradients of the edges into forces and virials.

#include "xp/potential.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "md/deepmd/energy.hpp"
#include "md/evaluator.hpp"
#include "md/tables/tabulation.hpp"
#include "primitives/composition.hpp"
#include "program/ghost_primitives.hpp"
#include "xp/xp.hpp"

namespace xp {
namespace detail::md {
namespace {

constexpr const char* potential_call = "xp::Potential";

// Returns `x` in the call's memory, and in a dtype that its kind allows.
Array brought_to(const Call& call, const Array& x, DType dtype) {
  if (reaches_space(call.instance().backend, x.space())) return cast_to(x, dtype);
  Array copy = call.allocate(x.shape(), dtype);
  assign(call, copy, x);
  return copy;
}

std::optional<Array> parameters_of(const Call& call, const char* kind, const Shape& shape,
                                   const std::optional<Array>& given) {
  const int64_t count = shape[shape.size() - 1];
  if (count == 0 && !given) return std::nullopt;
  if (count == 0) fail<ValueError>(call.name(), "the potential takes no ", kind);
  if (!given) fail<ValueError>(call.name(), "the potential needs ", kind, " of shape ", shape);
  if (given->shape() != shape) {
    fail<ShapeError>(call.name(), kind, " has shape ", given->shape(), ", but must have shape ",
                     shape);
  }
  if (!is_float(given->dtype()) && !is_integer(given->dtype()))
    fail<TypeError>(call.name(), kind, " must hold real numbers, but has dtype ", given->dtype());
  return brought_to(call, *given, float64);
}

void require_fitting_graph(const Call& call, const Definition& definition,
                           const GraphState& graph) {
  if (definition.canonical && !graph.is_canonical)
    fail<ValueError>(call.name(), "the potential needs a graph that is built with .canonical");
  // A caller may have converted the cutoff to other units and back.
  if (graph.cutoff && !(std::abs(*graph.cutoff / definition.search_radius - 1) < 1e-12)) {
    fail<ValueError>(call.name(), "the graph has the cutoff ", Scalar(*graph.cutoff),
                     ", but the potential needs ", Scalar(definition.cutoff));
  }
}

// A type that is too large for an int32 must stay out of range.
Array narrowed_types(const Call& call, const Array& types) {
  if (types.dtype() == int32) return brought_to(call, types, int32);
  return cast_to(
      clip(brought_to(call, types, int64), {.min = lowest<int32_t>, .max = highest<int32_t>}),
      int32);
}

Surroundings surroundings_of(const Call& call, const Definition& definition, const Array& types,
                             const NeighbourGraph& graph, const Subdomain& domain) {
  require_integers(call, "types", types);
  if (types.shape() != Shape{graph.num_atoms()}) {
    fail<ShapeError>(call.name(), "types has shape ", types.shape(), ", but there are ",
                     graph.num_atoms(), " atoms");
  }
  const int64_t owned = domain.owned.value;
  if (owned < 0 || owned > graph.num_atoms())
    fail<ValueError>(call.name(), "owned = ", owned, " is outside [0, ", graph.num_atoms(), "]");
  if (graph.num_edges() > 0) require_fitting_graph(call, definition, NeighbourAccess::state(graph));

  const Array all_types = narrowed_types(call, types);
  Surroundings atoms{all_types(slice(owned)),
                     all_types,
                     graph.offsets(),
                     brought_to(call, graph.centres(), int32),
                     brought_to(call, graph.neighbours(), int32),
                     brought_to(call, graph.vectors(), float64)};
  std::optional<Array> of_frame = domain.frame_parameters;
  if (!of_frame && !definition.default_frame_parameters.empty())
    of_frame = asarray(definition.default_frame_parameters, {.dtype = float64});
  atoms.frame_parameters =
      parameters_of(call, "frame_parameters", {definition.frame_parameters}, of_frame);
  atoms.atom_parameters = parameters_of(
      call, "atom_parameters", {owned, definition.atom_parameters}, domain.atom_parameters);
  if (definition.takes_first_type) {
    atoms.first_type = domain.first_type || owned == 0
                           ? filled_with(call, {}, int32, domain.first_type.value_or(0))
                           : atoms.types(0);
  }
  return atoms;
}

// A pipe cannot be looked into, and only YAML can be read from one.
bool is_saved_potential(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  char start[9] = {};
  std::ifstream(path, std::ios::binary).read(start, sizeof start);
  return path.ends_with(".xp") || (start[7] == 0 && start[8] == '{');
}

void require_names(const char* call, const std::vector<std::string>& elements) {
  for (const std::string& element : elements) {
    const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
    if (element.empty() || !std::ranges::all_of(element, is_visible))
      fail<ValueError>(call, "the element '", element, "' is not one word in ASCII");
    if (std::ranges::count(elements, element) > 1)
      fail<ValueError>(call, "the element '", element, "' is listed twice");
  }
}

}  // namespace
}  // namespace detail::md

namespace md = detail::md;

Potential detail::capture_potential(const CapturedFunction& energy,
                                    const PotentialOptions& options) {
  constexpr const char* call = "xp::Potential::capture";
  md::Definition definition{.cutoff = options.cutoff.value,
                            .search_radius = options.cutoff.value,
                            .elements = options.elements,
                            .dtype = options.dtype,
                            .canonical = options.canonical,
                            .frame_parameters = options.frame_parameters,
                            .default_frame_parameters = options.default_frame_parameters,
                            .atom_parameters = options.atom_parameters};
  definition.check_settings(call);
  md::require_names(call, definition.elements);
  definition.capture(call, energy, options.dtype);
  return Potential(std::make_shared<md::Evaluator>(std::move(definition)));
}

Potential Potential::load(const std::string& path, const PotentialFileOptions& options) {
  constexpr const char* call = "xp::Potential::load";
  detail::require_initialized(call);
  if (!md::is_saved_potential(path))
    return Potential(
        std::make_shared<md::Evaluator>(md::deepmd::load_as_definition(path, options)));
  md::Definition definition = md::load_definition(path);
  if (!options.backend.empty() || options.dtype.value_or(definition.dtype) != definition.dtype) {
    detail::fail<ValueError>(call, path,
                             ": a saved potential has its dtype and back end built in, and this "
                             "one is in ",
                             definition.dtype, "; choose them when you capture or convert it");
  }
  return Potential(std::make_shared<md::Evaluator>(std::move(definition)));
}

void Potential::save(const std::string& path) const {
  md::save_definition(path, evaluator_->definition);
}

Potential Potential::tabulated(const TableOptions& options) const {
  md::Definition definition = evaluator_->definition;
  definition.tables = md::completed(options, definition);
  return Potential(std::make_shared<md::Evaluator>(std::move(definition)));
}

double Potential::cutoff() const { return evaluator_->definition.cutoff; }
const std::vector<std::string>& Potential::elements() const {
  return evaluator_->definition.elements;
}
DType Potential::dtype() const { return evaluator_->definition.dtype; }
int Potential::frame_parameters() const { return evaluator_->definition.frame_parameters; }
int Potential::atom_parameters() const { return evaluator_->definition.atom_parameters; }
const std::vector<double>& Potential::default_frame_parameters() const {
  return evaluator_->definition.default_frame_parameters;
}

int Potential::type_of(const std::string& element) const {
  const std::vector<std::string>& names = elements();
  const auto count = std::ranges::count(names, element);
  if (count == 1) return static_cast<int>(std::ranges::find(names, element) - names.begin());
  std::string known;
  for (const std::string& each : names) known.append(" ").append(each);
  throw ValueError(detail::join({"the model has ", count == 0 ? "no" : "more than one",
                                 " atom type '", element, "'; it has", known}));
}

std::string Potential::description() const {
  const md::Definition& definition = evaluator_->definition;
  std::ostringstream text;
  text << definition.kind << ", cutoff " << definition.cutoff << " A, in "
       << name(definition.dtype);
  if (!definition.remark.empty()) text << ", " << definition.remark;
  if (definition.tables) {
    text << ", with tables to " << *definition.tables->tolerance << " from "
         << *definition.tables->shortest << " A";
  }
  return text.str();
}

NeighbourOptions Potential::graph_options() const {
  const md::Definition& definition = evaluator_->definition;
  return {.cutoff = definition.search_radius, .canonical = definition.canonical};
}

std::int64_t Potential::exchange_width() const { return evaluator_->exchange_width(); }

Prediction Potential::operator()(const Array& types, const Array& positions,
                                 const PredictionOptions& options) const {
  const md::Definition& definition = evaluator_->definition;
  detail::require_triples(md::potential_call, "positions", positions);
  const NeighbourGraph graph = NeighbourGraph::from_positions(
      detail::cast_to(positions, float64), definition.search_radius,
      {.cell = options.cell, .periodic = options.periodic, .canonical = definition.canonical});
  PredictionOptions rest = options;
  rest.cell.reset();
  return (*this)(types, graph, rest);
}

Prediction Potential::operator()(const Array& types, const NeighbourGraph& graph,
                                 const PredictionOptions& options) const {
  const detail::Call call(md::potential_call, {{"the graph", &graph.vectors()}});
  if (options.cell)
    detail::fail<ValueError>(call.name(), "a graph has its cell built in, so give none");
  const md::Surroundings atoms = md::surroundings_of(call, evaluator_->definition, types, graph,
                                                     {.owned = graph.num_atoms(),
                                                      .frame_parameters = options.frame_parameters,
                                                      .atom_parameters = options.atom_parameters});
  const EdgeGradients found = evaluator_->run(call, atoms, false, options.progress);
  const Array forces = detail::filled_with(call, {graph.num_atoms(), 3}, float64, 0);
  return {
      xp::sum(found.energies),
      found.energies,
      xp::add_forces(forces, graph, found.gradients),
      xp::virial(graph, found.gradients),
      options.atom_virial ? std::optional(xp::atom_virial(graph, found.gradients)) : std::nullopt,
      found.warning};
}

EdgeGradients Potential::edge_gradients(const Array& types, const NeighbourGraph& graph,
                                        const Subdomain& domain) const {
  const detail::Call call("xp::Potential::edge_gradients", {{"types", &types}});
  md::Surroundings atoms = md::surroundings_of(call, evaluator_->definition, types, graph, domain);
  atoms.on_any_rank = &domain.on_any_rank;
  const detail::program::GhostExchange exchange(domain.forward, domain.reverse);
  return evaluator_->run(call, atoms, true, {});
}

std::ostream& operator<<(std::ostream& stream, const Potential& potential) {
  const md::Evaluator& evaluator = *potential.evaluator_;
  return stream << evaluator.usual().form(evaluator.definition.edges_per_chunk > 0).program;
}

}  // namespace xp

#include "md/evaluator.hpp"

#include <algorithm>
#include <numeric>

#include "md/ghost_form.hpp"
#include "md/tables/tabulation.hpp"
#include "primitives/composition.hpp"
#include "program/passes/simplify.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

// A device needs far more work to fill it than a processor's caches hold.
constexpr int64_t device_chunk_factor = 32;
// An atom takes about as much memory as this many edges, even if it has none.
constexpr int64_t edges_for_an_atom = 8;

// Looking the types up makes a run refuse one that is out of range, negative ones included.
Array checked_types(const Array& types, int64_t count) {
  const Call call("xp::Potential", {{"types", &types}});
  return detail::take(cast_to(iota(call, count), int32), {where(types < 0, count, types)}, 0, {},
                      {});
}

void require_known_types(const char* call, const Array& types, int64_t count) {
  const Array unknown = nonzero((types < 0) | (types >= count))[0];
  if (unknown.size() == 0) return;
  const auto atom = unknown(0).item<int64_t>();
  fail<IndexError>(call, "types[", atom, "] = ", types(atom).item<int64_t>(),
                   " is out of range for the potential's ", count, " elements");
}

Definition with_simpler_energy(Definition definition) {
  definition.energy = simplified(definition.energy, program::Purpose::differentiating,
                                 {types_input, centres_input, neighbours_input});
  return definition;
}

}  // namespace

std::vector<Array> Surroundings::inputs() const {
  std::vector<Array> all{types, centres, neighbours, vectors};
  for (const std::optional<Array>& more : {frame_parameters, atom_parameters, first_type}) {
    if (more) all.push_back(*more);
  }
  return all;
}

const Derivative::Form& Derivative::form(bool has_ghosts) const {
  const std::lock_guard lock(planning_);
  std::optional<Form>& known = forms_[has_ghosts ? 1 : 0];
  if (!known) known = derived(has_ghosts);
  return *known;
}

Derivative::Form Derivative::derived(bool has_ghosts) const {
  int64_t exchange_width = 0;
  const auto differentiate = [&](const std::vector<Array>& given) {
    std::vector<Array> inputs;
    inputs.reserve(given.size());
    for (int k = 0; k < energy_.inputs; ++k)
      inputs.push_back(cast_to(given[k], energy_[k].type.dtype));
    inputs[types_input] = checked_types(inputs[types_input], std::ssize(definition_.elements));
    Tape tape;
    const Array vectors = inputs[vectors_input] = tape.leaf(inputs[vectors_input]);
    Replay replay = replayed(definition_, energy_, inputs, has_ghosts ? &given.back() : nullptr);
    exchange_width = replay.exchange_width;

    const Array total = sum(replay.outputs[0]);
    const Array gradients = is_tracked(&total)
                                ? grad(total, vectors)
                                : filled_beside(vectors, vectors.shape(), float64, 0);
    replay.outputs[0] = cast_to(replay.outputs[0].detach(), float64);
    replay.outputs.push_back(cast_to(gradients, float64));
    return Returned{replay.outputs};
  };
  std::vector<Input> inputs = definition_.inputs(float64);
  if (has_ghosts) inputs.push_back({int32, {"atoms_and_ghosts"}});
  const Program program = capture_function(differentiate, inputs);
  return {program, exchange_width};
}

Evaluator::Evaluator(Definition given)
    : definition(std::move(given)), simplified_(with_simpler_energy(definition)) {
  if (definition.tables) tabulated_.emplace(definition, with_tables(simplified_));
}

int64_t Evaluator::exchange_width() const {
  const Derivative::Form& exact = exact_.form(true);
  const std::lock_guard lock(probing_);
  if (!is_proved_local_) require_local(definition, exact);
  is_proved_local_ = true;
  return std::max(exact.exchange_width, usual().form(true).exchange_width);
}

// The two ways may exchange other values, or in another order, so the ranks must choose alike.
const Derivative& Evaluator::way_for(const Surroundings& atoms) const {
  if (!tabulated_) return exact_;
  const bool must_agree = atoms.on_any_rank != nullptr && exchange_width() > 0;
  if (must_agree && !*atoms.on_any_rank) {
    fail<ValueError>("xp::Potential::edge_gradients",
                     "a potential that has tables and exchanges values needs `on_any_rank`");
  }
  const Array vectors = atoms.vectors.detach();
  const double shortest = *definition.tables->shortest;
  const bool is_below_range =
      vectors.size() > 0 && !(min(vecdot(vectors, vectors)).item<double>() >= shortest * shortest);
  return (must_agree ? (*atoms.on_any_rank)(is_below_range) : is_below_range) ? exact_
                                                                              : *tabulated_;
}

EdgeGradients Evaluator::run(const Call& call, const Surroundings& atoms, bool has_ghosts,
                             const std::function<void(int64_t)>& progress) const {
  const int64_t work = atoms.centres.size() + edges_for_an_atom * atoms.types.size();
  const int64_t factor = call.space() == Space::device ? device_chunk_factor : 1;
  const int64_t chunks =
      definition.edges_per_chunk == 0 ? 1 : ceil_div(work / factor, definition.edges_per_chunk);
  // A chunk's neighbours are its ghosts. Such a potential uses that form at every size.
  const bool is_part = has_ghosts || definition.edges_per_chunk > 0;
  if (is_part) exchange_width();
  const Program& program = way_for(atoms).form(is_part).program;
  try {
    if (chunks > 1) return run_in_chunks(call, program, atoms, chunks, progress);
    EdgeGradients found = run_once(program, atoms, is_part);
    if (progress) progress(atoms.types.size());
    return found;
  } catch (const IndexError&) {
    require_known_types(call.name(), atoms.all_types, std::ssize(definition.elements));
    throw;
  }
}

EdgeGradients Evaluator::run_once(const Program& program, const Surroundings& atoms,
                                  bool has_ghosts) const {
  std::vector<Array> inputs = atoms.inputs();
  if (has_ghosts) inputs.push_back(atoms.all_types);
  const std::vector<Array> results = program(inputs);
  const bool is_doubted = !definition.doubt.empty() && results[1].size() > 0;
  if (is_doubted && definition.refuses) throw ValueError(definition.doubt);
  return {results.front(), results.back(), is_doubted ? definition.doubt : std::string()};
}

EdgeGradients Evaluator::run_in_chunks(const Call& call, const Program& program,
                                       const Surroundings& atoms, int64_t chunks,
                                       const std::function<void(int64_t)>& progress) const {
  const Array starts = on_host(call, atoms.offsets);
  const int64_t* offsets = data_of<int64_t>(starts);
  const int64_t owned = atoms.types.size();
  if (offsets[owned] < atoms.centres.size())
    fail<IndexError>(call.name(), "the graph has edges whose centre is not one of the owned atoms");
  // A potential that pads each atom's edges to the longest list wastes least if they are alike.
  const auto count_of = [&](int64_t atom) { return offsets[atom + 1] - offsets[atom]; };
  std::vector<int64_t> order(static_cast<std::size_t>(owned));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, count_of);
  const int64_t share = ceil_div(atoms.centres.size() + edges_for_an_atom * owned, chunks);

  EdgeGradients all{filled_with(call, {owned}, float64, 0),
                    filled_with(call, atoms.vectors.shape(), float64, 0),
                    {}};
  for (auto next = order.begin(); next != order.end();) {
    std::vector<int64_t> members;
    std::vector<int64_t> edges;
    std::vector<int32_t> centres;
    for (;
         next != order.end() && std::ssize(edges) + edges_for_an_atom * std::ssize(members) < share;
         ++next) {
      for (int64_t edge = offsets[*next]; edge < offsets[*next + 1]; ++edge) edges.push_back(edge);
      centres.resize(edges.size(), static_cast<int32_t>(members.size()));
      members.push_back(*next);
    }
    const Array own = asarray(members, {.dtype = int64});
    const Array own_edges = asarray(edges, {.dtype = int64});
    Surroundings part = atoms;
    part.types = take_valid(atoms.types, own, 0);
    part.centres = asarray(centres, {.dtype = int32});
    part.neighbours = take_valid(atoms.neighbours, own_edges, 0);
    part.vectors = take_valid(atoms.vectors, own_edges, 0);
    if (atoms.atom_parameters) part.atom_parameters = take_valid(*atoms.atom_parameters, own, 0);
    const EdgeGradients found = run_once(program, part, true);
    add_at(all.energies, own, found.energies, {Indices::unchecked});
    add_at(all.gradients, own_edges, found.gradients, {Indices::unchecked});
    if (!found.warning.empty()) all.warning = found.warning;
    if (progress) progress(own.size());
  }
  return all;
}

}  // namespace xp::detail::md

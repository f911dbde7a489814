// No analysis of a graph can prove that each energy depends only on what reaches it along edges: a
// running sum over all edges may be harmless, and a mean over all atoms is not. So this file tries
// it, on a structure where any such dependence shows.

#include <algorithm>
#include <cmath>
#include <random>

#include "md/evaluator.hpp"
#include "md/ghost_form.hpp"
#include "program/ghost_primitives.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

// The trial is a rod, one atom thick and two wide, that is so thin that atoms meet their own
// images. Beside it, out of reach, lies a shorter one of other types and spacing.
constexpr int64_t trial_atoms = 12;
constexpr int64_t bystanders = 7;

class Trial {
 public:
  explicit Trial(const Definition& definition) : definition_(definition) {
    const double cutoff = definition.cutoff;
    for (int64_t atom = 0; atom < bystanders + trial_atoms; ++atom) {
      const bool is_bystander = atom < bystanders;
      const double spacing = is_bystander ? 0.65 : 0.5;
      const int64_t rung = atom / 2;
      positions_.push_back(
          {cutoff * jitter(), cutoff * (spacing * static_cast<double>(atom % 2) + jitter()),
           cutoff * (spacing * static_cast<double>(rung) + jitter() + (is_bystander ? -9 : 0))});
      types_.push_back(
          static_cast<int>((is_bystander ? 0 : engine_()) % definition.elements.size()));
      std::vector<double>& row = parameters_.emplace_back(definition.atom_parameters);
      std::ranges::generate(row, [&] { return 1 + jitter(); });
    }
  }

  // Evaluates the energy as it was captured, call by call.
  Array among_bystanders() const {
    std::vector<Array> inputs = surroundings(0).inputs();
    for (int k = 0; k < std::ssize(inputs); ++k)
      inputs[k] = astype(inputs[k], definition_.energy[k].type.dtype);
    const Array energies = replayed(definition_, definition_.energy, inputs, nullptr).outputs[0];
    return astype(energies(slice(bystanders, {})), float64);
  }

  // Gives every edge a ghost of its own for a neighbour.
  Array with_ghosts(const Program& program) const {
    Surroundings atoms = surroundings(bystanders);
    const Array owners = atoms.neighbours;
    atoms.neighbours = arange(trial_atoms, trial_atoms + owners.size(), {.dtype = int32});
    atoms.types = concat({atoms.types, xp::take(atoms.types, owners, 0)});
    const Slice owned = slice(trial_atoms);
    const Slice ghosts = slice(trial_atoms, {});
    const program::GhostExchange::Step forward = [&](const Array& rows) {
      rows.set({ghosts}, xp::take(rows, owners, 0));
    };
    const program::GhostExchange::Step reverse = [&](const Array& rows) {
      xp::add_at(rows(owned), owners, rows(ghosts));
    };
    const program::GhostExchange exchange(forward, reverse);
    std::vector<Array> inputs = atoms.inputs();
    inputs.push_back(atoms.types);
    return program(inputs)[0];
  }

 private:
  double jitter() { return 0.04 * (static_cast<double>(engine_() % 2001) / 1000 - 1); }

  Surroundings surroundings(int64_t first) const {
    const Slice own = slice(first, {});
    const double side = 0.8 * definition_.cutoff;
    const auto graph = NeighbourGraph::from_positions(asarray(positions_, {.dtype = float64})(own),
                                                      definition_.search_radius,
                                                      {.cell = side * eye(3, 3, {.dtype = float64}),
                                                       .periodic = {true, false, false},
                                                       .canonical = definition_.canonical});
    Surroundings atoms{asarray(types_, {.dtype = int32})(own),
                       0,
                       graph.num_atoms(),
                       graph.offsets(),
                       graph.centres(),
                       graph.neighbours(),
                       graph.vectors()};
    if (definition_.frame_parameters > 0)
      atoms.frame_parameters = ones({definition_.frame_parameters}, {.dtype = float64});
    if (definition_.atom_parameters > 0)
      atoms.atom_parameters = asarray(parameters_, {.dtype = float64})(own);
    if (definition_.takes_first_type) atoms.first_type = zeros({}, {.dtype = int32});
    return atoms;
  }

  const Definition& definition_;
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): every rank must try the same structure.
  std::mt19937 engine_;
  std::vector<std::vector<double>> positions_;
  std::vector<int> types_;
  std::vector<std::vector<double>> parameters_;
};

double rounding_of(const Definition& definition) {
  const bool has_float32 = std::ranges::any_of(
      definition.energy.operations,
      [](const program::Operation& operation) { return operation.type.dtype == float32; });
  return std::max(has_float32 ? 1e-4 : 1e-9,
                  definition.tables ? 1e3 * *definition.tables->tolerance : 0);
}

}  // namespace

void require_local(const Definition& definition, const Program& with_ghosts) {
  const Trial trial(definition);
  const Array expected = trial.among_bystanders();
  const Array differences = abs(trial.with_ghosts(with_ghosts) - expected);
  // A NaN is no evidence either way, and fails this comparison.
  if (!any(differences > rounding_of(definition) * (max(abs(expected)) + 1)).item<bool>()) return;
  fail<ValueError>("xp::Potential",
                   "this potential cannot run on a part of a system, as it must in LAMMPS: on a "
                   "trial structure an atom's energy changed by ",
                   Scalar(max(differences).item<double>()),
                   " eV. It depends on more than what reaches the atom along edges, such as a sum "
                   "over all atoms, "
                   "their number, or their indices");
}

}  // namespace xp::detail::md

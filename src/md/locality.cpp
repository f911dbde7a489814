// No analysis of a graph can prove that each energy depends only on what reaches it along edges: a
// running sum over all edges may be harmless, and a mean over all atoms is not. So this file tries
// it, on a structure that is made to show such a dependence.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "md/evaluator.hpp"
#include "md/ghost_form.hpp"
#include "primitives/composition.hpp"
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
    std::vector<Array> inputs = surroundings(slice()).inputs();
    for (int k = 0; k < std::ssize(inputs); ++k)
      inputs[k] = astype(inputs[k], definition_.energy[k].type.dtype);
    const Array energies = replayed(definition_, definition_.energy, inputs, nullptr).outputs[0];
    return astype(energies(slice(bystanders, {})), float64);
  }

  // Returns the energies and the edges' gradients. The ghosts get their rows from a twin that has
  // the atoms in the opposite order, as another rank would, so no index survives the passage.
  std::vector<Array> beside_a_twin(const Derivative::Form& form) const {
    std::vector<Array> sent;
    if (form.exchange_width > 0) {
      with_ghosts(form.program, slice({}, bystanders - 1, -1), [&](const Array& own) {
        sent.push_back(dense_copy(flip(own, {.axis = 0}), own.dtype()));
        return own;
      });
    }
    std::size_t next = 0;
    return with_ghosts(form.program, slice(bystanders, {}),
                       [&](const Array& /*own*/) { return sent.at(next++); });
  }

 private:
  // Gives every edge a ghost of its own for a neighbour. `source` takes the owned atoms' rows to
  // those that the ghosts copy.
  std::vector<Array> with_ghosts(const Program& program, const Slice& own,
                                 const std::function<Array(const Array&)>& source) const {
    Surroundings atoms = surroundings(own);
    const Array owners = atoms.neighbours;
    atoms.neighbours = arange(trial_atoms, trial_atoms + owners.size(), {.dtype = int32});
    atoms.all_types = concat({atoms.types, xp::take(atoms.types, owners, 0)});
    const Slice owned = slice(trial_atoms);
    const Slice ghosts = slice(trial_atoms, {});
    const program::GhostExchange::Step forward = [&](const Array& rows) {
      rows.set({ghosts}, xp::take(source(rows(owned)), owners, 0));
    };
    const program::GhostExchange::Step reverse = [&](const Array& rows) {
      xp::add_at(rows(owned), owners, rows(ghosts));
    };
    const program::GhostExchange exchange(forward, reverse);
    std::vector<Array> inputs = atoms.inputs();
    inputs.push_back(atoms.all_types);
    return program(inputs);
  }

  double jitter() { return 0.04 * (static_cast<double>(engine_() % 2001) / 1000 - 1); }

  Surroundings surroundings(const Slice& own) const {
    const double side = 0.8 * definition_.cutoff;
    const auto graph = NeighbourGraph::from_positions(asarray(positions_, {.dtype = float64})(own),
                                                      definition_.search_radius,
                                                      {.cell = side * eye(3, 3, {.dtype = float64}),
                                                       .periodic = {true, false, false},
                                                       .canonical = definition_.canonical});
    const Array types = asarray(types_, {.dtype = int32})(own);
    Surroundings atoms{types,          types, graph.offsets(), graph.centres(), graph.neighbours(),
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

// An energy may have a large offset, so most of what is allowed follows from the gradients.
Array allowed_errors(const Definition& definition, const Array& energies, const Array& gradients) {
  const bool has_float32 = std::ranges::any_of(
      definition.energy.operations,
      [](const program::Operation& operation) { return operation.type.dtype == float32; });
  const Array steepest = max(where(isfinite(gradients), abs(gradients), 0));
  return (has_float32 ? 1e-4 : 1e-9) * (1 + definition.cutoff * steepest) +
         (has_float32 ? 2e-6 : 1e-13) * abs(energies);
}

[[noreturn]] void refuse_as_not_local(const std::string& symptom) {
  fail<ValueError>("xp::Potential",
                   "this potential cannot run on a part of a system, as it must in LAMMPS: on a "
                   "trial structure ",
                   symptom,
                   ". It depends on more than what reaches an atom along edges, such as a sum over "
                   "all atoms, their number, or the indices of atoms or edges");
}

}  // namespace

void require_local(const Definition& definition, const Derivative::Form& with_ghosts) {
  const Trial trial(definition);
  const Array expected = trial.among_bystanders();
  std::vector<Array> found;
  try {
    found = trial.beside_a_twin(with_ghosts);
  } catch (const IndexError&) {
    refuse_as_not_local("an index went out of range");
  }
  const Array differences = abs(found.front() - expected);
  // A NaN is no evidence either way, and fails this comparison.
  const Array is_wrong = differences > allowed_errors(definition, expected, found.back());
  if (!any(is_wrong).item<bool>()) return;
  refuse_as_not_local(join({"an atom's energy changed by ",
                            Scalar(max(where(is_wrong, differences, 0)).item<double>()), " eV"}));
}

}  // namespace xp::detail::md

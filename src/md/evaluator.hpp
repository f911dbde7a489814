#pragma once

// Turns a potential's energy into the programs that also give its gradients, and runs those.

#include <mutex>
#include <optional>

#include "core/call.hpp"
#include "md/definition.hpp"

namespace xp::detail::md {

/// The operands of one evaluation, which are checked, and all in the memory of its call.
struct Surroundings {
  /// These are int32: for the owned atoms, which have energies and are the centres, and for all
  /// atoms, any of which may be a neighbour.
  Array types;
  Array all_types;
  /// The offsets may be anywhere. The other three are as the energy takes them, in float64.
  Array offsets;
  Array centres;
  Array neighbours;
  Array vectors;
  /// Each of these is set if the energy takes it.
  std::optional<Array> frame_parameters = std::nullopt;
  std::optional<Array> atom_parameters = std::nullopt;
  std::optional<Array> first_type = std::nullopt;
  /// This is that of the Subdomain, where there are other ranks.
  const std::function<bool(bool)>* on_any_rank = nullptr;

  /// Returns the inputs of the energy for the owned atoms.
  std::vector<Array> inputs() const;
};

/// One way to compute an energy, exactly or with tables. Each of its two programs is planned when
/// it is first needed, since most users need one.
class Derivative {
 public:
  Derivative(const Definition& definition, program::Graph energy)
      : definition_(definition), energy_(std::move(energy)) {}

  struct Form {
    /// It takes the energy's inputs, in float64, and with ghosts also the types of all atoms. It
    /// gives the energy's outputs, and then the gradients.
    Program program;
    int64_t exchange_width;
  };
  const Form& form(bool has_ghosts) const;

 private:
  Form derived(bool has_ghosts) const;

  const Definition& definition_;
  const program::Graph energy_;
  mutable std::mutex planning_;
  mutable std::optional<Form> forms_[2];
};

class Evaluator {
 public:
  explicit Evaluator(Definition given);

  /// Without ghosts, all atoms must be owned.
  EdgeGradients run(const Call& call, const Surroundings& atoms, bool has_ghosts,
                    const std::function<void(int64_t)>& progress) const;
  /// Throws a ValueError if the potential cannot run on a part of a system.
  int64_t exchange_width() const;
  /// Returns the way that most structures take.
  const Derivative& usual() const { return tabulated_ ? *tabulated_ : exact_; }

  const Definition definition;

 private:
  const Derivative& way_for(const Surroundings& atoms) const;
  EdgeGradients run_once(const Program& program, const Surroundings& atoms, bool has_ghosts) const;
  EdgeGradients run_in_chunks(const Call& call, const Program& program, const Surroundings& atoms,
                              int64_t chunks, const std::function<void(int64_t)>& progress) const;

  /// This has the energy simplified, so that the analyses of it see through casts and views.
  const Definition simplified_;
  Derivative exact_{definition, simplified_.energy};
  std::optional<Derivative> tabulated_;
  mutable std::mutex probing_;
  mutable bool is_proved_local_ = false;
};

/// Throws a ValueError unless a trial structure gets the same energies alone and with ghosts, from
/// `with_ghosts`, as it does beside other atoms that are out of its reach.
void require_local(const Definition& definition, const Derivative::Form& with_ghosts);

}  // namespace xp::detail::md

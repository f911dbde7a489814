#pragma once

// Finds the values of an energy whose row for an edge follows from that edge's vector and types
// alone, and computes them for edges that are made up.

#include <map>

#include "md/definition.hpp"
#include "program/streaming/analysis.hpp"

namespace xp::detail::md {

/// Says what a value's rows depend on.
struct Dependence {
  enum class Kind : std::uint8_t {
    other,      ///< It depends on more, or has no rows.
    fixed,      ///< It depends on no input.
    atom_type,  ///< It has a row for each atom, which follows from the atom's type.
    centre,     ///< It holds the centre of each edge.
    neighbour,  ///< It holds the neighbour of each edge.
    edge        ///< It has a row for each edge, which follows from the vector and the two types.
  };
  Kind kind = Kind::other;
  /// The rows are those of the edges that these vectors of indices pick, one after another. It is
  /// unset for a value that is the same in every row.
  std::optional<std::vector<program::ValueId>> selections = std::nullopt;
  bool needs_vector = false;
  bool needs_centre_type = false;
  bool needs_neighbour_type = false;
  /// It only picks rows of its first operand.
  bool selects = false;
};

/// Edges that are made up. Each array has a row for each, and is on the host.
struct TrialEdges {
  Array vectors;
  Array centre_types;
  Array neighbour_types;
};

class EdgeParts {
 public:
  explicit EdgeParts(const Definition& definition);

  const Dependence& operator[](program::ValueId value) const { return dependences_[value]; }
  const program::Verdict& verdict(program::ValueId value) const { return verdicts_[value]; }

  /// Computes the wanted values, which must be of the kind `edge`. Whatever the energy does in
  /// float32, this does in float64, so that rounding does not pass for roughness.
  std::vector<Array> computed(const std::vector<program::ValueId>& wanted,
                              const TrialEdges& edges) const;
  /// Returns, for each value, whether `computed` needs it for the wanted ones.
  std::vector<bool> behind(const std::vector<program::ValueId>& wanted) const;

 private:
  Dependence dependence_of(program::ValueId value) const;
  std::optional<Dependence> of_gather(program::ValueId value) const;

  const program::Graph& graph_;
  int64_t types_;
  std::vector<program::Verdict> verdicts_;
  std::vector<Dependence> dependences_;
};

}  // namespace xp::detail::md

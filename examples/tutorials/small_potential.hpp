#pragma once

// The potential of tutorial 6, its loss and its optimiser, in float32.

#include <cmath>
#include <numbers>
#include <vector>
#include <xp/xp.hpp>

namespace small_potential {

using xp::Array;
using xp::newaxis;
using xp::slice;

/// Lengths are in angstrom, and energies in eV.
inline constexpr double cutoff = 4;

/// The weights are held in a std::vector, in this order.
enum Weight : std::uint8_t { radial1, pair_bias, radial2, atom1, type_bias, atom2, bias2, atom3 };

inline std::vector<Array> initial_weights(xp::Generator& generator, std::int64_t types) {
  const auto normal = [&](const xp::Shape& shape, double width) {
    return width * xp::randn(generator, shape, {.dtype = xp::float32});
  };
  return {normal({8, 16}, 1 / std::sqrt(8)),
          normal({types * types, 16}, 1),
          normal({16, 8}, 1.0 / 16),
          normal({136, 64}, 1 / std::sqrt(136)),
          normal({types, 64}, 1),
          normal({64, 64}, 1.0 / 8),
          normal({64}, 0),
          normal({64, 1}, 0.1 / 8)};
}

/// One structure, with the energy and the forces that the potential should give for it.
struct Frame {
  Frame(const xp::NeighbourGraph& within_cutoff, const Array& atom_types, std::int64_t type_count,
        double label_energy, const Array& label_forces)
      : graph(within_cutoff),
        vectors(xp::astype(graph.vectors(), label_forces.dtype())),
        types(atom_types, type_count),
        pairs(xp::take(atom_types, graph.centre_plan(), 0) * type_count +
                  xp::take(atom_types, graph.neighbour_plan(), 0),
              type_count * type_count),
        energy(label_energy),
        forces(label_forces) {}

  xp::NeighbourGraph graph;
  Array vectors;
  /// These give the type of each atom, and the pair of types of each edge.
  xp::IndexPlan types;
  xp::IndexPlan pairs;
  double energy;
  Array forces;
};

/// Returns the energy as a function of the edge vectors, which no rotation changes.
inline Array energy(const std::vector<Array>& w, const Frame& frame, const Array& vectors) {
  const xp::CreateOptions like{.dtype = vectors.dtype()};
  const Array r = xp::linalg::vector_norm(vectors, {.axis = 1, .keepdims = true});
  const Array u = vectors / r;

  // A network makes 8 functions of each edge's length and types, which fade out at the cutoff.
  const Array waves = xp::cos(r * (std::numbers::pi / cutoff * xp::arange(1, 9, like)));
  const Array hidden =
      xp::silu(xp::matmul(waves, w[radial1]) + xp::take(w[pair_bias], frame.pairs, 0));
  const Array radial = xp::matmul(hidden, w[radial2]) * (0.5 + 0.5 * waves(slice(), slice(1)));

  // They weight each atom's monopole, dipole and quadrupole, whose dot products are invariant.
  const Array outer = xp::matmul(u(slice(), slice(), newaxis), u(slice(), newaxis)) -
                      xp::eye(3, 3, {.dtype = like.dtype}) / 3;
  const Array harmonics =
      xp::concat({xp::ones_like(r), u, xp::reshape(outer, {-1, 9})}, {.axis = 1});
  const Array moments =
      xp::segment_sum(xp::matmul(harmonics(slice(), slice(), newaxis), radial(slice(), newaxis)),
                      frame.graph.centre_plan());
  const auto invariants = [&](int first, int end) {
    const Array part = moments(slice(), slice(first, end));
    return xp::reshape(xp::matmul(xp::matrix_transpose(part), part), {-1, 64});
  };
  const Array features =
      xp::concat({moments(slice(), 0), invariants(1, 4), invariants(4, 13)}, {.axis = 1});

  // Another network takes those to each atom's energy.
  const Array first =
      xp::silu(xp::matmul(features, w[atom1]) + xp::take(w[type_bias], frame.types, 0));
  return xp::sum(
      xp::matmul(xp::linear(first, w[atom2], w[bias2], {xp::Activation::silu}), w[atom3]));
}

struct Errors {
  Array energy;
  Array forces;

  Array loss() const { return xp::mean(xp::square(forces)) + 0.001 * xp::square(energy); }
};

/// Returns prediction minus label. The forces are a gradient, so `create_graph` must keep them on
/// the tape if they are to be differentiated for the weights.
inline Errors errors_of(xp::Tape& tape, const std::vector<Array>& weights, const Frame& frame,
                        bool create_graph) {
  const Array vectors = tape.leaf(frame.vectors);
  const Array predicted = energy(weights, frame, vectors);
  const Array forces = -frame.forces;
  xp::add_forces(forces, frame.graph, xp::grad(predicted, vectors, {.create_graph = create_graph}));
  return {predicted - frame.energy, forces};
}

/// Returns the gradient of one frame's loss for each of the weights.
inline std::vector<Array> loss_gradients(std::vector<Array> weights, const Frame& frame) {
  xp::Tape tape;
  for (Array& weight : weights) weight = tape.leaf(weight);
  return xp::grad(errors_of(tape, weights, frame, true).loss(), weights);
}

/// The optimiser of Kingma and Ba, with its usual constants.
class Adam {
 public:
  void step(const std::vector<Array>& weights, const std::vector<Array>& gradients, double rate) {
    ++steps_;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (steps_ == 1) {
        means_.push_back(xp::zeros_like(weights[k]));
        squares_.push_back(xp::zeros_like(weights[k]));
      }
      means_[k] += 0.1 * (gradients[k] - means_[k]);
      squares_[k] += 0.001 * (xp::square(gradients[k]) - squares_[k]);
      weights[k] -= rate / (1 - std::pow(0.9, steps_)) * means_[k] /
                    (xp::sqrt(squares_[k] / (1 - std::pow(0.999, steps_))) + 1e-8);
    }
  }

 private:
  int steps_ = 0;
  std::vector<Array> means_;
  std::vector<Array> squares_;
};

}  // namespace small_potential

// 5. Fit a small potential: a network on each edge learns a Morse curve from cluster energies.

#include <cmath>
#include <vector>

#include "check.hpp"

namespace {

using xp::Array;

// One edge for each pair of a cluster.
struct Clusters {
  Array lengths;  // (edges, 1)
  xp::IndexPlan cluster_of_edge;
};

Array morse(const Array& r) { return xp::square(1 - xp::exp(1.2 - r)) - 1; }

Array network(const std::vector<Array>& w, const Array& r) {
  return xp::linear(xp::linear(r - 1.8, w[0], w[1], {xp::Activation::tanh}), w[2], w[3]);
}

Array loss(const std::vector<Array>& weights, const Clusters& data, const Array& energies) {
  return xp::mean(
      xp::square(xp::segment_sum(network(weights, data.lengths), data.cluster_of_edge) - energies));
}

}  // namespace

void fitting_tutorial() {
  constexpr int clusters = 200;
  constexpr int hidden = 12;
  xp::Generator generator(7);
  const Clusters data{0.8 + 2 * xp::rand(generator, {3 * clusters, 1}),
                      {xp::repeat(xp::arange(0, clusters), 3), clusters}};
  const Array energies = xp::segment_sum(morse(data.lengths), data.cluster_of_edge);

  std::vector<Array> weights{xp::randn(generator, {1, hidden}), xp::randn(generator, {hidden}),
                             xp::zeros({hidden, 1}), xp::zeros({1})};
  std::vector<Array> means(weights.size(), xp::zeros({}));
  std::vector<Array> squares = means;
  constexpr int steps = 1500;
  for (int step = 1; step <= steps; ++step) {  // Adam
    const auto gradients = xp::value_and_grad(loss)(weights, data, energies).second;
    const double rate = 0.05 * (steps - step) / steps * std::sqrt(1 - std::pow(0.99, step));
    for (std::size_t k = 0; k < weights.size(); ++k) {
      means[k] = 0.9 * means[k] + 0.1 * gradients[k];
      squares[k] = 0.99 * squares[k] + 0.01 * xp::square(gradients[k]);
      weights[k] -= rate * means[k] / (xp::sqrt(squares[k]) + 1e-8);
    }
  }
  show("the error in energy", xp::sqrt(loss(weights, data, energies)), 0, 0.02);

  // The fit saw no forces, and the tape gives them all the same.
  const Array r = xp::asarray({{1.2}, {1.6}, {2.2}});
  const auto slopes = [&](const auto& pair_energy) {
    return xp::value_and_grad([&](const Array& at) { return xp::sum(pair_energy(at)); })(r).second;
  };
  show("fitted dE/dr", slopes([&](const Array& at) { return network(weights, at); }), slopes(morse),
       0.1);
}

#pragma once

// A middle convolution of SevenNet-0, with random weights. Each edge takes the tensor product of
// its neighbour's features with its spherical harmonics, weighted by a network of its radial basis,
// and each atom sums the results of its edges.

#include <array>
#include <span>
#include <vector>
#include <xp/xp.hpp>

namespace xp_perf::convolution {

/// The features have this many channels of each degree l, and each channel 2 l + 1 components.
inline constexpr std::array channels{128, 64, 32};
inline constexpr int features = 480;
inline constexpr int harmonics = 9;
inline constexpr std::array layer_widths{8, 64, 64, 960};
inline constexpr int messages = 3136;

/// One way to couple features of degree `in` and harmonics of degree `by` into degree `out`.
struct Path {
  int in;
  int by;
  int out;
  /// These say where its features, its weights and its messages start.
  int first_feature;
  int first_weight;
  int first_message;
  /// These are the real Clebsch-Gordan coefficients, indexed by [by][in][out]. Most are 0.
  std::vector<double> coefficients;
};

constexpr int components(int degree) { return 2 * degree + 1; }
const std::vector<Path>& paths();

/// The inputs are (features, harmonics, radial basis, centres, neighbours, the messages' gradient).
/// The results are the messages, and the gradients of the first three inputs.
class Layer {
 public:
  explicit Layer(std::vector<xp::Array> radial_weights);
  std::vector<xp::Array> operator()(const std::vector<xp::Array>& inputs) const;

 private:
  std::vector<xp::Array> weights_;
  std::vector<xp::Array> couplings_;
};

/// This has the same arrays, flattened, for a serial reference in double precision.
struct Problem {
  std::span<const float> features;
  std::span<const float> harmonics;
  std::span<const float> radial;
  std::span<const std::int32_t> centres;
  std::span<const std::int32_t> neighbours;
  std::span<const float> slopes;
  std::array<std::span<const float>, 3> weights;
};

/// Adds the four results, one after another, to `results`.
void add_reference(const Problem& problem, std::span<double> results);

}  // namespace xp_perf::convolution

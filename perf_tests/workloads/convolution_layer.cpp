#include "workloads/convolution_layer.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

namespace xp_perf::convolution {
namespace {

using xp::Array;

// This is Racah's formula for <l1 m1 l2 m2 | l3 m1 + m2>.
double clebsch_gordan(int l1, int m1, int l2, int m2, int l3) {
  const auto f = [](int n) { return std::tgamma(n + 1); };
  double sum = 0;
  for (int k = std::max({0, l2 - l3 - m1, l1 - l3 + m2});
       k <= std::min({l1 + l2 - l3, l1 - m1, l2 + m2}); ++k) {
    sum += (k % 2 == 0 ? 1 : -1) / (f(k) * f(l1 + l2 - l3 - k) * f(l1 - m1 - k) * f(l2 + m2 - k) *
                                    f(l3 - l2 + m1 + k) * f(l3 - l1 - m2 + k));
  }
  return sum * std::sqrt((2 * l3 + 1) * f(l3 + l1 - l2) * f(l3 - l1 + l2) * f(l1 + l2 - l3) /
                         f(l1 + l2 + l3 + 1) * f(l3 + m1 + m2) * f(l3 - m1 - m2) * f(l1 - m1) *
                         f(l1 + m1) * f(l2 - m2) * f(l2 + m2));
}

// Returns how much of the complex harmonic m there is in the real harmonic `real`.
std::complex<double> share_of_complex(int real, int m) {
  if (std::abs(real) != std::abs(m)) return 0;
  if (real == 0) return 1;
  const double size = (m > 0 && m % 2 != 0 ? -1 : 1) / std::numbers::sqrt2;
  return real > 0 ? std::complex(size, 0.0) : std::complex(0.0, m < 0 ? size : -size);
}

// The sum is real or imaginary, by the parity of the degrees, and that phase is dropped.
double real_coupling(const Path& path, int a, int b, int c) {
  std::complex<double> sum;
  for (int m1 = -path.in; m1 <= path.in; ++m1) {
    for (int m2 = std::max(-path.by, -path.out - m1); m2 <= std::min(path.by, path.out - m1);
         ++m2) {
      sum += std::conj(share_of_complex(a, m1) * share_of_complex(b, m2)) *
             share_of_complex(c, m1 + m2) * clebsch_gordan(path.in, m1, path.by, m2, path.out);
    }
  }
  return std::abs(sum) < 1e-12 ? 0 : static_cast<float>(sum.real() + sum.imag());
}

std::vector<Path> list_paths() {
  std::vector<Path> list;
  Path next{};
  for (next.in = 0; next.in < 3;
       next.first_feature += channels[next.in] * components(next.in), ++next.in) {
    for (next.by = 0; next.by < 3; ++next.by) {
      for (next.out = std::abs(next.in - next.by); next.out <= std::min(next.in + next.by, 2);
           ++next.out) {
        Path& path = list.emplace_back(next);
        for (int b = -path.by; b <= path.by; ++b) {
          for (int a = -path.in; a <= path.in; ++a) {
            for (int c = -path.out; c <= path.out; ++c)
              path.coefficients.push_back(real_coupling(path, a, b, c));
          }
        }
        next.first_weight += channels[path.in];
        next.first_message += channels[path.in] * components(path.out);
      }
    }
  }
  return list;
}

Array columns_of(const Array& rows, int first, int count) {
  return rows(xp::slice(), xp::slice(first, first + count));
}

// One edge of the reference. `layers` has the network's values before their activation.
class ReferenceEdge {
 public:
  ReferenceEdge(const Problem& problem, std::size_t edge) : problem_(problem), edge_(edge) {
    layers_[0].assign(&problem.radial[edge * layer_widths[0]],
                      &problem.radial[edge * layer_widths[0]] + layer_widths[0]);
    for (std::size_t layer = 0; layer < 3; ++layer) {
      const auto width = static_cast<std::size_t>(layer_widths[layer + 1]);
      layers_[layer + 1].resize(width);
      for (std::size_t k = 0; k < layers_[layer].size(); ++k) {
        const double value = layers_[layer][k] * (layer == 0 ? 1 : gate(layers_[layer][k]));
        for (std::size_t n = 0; n < width; ++n)
          layers_[layer + 1][n] += value * problem.weights[layer][k * width + n];
      }
    }
  }

  // Returns the gradient of the weights of the paths.
  std::vector<double> couple(double* y, double* of_features, double* of_harmonics) const {
    const std::size_t source = static_cast<std::size_t>(problem_.neighbours[edge_]) * features;
    const std::size_t target = static_cast<std::size_t>(problem_.centres[edge_]) * messages;
    std::vector<double> of_weights(layers_[3].size());
    for (const Path& path : paths()) {
      const int ins = components(path.in);
      const int outs = components(path.out);
      for (int k = 0; k < std::ssize(path.coefficients); ++k) {
        const double coefficient = path.coefficients[k];
        const std::size_t b = edge_ * harmonics + path.by * path.by + k / outs / ins;
        for (int channel = 0; channel < channels[path.in] && coefficient != 0; ++channel) {
          const std::size_t a = source + path.first_feature + channel * ins + k / outs % ins;
          const std::size_t c = target + path.first_message + channel * outs + k % outs;
          const double x = problem_.features[a];
          const double harmonic = coefficient * problem_.harmonics[b];
          const double weight = layers_[3][path.first_weight + channel];
          const double slope = problem_.slopes[c];
          y[c] += harmonic * x * weight;
          of_features[a] += harmonic * weight * slope;
          of_harmonics[b] += coefficient * x * weight * slope;
          of_weights[path.first_weight + channel] += harmonic * x * slope;
        }
      }
    }
    return of_weights;
  }

  std::vector<double> back_to_basis(std::vector<double> slopes) const {
    for (int layer = 2; layer >= 0; --layer) {
      std::vector<double> earlier(layers_[layer].size());
      for (std::size_t k = 0; k < earlier.size(); ++k) {
        for (std::size_t n = 0; n < slopes.size(); ++n)
          earlier[k] += slopes[n] * problem_.weights[layer][k * slopes.size() + n];
        const double value = layers_[layer][k];
        if (layer > 0) earlier[k] *= gate(value) * (1 + value * (1 - gate(value)));
      }
      slopes = std::move(earlier);
    }
    return slopes;
  }

 private:
  static double gate(double value) { return 1 / (1 + std::exp(-value)); }

  const Problem& problem_;
  std::size_t edge_;
  std::array<std::vector<double>, 4> layers_;
};

}  // namespace

const std::vector<Path>& paths() {
  static const std::vector<Path> list = list_paths();
  return list;
}

Layer::Layer(std::vector<Array> radial_weights) : weights_(std::move(radial_weights)) {
  for (const Path& path : paths())
    couplings_.push_back(xp::reshape(xp::astype(xp::asarray(path.coefficients), xp::float32),
                                     {components(path.by), -1}));
}

std::vector<Array> Layer::operator()(const std::vector<Array>& inputs) const {
  xp::Tape tape;
  const std::vector leaves{tape.leaf(inputs[0]), tape.leaf(inputs[1]), tape.leaf(inputs[2])};
  const xp::LinearOptions silu{xp::Activation::silu};
  const Array weights = xp::linear(
      xp::linear(xp::linear(leaves[2], weights_[0], silu), weights_[1], silu), weights_[2]);
  const Array gathered = xp::take(leaves[0], inputs[4], 0);
  std::vector<Array> parts;
  for (const Path& path : paths()) {
    const int count = channels[path.in];
    const Array x =
        xp::reshape(columns_of(gathered, path.first_feature, count * components(path.in)),
                    {-1, count, components(path.in)});
    const Array coupling =
        xp::reshape(xp::matmul(columns_of(leaves[1], path.by * path.by, components(path.by)),
                               couplings_[parts.size()]),
                    {-1, components(path.in), components(path.out)});
    const Array weighted = xp::matmul(x, coupling) *
                           columns_of(weights, path.first_weight, count)(xp::ellipsis, xp::newaxis);
    parts.push_back(xp::reshape(weighted, {-1, count * components(path.out)}));
  }
  const Array y =
      xp::segment_sum(xp::concat(parts, {.axis = 1}), inputs[3], inputs[0].symbolic_extent(0));
  std::vector<Array> results = xp::grad(y, leaves, {.cotangent = inputs[5]});
  results.insert(results.begin(), y);
  return results;
}

void add_reference(const Problem& problem, std::span<double> results) {
  double* const of_features = results.data() + problem.slopes.size();
  double* const of_harmonics = of_features + problem.features.size();
  double* const of_radial = of_harmonics + problem.harmonics.size();
  for (std::size_t edge = 0; edge < problem.centres.size(); ++edge) {
    const ReferenceEdge reference(problem, edge);
    std::ranges::copy(
        reference.back_to_basis(reference.couple(results.data(), of_features, of_harmonics)),
        of_radial + edge * layer_widths[0]);
  }
}

}  // namespace xp_perf::convolution

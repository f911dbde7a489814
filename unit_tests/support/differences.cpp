#include "support/differences.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "support/programs.hpp"

namespace xp_test {

Check::Check(const Row& row, int seed) : row_(row), random_(seed) {
  // Distinct thousandths, so that nothing ties and a row can make an element exactly 0.
  int next = random_.below(790);
  for (const Shape& shape : row.shapes) {
    Tensor& values = inputs_.emplace_back(xp::float64, shape);
    for (int64_t k = 0; k < values.size(); ++k, next = (next + 293) % 790)
      values.set_real(k, (next + 105) / 1000.0);
  }
  cotangent_ = random_.reals(xp::float64, evaluate().shape(), -1, 1);
  for (Tensor& input : inputs_) slopes_.push_back(central_differences(input));
}

void Check::against_tape(int only, bool strided) {
  xp::Tape tape;
  std::vector<Array> x;
  for (int k = 0; k < std::ssize(inputs_); ++k) {
    x.push_back(strided ? upload(inputs_[k], random_) : upload(inputs_[k]));
    if (only < 0 || k == only) x[k] = tape.leaf(x[k]);
  }
  const Array y = row_.function(x);
  const Array cotangent = strided ? upload(cotangent_, random_) : upload(cotangent_);
  // Twice, which shows that a pass leaves what was saved, and the cotangent, as they were.
  tape.backward(y, cotangent, {.retain_graph = true});
  tape.backward(y, cotangent);
  for (int k = 0; k < std::ssize(inputs_); ++k) {
    EXPECT_TRUE(matches(x[k], inputs_[k]));
    if (!x[k].requires_grad()) continue;
    const Tensor found = download(x[k].grad());
    ASSERT_EQ(found.shape(), inputs_[k].shape());
    for (int64_t at = 0; at < found.size(); ++at) {
      const double expected = slopes_[k][at];
      ASSERT_NEAR(static_cast<double>(found.real(at)) / 2, expected,
                  2e-7 * (1 + std::abs(expected)))
          << "input " << k << ", element " << at;
    }
  }
}

bool Check::as_program() {
  Arrays arrays;
  std::set<int64_t> extents{-1};
  for (const Tensor& input : inputs_) {
    arrays.push_back(upload(input, random_));
    extents.insert(input.shape().begin(), input.shape().end());
  }
  const auto with_gradients = [&](const std::function<Array(const Arrays&)>& function, Arrays x) {
    xp::Tape tape;
    for (Array& input : x) input = tape.leaf(input);
    const Array y = function(x);
    x = xp::grad(xp::sum(xp::sin(y)), x);
    x.push_back(y.detach());
    return x;
  };
  const ArraysFunction both = [&](const Arrays& x) { return with_gradients(row_.function, x); };
  for (const int64_t symbolic : extents) {
    SCOPED_TRACE(describe("with a name for the extent", symbolic));
    std::vector<xp::Input> types;
    for (const Tensor& input : inputs_) {
      xp::Input& type = types.emplace_back(xp::float64, std::vector<xp::Dimension>());
      for (const int64_t extent : input.shape())
        type.shape.push_back(extent == symbolic ? "n" : xp::Dimension(extent));
    }
    std::optional<xp::Program> forward;
    try {
      forward = xp::capture(row_.function, types);
    } catch (const xp::Error&) {
      // Many rows tie an extent to a constant, and a few need real elements.
      if (symbolic < 0) return false;
      continue;
    }
    expect_same_captured(both, types, {arrays}, 4096);
    EXPECT_TRUE(agree(with_gradients([&](const Arrays& x) { return (*forward)(x)[0]; }, arrays),
                      both(arrays), 4096));
  }
  return true;
}

Tensor Check::evaluate() const {
  std::vector<Array> x;
  x.reserve(inputs_.size());
  for (const Tensor& input : inputs_) x.push_back(upload(input));
  return download(row_.function(x));
}

std::vector<double> Check::central_differences(Tensor& input) const {
  constexpr double step = 1e-6;
  std::vector<double> slopes;
  for (int64_t at = 0; at < input.size(); ++at) {
    const long double centre = input.real(at);
    long double change = 0;
    for (const int side : {1, -1}) {
      input.set_real(at, centre + side * step);
      const Tensor y = evaluate();
      for (int64_t k = 0; k < y.size(); ++k) change += side * y.real(k) * cotangent_.real(k);
    }
    input.set_real(at, centre);
    slopes.push_back(static_cast<double>(change) / (2 * step));
  }
  return slopes;
}

// The derivative of each order is the gradient of the one below it, projected on the direction.
// By symmetry, that is also its rate of change along the direction.
std::vector<Tensor> Check::derivative(int order, const std::vector<Tensor>& point,
                                      const std::vector<Tensor>& direction, int only,
                                      bool strided) {
  xp::Tape tape;
  std::vector<Array> x;
  std::vector<Array> leaves;
  std::vector<Array> along;
  for (int k = 0; k < std::ssize(point); ++k) {
    x.push_back(strided ? upload(point[k], random_) : upload(point[k]));
    if (only >= 0 && k != only && k != std::ssize(inputs_)) continue;
    leaves.push_back(x[k] = tape.leaf(x[k]));
    along.push_back(upload(direction[k]));
  }
  const Array cotangent = x.back();
  x.pop_back();
  std::vector<Array> gradients =
      xp::grad(xp::sum(row_.function(x) * cotangent), leaves, {.create_graph = order > 1});
  for (int reached = 1; reached < order; ++reached) {
    Array projection = xp::sum(gradients[0] * along[0]);
    for (std::size_t k = 1; k < leaves.size(); ++k)
      projection = projection + xp::sum(gradients[k] * along[k]);
    gradients = xp::grad(projection, leaves, {.create_graph = reached + 1 < order});
  }
  std::vector<Tensor> values(gradients.size(), cotangent_);
  std::ranges::transform(gradients, values.begin(), download);
  return values;
}

void Check::higher_orders(int highest, int only, bool strided) {
  constexpr double step = 1e-6;
  std::vector<Tensor> point = inputs_;
  point.push_back(cotangent_);
  std::vector<Tensor> direction;
  for (int k = 0; k < std::ssize(point); ++k) {
    const double reach = only < 0 || k == only || k == std::ssize(inputs_) ? 1 : 0;
    direction.push_back(random_.reals(xp::float64, point[k].shape(), -reach, reach));
  }
  const auto moved = [&](double distance) {
    std::vector<Tensor> there = point;
    for (std::size_t k = 0; k < point.size(); ++k) {
      for (int64_t at = 0; at < point[k].size(); ++at)
        there[k].set_real(at, point[k].real(at) + distance * direction[k].real(at));
    }
    return there;
  };

  for (int order = 2; order <= highest; ++order) {
    const std::vector<Tensor> found = derivative(order, point, direction, only, strided);
    const std::vector<Tensor> ahead = derivative(order - 1, moved(step), direction, only, false);
    const std::vector<Tensor> behind = derivative(order - 1, moved(-step), direction, only, false);
    for (std::size_t k = 0; k < found.size(); ++k) {
      ASSERT_EQ(found[k].shape(), ahead[k].shape());
      for (int64_t at = 0; at < found[k].size(); ++at) {
        const auto expected =
            static_cast<double>((ahead[k].real(at) - behind[k].real(at)) / (2 * step));
        // A difference loses digits in proportion to the values that it is taken of.
        const auto rounding = static_cast<double>(1e-8 * std::abs(ahead[k].real(at)));
        ASSERT_NEAR(static_cast<double>(found[k].real(at)), expected,
                    1e-6 * (1 + std::abs(expected)) + rounding)
            << "order " << order << ", tracked input " << k << ", element " << at << ", only "
            << only;
      }
    }
  }
}

}  // namespace xp_test

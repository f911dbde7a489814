#pragma once

// Checks the tape's derivatives of a function against central differences.

#include <functional>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test {

struct Row {
  const char* formula;
  std::vector<Shape> shapes;
  std::function<Array(const std::vector<Array>&)> function;
};

/// Draws inputs in (0.1, 0.9) and a cotangent for one function. In each check, input `only` is
/// tracked, or all are if it is negative, and `strided` gives each a random layout.
class Check {
 public:
  Check(const Row& row, int seed);

  /// Checks each element of the first derivative.
  void against_tape(int only, bool strided);
  /// Checks each order from the second to `highest` along a random direction, against differences
  /// of the order below. The cotangent counts as an input.
  void higher_orders(int highest, int only, bool strided);
  /// Checks the function and its first derivative as a program: with fixed extents, with each
  /// extent symbolic in turn, and called on a tape. Returns false if it cannot be captured at all.
  bool as_program();

 private:
  Tensor evaluate() const;
  std::vector<double> central_differences(Tensor& input) const;
  std::vector<Tensor> derivative(int order, const std::vector<Tensor>& point,
                                 const std::vector<Tensor>& direction, int only, bool strided);

  const Row& row_;
  Random random_;
  std::vector<Tensor> inputs_;
  Tensor cotangent_{xp::float64, {}};
  std::vector<std::vector<double>> slopes_;
};

}  // namespace xp_test

#pragma once

// A table of functions of the distance, as polynomials of degree 5 in its logarithm. That variable
// gives short pieces at short distances, where potentials change fastest, and few at long ones,
// where most edges are. Pieces are halved until they meet the tolerance, so a kink, as where a
// switching function sets in, costs only a few more.

#include <functional>

#include "md/tables/factoring.hpp"
#include "xp/potential.hpp"

namespace xp::detail::md {

class DistanceTable {
 public:
  static constexpr int64_t coefficients = 6;
  /// These are in the units of Verdict::work, which is about one multiplication for each edge.
  static constexpr int64_t work_of_a_look_up = 40;
  static constexpr int64_t work_of_a_column = 14;
  static constexpr int64_t most_bytes = int64_t{1} << 30;

  /// For (n) distances on the host, this gives (pairs of types, n, width) values in float64.
  using Sampler = std::function<Array(const Array& distances)>;

  /// Both options must be set. Throws a ValueError if the functions are not finite, or too rough.
  DistanceTable(const Sampler& sample, const TableOptions& options, double longest);

  /// Returns (edges, width) values, for edges within its range. The calls can be captured, and
  /// the basis has real elements even then.
  Factored looked_up(const Array& vectors, const Array& pairs, DType dtype) const;

 private:
  double log_shortest_;
  double log_range_;
  /// The range is cut into equal cells, as small as the shortest piece, and this has their pieces.
  Array piece_of_cell_;
  /// These are each piece's middle, and the reciprocal of half its length, as parts of the range.
  Array frames_;
  /// These are (pairs, pieces, coefficients, width), in a variable that runs from -1 to 1.
  Factored polynomials_;
};

}  // namespace xp::detail::md

#include "md/tables/distance_table.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/capture.hpp"
#include "core/message.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

constexpr const char* table_call = "xp::Potential::tabulated";
constexpr int first_depth = 4;
constexpr int greatest_depth = 20;
// A smooth function needs far fewer. One whose pieces all keep failing is noisy at the tolerance.
constexpr int64_t most_open_pieces = 1024;
constexpr int64_t nodes = 2 * DistanceTable::coefficients - 1;

// A piece is sampled at Chebyshev points, its ends among them, so that pieces join. The table's
// polynomial goes through every other point, and one through all of them stands for the function
// itself. These matrices act on the samples.
struct Interpolation {
  Interpolation() {
    const Array degrees = arange(0, nodes, {.dtype = float64});
    points = -cos(degrees * (std::numbers::pi / (nodes - 1)));
    const Array powers = pow(points(ellipsis, newaxis), degrees);
    const Array derivatives = degrees * pow(points(ellipsis, newaxis), maximum(degrees - 1, 0));
    const Array identity = eye(nodes, nodes, {.dtype = float64});
    const Slice low = slice(DistanceTable::coefficients);
    const Slice every_other = slice({}, {}, 2);
    fit = linalg::solve(powers(every_other, low), identity(every_other));
    slopes = matmul(derivatives, linalg::solve(powers, identity));
    value_errors = matmul(powers(slice(), low), fit) - identity;
    slope_errors = matmul(derivatives(slice(), low), fit) - slopes;
  }

  Array points;
  Array fit;
  Array slopes;
  Array value_errors;
  Array slope_errors;
};

// This is part `number` of the 2^depth equal parts of the range.
struct Piece {
  int depth;
  int64_t number;

  // This is the piece of the first depth that it lies in.
  int64_t first_part() const { return number >> (depth - first_depth); }
  double half_length() const { return std::ldexp(1, -depth - 1); }
  double middle() const { return static_cast<double>(2 * number + 1) * half_length(); }
};

class PieceFitter {
 public:
  PieceFitter(const DistanceTable::Sampler& sample, double tolerance, double log_shortest,
              double log_range)
      : sample_(sample), tolerance_(tolerance), log_shortest_(log_shortest), log_range_(log_range) {
    std::vector<Piece> open;
    open.reserve(1 << first_depth);
    for (int64_t number = 0; number < 1 << first_depth; ++number)
      open.push_back({first_depth, number});
    while (!open.empty()) open = fit_or_halve(open);
  }

  std::vector<Piece> pieces;
  // Each of these is (pairs, some of the pieces, coefficients, width).
  std::vector<Array> polynomials;

  // Returns how far each coefficient of each piece may be off, so that the errors of a piece's
  // values and slopes grow by no more than the tolerance.
  Array allowed_changes() const {
    std::vector<int64_t> parts;
    std::vector<double> halves;
    for (const Piece& piece : pieces) {
      parts.push_back(piece.first_part());
      halves.push_back(piece.half_length() * log_range_);
    }
    const Array degrees = arange(0, DistanceTable::coefficients, {.dtype = float64});
    const Array effects =
        maximum(degrees / asarray(halves, {.dtype = float64})(ellipsis, newaxis), 1);
    // The shares add up to 1 for the slope, and the value has room to spare in all but the first.
    const Array shares = pow(0.5, maximum(degrees, 1)) / effects;
    return tolerance_ *
           xp::take(*sizes_, asarray(parts, {.dtype = int64}), 1)(slice(), slice(), newaxis) *
           shares(ellipsis, newaxis);
  }

 private:
  double distance_at(double part) const { return std::exp(log_shortest_ + part * log_range_); }

  // The pieces all have one depth. It returns the halves of those that miss the tolerance.
  std::vector<Piece> fit_or_halve(const std::vector<Piece>& open) {
    std::vector<double> middles;
    std::vector<int64_t> first_parts;
    for (const Piece& piece : open) {
      middles.push_back(piece.middle());
      first_parts.push_back(piece.first_part());
    }
    const double half = open[0].half_length();
    const Array parts =
        asarray(middles, {.dtype = float64})(ellipsis, newaxis) + half * matrices_.points;
    const Array flat = sample_(reshape(exp(log_shortest_ + parts * log_range_), {-1}));
    const Array samples = reshape(flat, {flat.extent(0), std::ssize(open), nodes, flat.extent(2)});
    if (!all(isfinite(samples)).item<bool>()) {
      const auto piece = argmin(all(isfinite(samples), {.axis = {0, 2, 3}})).item<int64_t>();
      fail<ValueError>(table_call, "a part of the potential is not finite near ",
                       Scalar(distance_at(middles[piece])),
                       " A, and a table must cover every distance from its shortest to the cutoff");
    }

    // Without their mean level, the matrices' own rounding does not pass for an error.
    const Array level = samples(ellipsis, slice(nodes / 2, nodes / 2 + 1), slice());
    const Array changes = samples - level;
    const auto largest = [&](const Array& values, const Array& slopes) {
      return max(maximum(abs(values), abs(matmul(slopes, changes)) / (half * log_range_)),
                 {.axis = 2});
    };
    if (!sizes_) sizes_ = sizes_from(largest(samples, matrices_.slopes));
    const Array errors = largest(matmul(matrices_.value_errors, changes), matrices_.slope_errors);
    const Array passes =
        all(errors <= tolerance_ * xp::take(*sizes_, asarray(first_parts, {.dtype = int64}), 1),
            {.axis = {0, 2}});

    const Array fitted = matmul(matrices_.fit, changes);
    const Array constants = fitted(ellipsis, slice(1), slice());
    constants += level;
    polynomials.push_back(xp::take(fitted, nonzero(passes)[0], 1));
    std::vector<Piece> halves;
    for (int64_t k = 0; k < std::ssize(open); ++k) {
      const auto [depth, number] = open[k];
      if (passes(k).item<bool>()) {
        pieces.push_back(open[k]);
      } else {
        halves.insert(halves.end(), {{depth + 1, 2 * number}, {depth + 1, 2 * number + 1}});
      }
    }
    require_room(halves, fitted.size() / std::ssize(open));
    return halves;
  }

  // An error is measured against the largest size that a function has from there outwards, and at
  // least from half the cutoff, since a potential is huge at short range and vanishes at long. A
  // function that is next to nothing beside the others is measured against those.
  Array sizes_from(const Array& sizes) const {
    const int64_t parts = sizes.extent(1);
    for (int64_t part = parts - 2; part >= 0; --part)
      sizes.set({slice(), part}, maximum(sizes(slice(), part), sizes(slice(), part + 1)));
    const double at_half_cutoff = std::max(1 - std::numbers::ln2 / log_range_, 0.0);
    const auto half_way = static_cast<int64_t>(at_half_cutoff * static_cast<double>(parts));
    const Array outwards = maximum(sizes, sizes(slice(), slice(half_way, half_way + 1)));
    return maximum(outwards, 1e-5 * max(outwards, {.axis = 2, .keepdims = true}));
  }

  void require_room(const std::vector<Piece>& halves, int64_t numbers_in_a_piece) const {
    if (halves.empty()) return;
    if (halves[0].depth > greatest_depth) {
      fail<ValueError>(table_call, "a part of the potential is too rough near ",
                       Scalar(distance_at(halves[0].middle())), " A for the tolerance ",
                       Scalar(2 * tolerance_),
                       ". No table can follow a step or a ReLU; a jump in the curvature alone, as "
                       "at the end of a cosine switch, needs a tolerance of about 1e-5");
    }
    if (std::ssize(halves) > most_open_pieces) {
      fail<ValueError>(
          table_call,
          "a part of the potential is too rough, or rounds too much, for the tolerance ",
          Scalar(2 * tolerance_), "; give a larger one");
    }
    const int64_t bytes =
        (std::ssize(pieces) + std::ssize(halves)) * numbers_in_a_piece * itemsize(float64);
    if (bytes > DistanceTable::most_bytes) {
      fail<ValueError>(table_call, "a table would need more than 1 GiB for the tolerance ",
                       Scalar(2 * tolerance_));
    }
  }

  const DistanceTable::Sampler& sample_;
  double tolerance_;
  double log_shortest_;
  double log_range_;
  const Interpolation matrices_;
  // This is (pairs, parts at the first depth, width).
  std::optional<Array> sizes_;
};

}  // namespace

DistanceTable::DistanceTable(const Sampler& sample, const TableOptions& options, double longest)
    : log_shortest_(std::log(*options.shortest)),
      // A function may have a step at the cutoff itself, which no edge reaches.
      log_range_(std::log(longest) - 1e-12 - log_shortest_) {
  // Half of the tolerance is for the polynomials, and half for factoring them.
  const PieceFitter fitter(sample, *options.tolerance / 2, log_shortest_, log_range_);
  const int depth = fitter.pieces.back().depth;
  std::vector<int32_t> piece_of_cell(std::size_t{1} << depth);
  std::vector<std::vector<double>> frames;
  for (const Piece& piece : fitter.pieces) {
    const int64_t cells = int64_t{1} << (depth - piece.depth);
    std::fill_n(piece_of_cell.begin() + piece.number * cells, cells,
                static_cast<int32_t>(frames.size()));
    frames.push_back({piece.middle(), 1 / piece.half_length()});
  }
  piece_of_cell_ = asarray(piece_of_cell, {.dtype = int32});
  frames_ = asarray(frames, {.dtype = float64});
  // Even if the product with the basis cannot wait, it must cost less than the columns that it
  // saves.
  const Array all = concat(fitter.polynomials, {.axis = 1});
  const int64_t width = all.extent(3);
  polynomials_ = factored(all, fitter.allowed_changes(),
                          work_of_a_column * width / (work_of_a_column + width / 8 + 1));
}

Factored DistanceTable::looked_up(const Array& vectors, const Array& pairs, DType dtype) const {
  const Array part =
      (0.5 * log(sum(square(vectors), {.axis = 1})) - log_shortest_) * (1 / log_range_);
  const int64_t cells = piece_of_cell_.size();
  const Array cell = clip(astype(part * cells, int32), {.min = 0, .max = cells - 1});
  const Array piece = xp::take(piece_of_cell_, cell, 0);
  const Array frame = xp::take(astype(frames_, vectors.dtype()), piece, 0);
  const Array t = astype((part - frame(slice(), 0)) * frame(slice(), 1), dtype);

  std::vector<Array> powers{t};
  while (std::ssize(powers) < coefficients - 1) powers.push_back(powers.back() * t);
  const Array& table = polynomials_.weights;
  const Array own = xp::take(reshape(astype(table, dtype), {-1, coefficients, table.extent(3)}),
                             pairs * table.extent(1) + piece, 0);
  const Array varying =
      matmul(stack(powers, {.axis = 1})(slice(), newaxis), own(slice(), slice(1, {})));
  const Array weights = own(slice(), 0) + varying(slice(), 0);
  if (!polynomials_.basis) return {weights};
  const CaptureSwitch paused(nullptr);
  return {weights, astype(*polynomials_.basis, dtype)};
}

}  // namespace xp::detail::md

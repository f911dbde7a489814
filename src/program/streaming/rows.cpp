#include "program/streaming/rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace xp::detail::program {
namespace {

double rounded(double number, DType dtype) {
  constexpr double largest = std::numeric_limits<float>::max();
  if (dtype != float32 || std::isnan(number)) return number;
  return std::abs(number) > largest ? number * highest<double> : static_cast<float>(number);
}

bool is_power_of_two(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5;
}

// A power takes twice the logarithm of this many products, and each adds a rounding.
constexpr int highest_unrolled_power = 32;

}  // namespace

std::size_t RowGraph::Hash::operator()(const Row& row) const {
  auto hash = static_cast<uint64_t>(row.kind) << 8 | static_cast<uint64_t>(row.function);
  const auto mix = [&](auto part) {
    hash = std::rotl((hash ^ static_cast<uint64_t>(part)) * 0x9e3779b97f4a7c15, 29);
  };
  for (const RowId operand : row.operands) mix(operand);
  for (const double coefficient : row.coefficients) mix(std::bit_cast<uint64_t>(coefficient));
  mix(row.place);
  mix(row.element);
  return hash;
}

RowId RowGraph::add(const Row& row) {
  const auto [entry, is_new] = known_.try_emplace(row, size());
  if (is_new) rows_.push_back(row);
  return entry->second;
}

int RowGraph::add_place(const Place& place) {
  const auto found = std::ranges::find(places, place);
  if (found != places.end()) return static_cast<int>(found - places.begin());
  places.push_back(place);
  return static_cast<int>(places.size()) - 1;
}

RowId RowGraph::constant(DType dtype, const Scalar& value) {
  Row row{Row::Kind::constant, dtype};
  std::memcpy(&row.element, ScalarAccess::element(value, program_call, "a constant", dtype).bytes,
              sizeof row.element);
  return add(row);
}

Scaled RowGraph::entry_for(DType dtype, const char* address) {
  const Scalar value = ScalarAccess::load(dtype, address);
  if (is_float(dtype)) return {no_row, value.as<double>()};
  return {constant(dtype, value), 1};
}

RowId RowGraph::row_of(Scaled entry, DType dtype) {
  if (entry.row == no_row) return constant(dtype, entry.factor);
  if (entry.factor == 1) return entry.row;
  return add({.kind = Row::Kind::sum,
              .dtype = dtype,
              .operands = {entry.row, no_row, no_row, no_row},
              .coefficients = {entry.factor}});
}

Scaled RowGraph::converted(Scaled entry, DType from, DType to) {
  if (from == to || (entry.is_zero() && !is_float(to))) return entry;
  if (entry.row == no_row && is_float(to)) return {no_row, rounded(entry.factor, to)};
  const RowId row = row_of(entry, from);
  if (from == bool_ && is_float(to) && rows_[row].kind == Row::Kind::map)
    return chosen(row, {no_row, 1}, {}, to);
  return {add({.kind = Row::Kind::convert, .dtype = to, .operands = {row, no_row, no_row, no_row}}),
          1};
}

Scaled RowGraph::plus(Scaled a, Scaled b, DType dtype) {
  if (a.row == no_row && b.row == no_row) return {no_row, rounded(a.factor + b.factor, dtype)};
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  // Only x + x is collected, which is exact. x - x must be NaN where x is not finite.
  if (a.row == b.row && a.factor == b.factor && is_moderate(2 * a.factor))
    return {a.row, 2 * a.factor};
  // Both terms of x - x must be rounded alike, or a finite x would not cancel.
  if (a.row == b.row && a.factor == -b.factor) {
    a = {row_of(a, dtype), 1};
    b = a.negated();
  }
  for (Scaled* term : {&a, &b}) {
    if (term->row == no_row) term->row = constant(dtype, 1);
  }
  if (b.row < a.row) std::swap(a, b);
  return {add({.kind = Row::Kind::sum,
               .dtype = dtype,
               .operands = {a.row, b.row, no_row, no_row},
               .coefficients = {a.factor, b.factor}}),
          1};
}

Scaled RowGraph::times(Scaled a, Scaled b, DType dtype, bool drops_zeros) {
  if (a.row == no_row) std::swap(a, b);
  if (a.row == no_row) return {no_row, rounded(a.factor * b.factor, dtype)};
  if (b.is_zero() && drops_zeros) return {};
  const bool folds =
      is_moderate(a.factor) && is_moderate(b.factor) && is_moderate(a.factor * b.factor);
  if (!folds) a = {row_of(a, dtype), 1};
  if (b.row == no_row) return {a.row, rounded(a.factor * b.factor, dtype)};
  if (!folds) b = {row_of(b, dtype), 1};
  const auto [first, second] = std::minmax(a.row, b.row);
  return {
      add({.kind = Row::Kind::times, .dtype = dtype, .operands = {first, second, no_row, no_row}}),
      rounded(a.factor * b.factor, dtype)};
}

Scaled RowGraph::power(Scaled base, int exponent, DType dtype) {
  if (exponent < 0)
    return power(plain(Function::divide, dtype, {Scaled{no_row, 1}, base}), -exponent, dtype);
  if (exponent <= 1) return exponent == 0 ? Scaled{no_row, 1} : base;
  const Scaled root = power(base, exponent / 2, dtype);
  const Scaled square = times(root, root, dtype, false);
  return exponent % 2 == 0 ? square : times(square, base, dtype, false);
}

// The gradient of 1 / x is a multiple of 1 / x that is divided by x once more.
std::optional<Scaled> RowGraph::divided_again(Scaled dividend, Scaled divisor, DType dtype) {
  if (dividend.row == no_row || divisor.row == no_row || divisor.factor != 1) return std::nullopt;
  const Row whole = rows_[dividend.row];
  if (whole.kind != Row::Kind::times) return std::nullopt;
  for (const RowId factor : {whole.operands[0], whole.operands[1]}) {
    const Row row = rows_[factor];
    if (row.kind == Row::Kind::map && row.function == Function::divide &&
        row.operands[1] == divisor.row && row.operands[0] == constant(dtype, 1))
      return times(dividend, {factor, 1}, dtype, false);
  }
  return std::nullopt;
}

// A choice by a comparison of floats needs no row of bools.
Scaled RowGraph::chosen(RowId condition, Scaled a, Scaled b, DType dtype) {
  using enum Function;
  const Row test = rows_[condition];
  Function function = test.function;
  const bool compares = test.kind == Row::Kind::map && rows_[test.operands[0]].dtype == dtype &&
                        is_float(dtype) &&
                        (function == less || function == less_equal || function == greater ||
                         function == greater_equal || function == equal || function == not_equal);
  if (!compares) return plain(where, dtype, {Scaled{condition, 1}, a, b});
  std::array operands{test.operands[0], test.operands[1], row_of(a, dtype), row_of(b, dtype)};
  if (function == greater || function == greater_equal) {
    std::swap(operands[0], operands[1]);
    function = function == greater ? less : less_equal;
  } else if (function == not_equal) {
    std::swap(operands[2], operands[3]);
    function = equal;
  }
  return {this->add({Row::Kind::choose, dtype, function, operands}), 1};
}

std::optional<Scaled> RowGraph::simplified(Function function, DType dtype, std::array<Scaled, 3> of,
                                           bool drops_zeros) {
  const auto [a, b, c] = of;
  const bool by_constant = b.row == no_row;
  switch (function) {
    case Function::positive:
    case Function::real:
    case Function::conj:
      return a;
    case Function::negative:
      return a.negated();
    case Function::add:
      return plus(a, b, dtype);
    case Function::subtract:
      return plus(a, b.negated(), dtype);
    case Function::multiply:
      return times(a, b, dtype, drops_zeros);
    case Function::square:
      return times(a, a, dtype, false);
    case Function::reciprocal:
      return power(a, -1, dtype);
    case Function::tanh_backward:
      return times(a, plus({no_row, 1}, times(b, b.negated(), dtype, false), dtype), dtype,
                   drops_zeros);
    case Function::divide:
      // Any other reciprocal is rounded, and floor(x / 3) would then miss some multiples of 3.
      if (by_constant && is_moderate(b.factor) && is_power_of_two(b.factor))
        return times(a, {no_row, 1 / b.factor}, dtype, false);
      if (!by_constant && b.factor == -1)
        return mapped(function, dtype, {a, b.negated()}).negated();
      return divided_again(a, b, dtype);
    case Function::pow:
      if (by_constant && std::abs(b.factor) <= highest_unrolled_power &&
          b.factor == std::trunc(b.factor))
        return power(a, static_cast<int>(b.factor), dtype);
      return std::nullopt;
    case Function::where:
      return chosen(row_of(a, bool_), b, c, dtype);
    default:
      return std::nullopt;
  }
}

Scaled RowGraph::plain(Function function, DType dtype, std::array<Scaled, 3> operands) {
  Row row{Row::Kind::map, result_dtype(function, dtype), function};
  for (int k = 0; k < arity(function); ++k)
    row.operands[k] = row_of(operands[k], input_dtype(function, k, dtype));
  return {add(row), 1};
}

Scaled RowGraph::mapped(Function function, DType dtype, std::array<Scaled, 3> operands,
                        bool drops_zeros) {
  const std::optional<Scaled> simpler =
      is_float(dtype) ? simplified(function, dtype, operands, drops_zeros) : std::nullopt;
  return simpler ? *simpler : plain(function, dtype, operands);
}

SharedFactor RowGraph::with_shared_factor(std::span<const Scaled> entries, DType dtype) {
  const double first = entries.front().factor;
  const auto shares = [&](Scaled entry) { return entry.row != no_row && entry.factor == first; };
  const bool is_shared = is_moderate(first) && std::ranges::all_of(entries, shares);
  SharedFactor result{{}, is_shared ? first : 1};
  for (const Scaled entry : entries)
    result.rows.push_back(is_shared ? entry.row : row_of(entry, dtype));
  return result;
}

std::vector<Scaled> RowGraph::multiplied(int place, std::span<const Scaled> inputs, int64_t columns,
                                         DType dtype) {
  // A factor that all the inputs share passes through the product.
  auto [rows, factor] = with_shared_factor(inputs, dtype);
  DenseProduct dense{place, std::move(rows), columns};
  std::vector<Scaled> results;
  results.reserve(static_cast<std::size_t>(columns));
  for (int64_t column = 0; column < columns; ++column) {
    const Row row{.kind = Row::Kind::product,
                  .dtype = dtype,
                  .place = static_cast<int>(products.size()),
                  .element = column};
    results.push_back({add(row), factor});
  }
  products.push_back(std::move(dense));
  return results;
}

}  // namespace xp::detail::program

#pragma once

// A region as a graph of rows, each of which is one number for every position along the axis. This
// is where a model's arithmetic is simplified: equal rows merge, constant factors fold, and the
// zeros of constant arrays drop out. docs/reference/programs.md lists what that can change.

#include <array>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "kernels/stream.hpp"
#include "program/graph.hpp"

namespace xp::detail::program {

using RowId = std::int32_t;
inline constexpr RowId no_row = -1;

struct Row {
  /// A `sum` here has one or two terms, each a coefficient times an operand. `times` is the product
  /// of two operands. Longer sums are made of these later, once it is known what is used where.
  enum class Kind : std::uint8_t {
    constant,
    uniform,
    position,
    resolve,
    read,
    map,
    convert,
    choose,
    times,
    sum,
    product
  };

  Kind kind;
  DType dtype;
  Function function = Function::add;
  std::array<RowId, 4> operands = {no_row, no_row, no_row, no_row};
  /// This numbers a place, or else a product.
  int place = 0;
  /// This is an element of the place, a column of the product, or the bits of a constant.
  std::int64_t element = 0;
  std::array<double, 2> coefficients = {};

  friend bool operator==(const Row&, const Row&) = default;
};

/// A factor that is applied sooner or later than it was written changes where a product overflows,
/// so only a moderate one may be.
inline bool is_moderate(double factor) {
  return std::abs(factor) >= 0x1p-12 && std::abs(factor) <= 0x1p12;
}

/// A row times a factor that has not been applied yet. Without a row it is just that constant.
/// Only floats have a factor other than 1, and only floats a constant other than 0.
struct Scaled {
  RowId row = no_row;
  double factor = 0;

  bool is_zero() const { return row == no_row && factor == 0; }
  Scaled negated() const { return {row, -factor}; }
};

/// Each of some entries is `factor` times one of the rows.
struct SharedFactor {
  std::vector<RowId> rows;
  double factor;
};

/// Says which of the graph's values a place of the code is, and how it becomes a matrix.
struct Place {
  kernels::StreamRole role;
  ValueId value;
  /// This axis goes first, and then each row of the matrix has `width` elements.
  int axis = 0;
  std::int64_t width = 0;
  /// A factor of a product is this matrix of its batch, perhaps transposed.
  std::int64_t batch = 0;
  bool is_transposed = false;
  Combine combine = Combine::sum;
  /// If all of a scatter's indices come straight from one place, this is its number.
  int indices = -1;

  friend bool operator==(const Place&, const Place&) = default;
};

/// Its columns are the rows of kind `product`.
struct DenseProduct {
  int place;
  std::vector<RowId> inputs;
  std::int64_t columns;
};

/// Rows that go to consecutive elements of a place, from `element` on. A scatter has a row of
/// indices, and an outer product has its left factor in the first `split` rows.
struct Write {
  int place;
  std::int64_t element;
  std::vector<RowId> rows;
  RowId indices = no_row;
  std::int64_t split = 0;
  /// A scatter that adds multiplies its rows by this.
  double factor = 1;
};

class RowGraph {
 public:
  const Row& operator[](RowId row) const { return rows_[row]; }
  int size() const { return static_cast<int>(rows_.size()); }

  /// These two return what has been added before, if it is equal.
  RowId add(const Row& row);
  int add_place(const Place& place);

  RowId constant(DType dtype, const Scalar& value);
  /// Returns the element at `address` as an entry.
  Scaled entry_for(DType dtype, const char* address);
  /// Returns a row that holds the entry, with its factor applied.
  RowId row_of(Scaled entry, DType dtype);
  SharedFactor with_shared_factor(std::span<const Scaled> entries, DType dtype);
  Scaled converted(Scaled entry, DType from, DType to);
  /// The operands are in the dtypes that the function reads. A product with a constant 0 is dropped
  /// if `drops_zeros` is set.
  Scaled mapped(Function function, DType dtype, std::array<Scaled, 3> operands,
                bool drops_zeros = false);
  /// Returns the columns of the inputs times the matrix at a place.
  std::vector<Scaled> multiplied(int place, std::span<const Scaled> inputs, std::int64_t columns,
                                 DType dtype);

  /// An addition that the user wrote keeps its place in a sum, unlike one of a reduction or
  /// product.
  void keep_in_order(RowId row) {
    is_kept_in_order_.resize(rows_.size());
    if (row != no_row) is_kept_in_order_[row] = true;
  }
  bool is_kept_in_order(RowId row) const {
    return row < std::ssize(is_kept_in_order_) && is_kept_in_order_[row];
  }

  std::vector<Place> places;
  std::vector<DenseProduct> products;
  std::vector<Write> writes;

 private:
  struct Hash {
    std::size_t operator()(const Row& row) const;
  };

  Scaled plus(Scaled a, Scaled b, DType dtype);
  Scaled times(Scaled a, Scaled b, DType dtype, bool drops_zeros);
  Scaled power(Scaled base, int exponent, DType dtype);
  std::optional<Scaled> divided_again(Scaled dividend, Scaled divisor, DType dtype);
  Scaled chosen(RowId condition, Scaled a, Scaled b, DType dtype);
  std::optional<Scaled> simplified(Function function, DType dtype, std::array<Scaled, 3> of,
                                   bool drops_zeros);
  Scaled plain(Function function, DType dtype, std::array<Scaled, 3> operands);

  std::vector<Row> rows_;
  std::unordered_map<Row, RowId, Hash> known_;
  std::vector<bool> is_kept_in_order_;
};

}  // namespace xp::detail::program

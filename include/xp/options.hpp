#pragma once

// The option structs of the functions that have View forms. Pass one as a last, braced argument, as
// in {.deterministic = true}, with its fields in the order of their declaration.

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

#include "xp/array_or_scalar.hpp"

namespace xp {

class Tape;

namespace detail {

/// A tape, or its address.
struct TapeReference {
  constexpr TapeReference() = default;
  constexpr TapeReference(Tape& given) : tape(&given) {}
  constexpr TapeReference(Tape* given) : tape(given) {}
  Tape* tape = nullptr;
};

/// A value that has no default, so that braces without its field never select its struct.
template <class T>
struct Named {
  constexpr Named(T given) : value(given) {}
  T value;
};

}  // namespace detail

/// Says what an index outside [0, n) means, for an axis of extent n.
enum class Indices : std::uint8_t {
  wrap,           ///< [-n, 0) counts from the end; anything else is an IndexError.
  skip_negative,  ///< A negative index is padding: a scatter drops it, and a gather reads 0.
  unchecked,      ///< The caller promises [0, n), so there is no check and no fence.
};

/// The options of segment_softmax, which computes y = w exp(s x) / (row_sum(w exp(s x)) + d). The
/// first two fields are those of IndexOptions. Unset, s and w are 1 and d is 0.
struct SegmentSoftmaxOptions {
  Indices indices = Indices::wrap;
  bool deterministic = false;
  /// The scale s is a number, or has one value for each column.
  std::optional<ArrayOrScalar> scale = std::nullopt;
  /// The weights w have one value for each row of `data`, or have its shape. An entry of weight 0
  /// is masked, as one of -inf is.
  std::optional<Array> weights = std::nullopt;
  /// The term d is a number, or has one value for each segment, or that for each column.
  std::optional<ArrayOrScalar> denominator = std::nullopt;
};

/// The options of the calls that take indices.
struct IndexOptions {
  /// Sets the index mode. It is ignored when the index is an IndexPlan, which has its own.
  Indices indices = Indices::wrap;
  /// Gives sums the same bits on every run and at any thread count.
  bool deterministic = false;

  /// Converts these options, so that segment_softmax takes them too.
  operator SegmentSoftmaxOptions() const { return {indices, deterministic}; }
};

/// The options of bincount.
struct BincountOptions {
  /// Sets the least number of bins.
  Int minlength = 0;
  /// Sets the index mode. Bins do not wrap: in the default mode a negative value is a ValueError.
  Indices indices = Indices::wrap;
  /// Gives sums of weights the same bits on every run and at any thread count.
  bool deterministic = false;
};

/// The options of reshape and of the conversions.
struct CopyOptions {
  /// If true, the call always copies. If false, it never does, and throws a ValueError if a copy is
  /// needed. Unset, it copies only if needed.
  std::optional<bool> copy = std::nullopt;
};

/// The options of astype.
struct AstypeOptions {
  /// If false, a source that already has the dtype may be returned as it is.
  bool copy = true;
};

/// The options of the creation functions.
struct CreateOptions {
  /// Sets the result's dtype. Unset, it is that of a `_like` form's operand or of `out`, or else
  /// follows the default precision. In a typed call it must agree with the type.
  std::optional<DType> dtype = std::nullopt;
  /// Makes the result, which must hold floats, a leaf of `tape`. It is a ValueError without a tape,
  /// and a StateError unless the call returns a new Array.
  bool requires_grad = false;
  /// Takes a Tape or its address.
  detail::TapeReference tape = {};
};

/// The options of eye: `k`, then those of CreateOptions.
struct EyeOptions {
  /// Selects the diagonal, which lies above the main one if this is positive.
  Int k = 0;
  std::optional<DType> dtype = std::nullopt;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

/// The options of linspace: those of CreateOptions, and `endpoint`.
struct LinspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  /// Makes `stop` the last element. Otherwise the values end one step short of it.
  bool endpoint = true;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

/// The options of logspace: those of LinspaceOptions, and the `base` of the powers.
struct LogspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  bool endpoint = true;
  double base = 10;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

/// The options of the sparse softmax, which computes y = w exp(s x) / (row_sum(w exp(s x)) + d).
/// Unset, s and w are 1 and d is 0; sparse_attention has its own default for s.
struct SoftmaxOptions {
  /// Takes a permutation of the rows, as from rows_by_length. It balances the load, and never
  /// changes a result.
  std::optional<Array> row_order = std::nullopt;
  /// Makes a row of nothing but -inf give 0, not NaN.
  bool masked_rows_to_zero = false;
  /// If false, the call skips the check of the offsets and of row_order, and with it the fence.
  bool check = true;
  /// The scale s is a number, or has one value for each batch.
  std::optional<ArrayOrScalar> scale = std::nullopt;
  /// The weights w are (nnz) or (batch, nnz). An entry of weight 0 is masked, as one of -inf is.
  std::optional<Array> weights = std::nullopt;
  /// The term d is a number, (rows) or (batch, rows).
  std::optional<ArrayOrScalar> denominator = std::nullopt;
};

/// The options of rows_by_length.
struct GraphOptions {
  /// If false, the call skips the check of the offsets, and with it the fence.
  bool check = true;
};

/// The options of the functions that build a NeighbourGraph.
struct NeighbourOptions {
  /// Keeps only edges shorter than this, and any whose length is NaN.
  std::optional<double> cutoff = std::nullopt;
  /// Selects the bits of an entry that number the neighbour; LAMMPS's NEIGHMASK is 0x1FFFFFFF.
  Int mask = -1;
  /// Takes periodic offsets, which are added to the edge vectors before the cutoff applies. They
  /// have the dtype of `x`, and the shape of `neighbours` or `j`, then 3.
  std::optional<Array> shifts = std::nullopt;
  /// Orders each atom's edges by length, then by the vector's x, y and z, then by neighbour,
  /// whatever the order of the lists. Otherwise they keep that order.
  bool canonical = false;
  /// Keeps what NeighbourGraph::origins returns.
  bool origins = false;
  /// Gives every sum over the graph, or through its plans, the same bits at any thread count.
  bool deterministic = false;
};

/// Says along which of a cell's three vectors a system repeats: one flag for each, or one for all.
class Periodic {
 public:
  /// Leaves it open, so that a system repeats exactly if it has a cell.
  constexpr Periodic() = default;
  constexpr Periodic(bool a, bool b, bool c) : axes_({a, b, c}) {}
  constexpr Periodic(const std::array<bool, 3>& axes) : axes_(axes) {}
  template <std::same_as<bool> Flag>
  constexpr Periodic(Flag all) : Periodic(all, all, all) {}

  /// Returns the three flags, for a system that has a cell or has none.
  constexpr std::array<bool, 3> axes(bool has_cell) const {
    return axes_.value_or(std::array{has_cell, has_cell, has_cell});
  }

 private:
  std::optional<std::array<bool, 3>> axes_;
};

/// The options of NeighbourGraph::from_positions.
struct NeighbourSearchOptions {
  /// Takes (3, 3) real numbers, in any memory space, whose rows are the lattice vectors. One that
  /// is not periodic is ignored, and may be zero.
  std::optional<Array> cell = std::nullopt;
  Periodic periodic = {};
  /// These two act as in NeighbourOptions.
  bool canonical = false;
  bool deterministic = false;
  /// The search stops with a ValueError once it has counted more edges, and allocates none.
  Int max_edges = 0x7fff'ffff;
};

/// The options of a conversion to a dtype chosen at run time, which returns an Array. `dtype` must
/// be given. `copy` acts as in CopyOptions, and the last two fields as in CreateOptions.
struct ConvertOptions {
  detail::Named<DType> dtype;
  std::optional<bool> copy = std::nullopt;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

/// The options of a conversion that makes a leaf without naming a dtype. `requires_grad` must be
/// given, and both fields act as in CreateOptions.
struct LeafOptions {
  detail::Named<bool> requires_grad;
  detail::TapeReference tape = {};
};

}  // namespace xp

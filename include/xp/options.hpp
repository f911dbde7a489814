#pragma once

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

/// What an index outside [0, n) means.
enum class Indices : std::uint8_t {
  wrap,           ///< [-n, 0) counts from the end; anything else is an IndexError
  skip_negative,  ///< a negative index is padding: dropped by a scatter, read as 0 by a gather
  unchecked,      ///< the caller promises [0, n); no check and no fence
};

struct SegmentSoftmaxOptions {
  Indices indices = Indices::wrap;
  bool deterministic = false;
  /// s, in y = w exp(s x) / (row_sum(w exp(s x)) + d). A number, or one for each column.
  std::optional<ArrayOrScalar> scale = std::nullopt;
  /// w: one for each row of `data`, or in its shape. An entry of weight 0 is masked, as one of -inf
  /// is.
  std::optional<Array> weights = std::nullopt;
  /// d: a number, one for each segment, or that for each column.
  std::optional<ArrayOrScalar> denominator = std::nullopt;
};

/// For every call that takes indices.
struct IndexOptions {
  /// Ignored when the index is an IndexPlan, which has its own mode.
  Indices indices = Indices::wrap;
  /// Sums have the same bits on every run and at any thread count.
  bool deterministic = false;

  /// segment_softmax takes these too.
  operator SegmentSoftmaxOptions() const { return {indices, deterministic}; }
};

struct BincountOptions {
  Int minlength = 0;
  /// Bins do not wrap: in the default mode a negative value is a ValueError.
  Indices indices = Indices::wrap;
  bool deterministic = false;
};

struct CopyOptions {
  /// true: always copy. false: never; a ValueError if a copy is needed. Unset: only if needed.
  std::optional<bool> copy = std::nullopt;
};

struct AstypeOptions {
  /// false lets a source that already has the dtype be returned as it is.
  bool copy = true;
};

struct CreateOptions {
  /// Unset: the default precision's. In a typed call it must agree with the type.
  std::optional<DType> dtype = std::nullopt;
  /// Makes the result a leaf of `tape`. Only for calls that return a new Array.
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

struct EyeOptions {
  /// The diagonal: above the main one if positive.
  Int k = 0;
  std::optional<DType> dtype = std::nullopt;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

struct LinspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  bool endpoint = true;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

struct LogspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  bool endpoint = true;
  double base = 10;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

struct SoftmaxOptions {
  /// A permutation of the rows, as from rows_by_length. Balances load; never changes a result.
  std::optional<Array> row_order = std::nullopt;
  /// A row of nothing but -inf gives 0, not NaN.
  bool masked_rows_to_zero = false;
  /// false skips the check of the offsets and of row_order, and with it the fence.
  bool check = true;
  /// s, in y = w exp(s x) / (row_sum(w exp(s x)) + d). A number, or one for each batch.
  std::optional<ArrayOrScalar> scale = std::nullopt;
  /// w: (nnz) or (batch, nnz). An entry of weight 0 is masked, as one of -inf is.
  std::optional<Array> weights = std::nullopt;
  /// d: a number, (rows) or (batch, rows).
  std::optional<ArrayOrScalar> denominator = std::nullopt;
};

struct GraphOptions {
  /// false skips the check of the offsets, and with it the fence.
  bool check = true;
};

struct NeighbourOptions {
  /// Keeps only edges shorter than this, and any whose length is NaN.
  std::optional<double> cutoff = std::nullopt;
  /// The bits of an entry that number the neighbour; LAMMPS's NEIGHMASK is 0x1FFFFFFF.
  Int mask = -1;
  /// Periodic offsets, added to the edge vectors: the shape of `neighbours` or `j`, then 3.
  std::optional<Array> shifts = std::nullopt;
  /// Orders each atom's edges by length, then by the vector's x, y and z, then by neighbour,
  /// whatever the order of the lists. Otherwise they keep that order.
  bool canonical = false;
  /// Keeps what NeighbourGraph::origins returns.
  bool origins = false;
  /// Every sum over the graph, or through its plans, has the same bits at any thread count.
  bool deterministic = false;
};

/// For conversions to a dtype chosen at run time, which return an Array.
struct ConvertOptions {
  detail::Named<DType> dtype;
  std::optional<bool> copy = std::nullopt;
  bool requires_grad = false;
  detail::TapeReference tape = {};
};

/// For conversions that make a leaf without naming a dtype.
struct LeafOptions {
  detail::Named<bool> requires_grad;
  detail::TapeReference tape = {};
};

}  // namespace xp

#pragma once

#include <cstdint>
#include <optional>

#include "xp/array.hpp"

namespace xp {

/// What an index outside [0, n) means.
enum class Indices : std::uint8_t {
  wrap,           ///< [-n, 0) counts from the end; anything else is an IndexError
  skip_negative,  ///< a negative index is padding: dropped by a scatter, read as 0 by a gather
  unchecked,      ///< the caller promises [0, n); no check and no fence
};

/// For every call that takes indices.
struct IndexOptions {
  /// Ignored when the index is an IndexPlan, which has its own mode.
  Indices indices = Indices::wrap;
  /// Sums have the same bits on every run and at any thread count.
  bool deterministic = false;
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
};

struct EyeOptions {
  /// The diagonal: above the main one if positive.
  Int k = 0;
  std::optional<DType> dtype = std::nullopt;
};

struct LinspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  bool endpoint = true;
};

struct LogspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  bool endpoint = true;
  double base = 10;
};

struct SoftmaxOptions {
  /// A permutation of the rows, as from rows_by_length. Balances load; never changes a result.
  std::optional<Array> row_order = std::nullopt;
  /// A row of nothing but -inf gives 0, not NaN.
  bool masked_rows_to_zero = false;
  /// false skips the check of the offsets and of row_order, and with it the fence.
  bool check = true;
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

namespace detail {

/// A dtype that has no default, so that braces without `.dtype` never select ConvertOptions.
struct NamedDType {
  constexpr NamedDType(DType dtype) : value(dtype) {}
  DType value;
};

}  // namespace detail

/// For conversions to a dtype chosen at run time, which return an Array.
struct ConvertOptions {
  detail::NamedDType dtype;
  std::optional<bool> copy = std::nullopt;
};

}  // namespace xp

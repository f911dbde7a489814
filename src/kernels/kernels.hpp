#pragma once

// The kernels that have a host form and a GPU form. Operands are checked, reachable from the
// executor, and do not overlap what is written unless a comment allows it.

#include <cstdint>
#include <optional>
#include <span>

#include "core/executor.hpp"
#include "core/function.hpp"
#include "core/indexing.hpp"
#include "core/philox.hpp"
#include "core/scalar_access.hpp"

namespace xp::detail::kernels {

/// Indices in a stable rising order, padding last, and the position that each came from.
struct SortedIndex {
  Array targets;
  Array positions;
  /// The target that marks padding.
  int64_t padding = 0;
};

/// dense[..., k, ...] belongs to table[..., index[..., k, ...], ...]. `index` has the shape of
/// `dense`, and so has `table`, off `axis`.
struct IndexedAccess {
  Array table;
  Array index;
  Array dense;
  int axis = 0;
  IndexRule rule;
  /// The indices are known, or promised, to obey the rule.
  bool verified = false;
  /// They vary along `axis` alone, never fall, and are not negative.
  bool ascending = false;
  bool deterministic = false;
  const SortedIndex* sorted = nullptr;
};

/// `logits` is the input of the forward pass, or y for the backward pass. All are (batch, nnz),
/// and `result` may be one of the inputs.
struct SoftmaxProblem {
  Array offsets;
  Array logits;
  const Array* dy = nullptr;  // null in the forward pass
  Array result;
  const Array* row_order = nullptr;
  bool masked_rows_to_zero = false;
  // For the forward pass of w exp(x) / (row_sum(w exp(x)) + d). None overlaps the result.
  const Array* weights = nullptr;
  /// (batch, rows)
  const Array* denominator = nullptr;
  /// (batch, rows): receives the logarithm of each divisor that is not 0. Empty rows may be
  /// skipped.
  const Array* log_totals = nullptr;

  bool is_general() const { return weights != nullptr || denominator != nullptr; }
};

/// A checked CRS graph, of contiguous int64 offsets and int32 columns, and operands in one float
/// dtype. `values` is (heads, entries); the others are (heads, n, width), with contiguous rows.
struct SparseProduct {
  Array offsets;
  Array columns;
  /// Null, or the contiguous int64 position in `values` of each entry.
  const Array* order;
  Array values;
  Array of_rows;
  Array of_columns;
};

/// y = function(inputs), all of one shape. The inputs are converted to `dtype`, and `y` has the
/// function's result dtype and may be one of them. Those past the arity repeat the first.
struct Mapping {
  Function function;
  DType dtype;
  const Array& y;
  const Array* inputs[3];
};

/// One pass of add, multiply, maximum or minimum along `axis`, where `y` has an entry for each
/// `block` elements of `x`. Those are converted to the dtype of `y`.
struct Reduction {
  Function function;
  Array y;
  Array x;
  int axis;
  /// At most what reduction_block gives.
  int64_t block;
  /// Otherwise a block may be any set of that many elements.
  bool consecutive;
};

/// c = activation(a b + bias) over the last two axes, in one dtype. The other axes are the same,
/// `c` is dense and row-major, and `bias` is contiguous.
struct Product {
  Array c;
  Array a;
  Array b;
  const Array* bias = nullptr;
  std::optional<Function> activation = std::nullopt;
  /// If this is given, it receives the result, and `c` keeps the activation's input.
  const Array* activated = nullptr;
};

/// layer_norm if it `centres`, or else normalize, along the last axis. The host's kernel takes only
/// dense row-major operands in the result's dtype.
struct Normalization {
  bool centres;
  double eps;
  Array x;
  std::optional<Array> weight = std::nullopt;
  std::optional<Array> bias = std::nullopt;
};

// Each kernel is declared here once: for its callers, and in `host` and `device`.
#define XP_DECLARE_KERNELS                                                                         \
  /* Casts between operands of one shape. */                                                       \
  void copy(const Executor& exec, const Array& to, const Array& from);                             \
  void fill(const Executor& exec, const Array& to, const ElementBytes& element);                   \
  void map(const Executor& exec, const Mapping& mapping);                                          \
  int64_t reduction_block(const Executor& exec, const Array& x, int axis);                         \
  void reduce(const Executor& exec, const Reduction& reduction);                                   \
  /* Stable, along the last axis; `order` is int64. */                                             \
  void argsort(const Executor& exec, const Array& order, const Array& x, bool descending);         \
  void product(const Executor& exec, const Product& product);                                      \
  /* Given the result's `gradient`, which is laid out as `y` and may be it, it writes that of x.   \
   */                                                                                              \
  void normalize_rows(const Executor& exec, const Array& y, const Normalization& rows,             \
                      const Array* gradient);                                                      \
  /* Fences. */                                                                                    \
  IndexSummary summarize(const Executor& exec, const Array& index);                                \
  /* False at a bad index. Fences unless the indices are verified. */                              \
  bool gather(const Executor& exec, const IndexedAccess& access);                                  \
  /* The same, and the table is untouched on failure. The values may be of a narrower dtype. */    \
  bool scatter(const Executor& exec, Combine kind, const IndexedAccess& access);                   \
  /* Writes one row, with the dtype and trailing shape of `x`, wherever the mask is true. */       \
  void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row);      \
  /* Returns the number of true entries, and writes only if `rows` has as many. Fences. */         \
  int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows); \
  void softmax(const Executor& exec, const SoftmaxProblem& problem);                               \
  /* Writes `values`, and takes no order. */                                                       \
  void sddmm(const Executor& exec, const SparseProduct& product);                                  \
  /* Writes `of_rows`. */                                                                          \
  void spmm(const Executor& exec, const SparseProduct& product);                                   \
  void random_reals(const Executor& exec, const RandomSource& source, Distribution distribution,   \
                    const Array& y);                                                               \
  void random_integers(const Executor& exec, const RandomSource& source, IntegerRange range,       \
                       const Array& y);                                                            \
  void random_permutation(const Executor& exec, const RandomSource& source, const Array& y);

XP_DECLARE_KERNELS
namespace host {
XP_DECLARE_KERNELS
}
namespace device {
XP_DECLARE_KERNELS
}
#undef XP_DECLARE_KERNELS

/// For operands of one shape, computed in the dtype of `y`. A unary function ignores `b`.
void map(const Executor& exec, Function function, const Array& y, const Array& a, const Array& b);

namespace host {
/// Joins dense row-major arrays, each seen as `rows` rows, side by side, in one pass over `y`.
void concatenate_rows(const Executor& exec, const Array& y, std::span<const Array> parts,
                      int64_t rows);
}  // namespace host

/// The value that `kind` leaves unchanged.
ElementBytes identity_element(Combine kind, DType dtype);

}  // namespace xp::detail::kernels

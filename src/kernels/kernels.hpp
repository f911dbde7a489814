#pragma once

// This header declares the kernels that have both a host form and a GPU form. The functions in
// `kernels` itself choose between the two. A kernel expects operands that are already checked, that
// the executor can reach, and that do not overlap what is written, unless a comment allows it.
//
// A kernel that "fences" waits for its instance, because it returns a result to the host.

#include <cstdint>
#include <optional>
#include <span>

#include "core/executor.hpp"
#include "core/function.hpp"
#include "core/indexing.hpp"
#include "core/philox.hpp"
#include "core/scalar_access.hpp"

namespace xp::detail::kernels {

/// `targets` holds indices in a stable rising order, with padding last, and `positions` holds the
/// position that each came from.
struct SortedIndex {
  Array targets;
  Array positions;
  /// This target marks padding.
  int64_t padding = 0;
};

/// This describes a gather or a scatter, in which dense[..., k, ...] belongs to
/// table[..., index[..., k, ...], ...]. `index` has the shape of `dense`, and so has `table` on
/// every axis but `axis`.
struct IndexedAccess {
  Array table;
  Array index;
  Array dense;
  int axis = 0;
  IndexRule rule;
  /// The indices are known, or promised, to obey the rule.
  bool verified = false;
  /// The indices vary along `axis` alone, never fall, and are not negative.
  bool ascending = false;
  /// A sum of floats must have the same bits on every run.
  bool deterministic = false;
  /// If this is given, a device's deterministic sum uses it and does not sort the indices again.
  const SortedIndex* sorted = nullptr;
};

/// This describes a softmax over the rows that the CRS `offsets` delimit. `logits` is the input of
/// the forward pass, or y for the backward pass. `logits`, `dy` and `result` are (batch, nnz), and
/// `result` may be one of the inputs.
struct SoftmaxProblem {
  Array offsets;
  Array logits;
  const Array* dy = nullptr;  // It is null in the forward pass.
  Array result;
  /// If this is given, a device takes the rows in this order. The host ignores it.
  const Array* row_order = nullptr;
  /// A row whose divisor is 0, as when every logit is -inf, then gives zeros and not NaN.
  bool masked_rows_to_zero = false;
  // With weights w or a denominator d, the forward pass gives w exp(x) / (row_sum(w exp(x)) + d).
  // None of these three arrays overlaps the result.
  const Array* weights = nullptr;
  /// The denominator is (batch, rows).
  const Array* denominator = nullptr;
  /// This is (batch, rows), and receives the logarithm of each divisor that is not 0. Empty rows
  /// may be skipped.
  const Array* log_totals = nullptr;

  bool is_general() const { return weights != nullptr || denominator != nullptr; }
};

/// This holds a checked CRS graph, of contiguous int64 offsets and int32 columns, and operands in
/// one float dtype. `values` is (heads, entries). `of_rows` and `of_columns` are (heads, n, width),
/// with a contiguous row for each of the graph's rows and columns respectively.
struct SparseProduct {
  Array offsets;
  Array columns;
  /// Unless it is null, this gives the position in `values` of each entry, as contiguous int64.
  const Array* order;
  Array values;
  Array of_rows;
  Array of_columns;
};

/// This describes y = function(inputs), all of one shape. The inputs are converted to `dtype`. `y`
/// has the function's result dtype, and may be one of the inputs. Inputs past the arity repeat the
/// first.
struct Mapping {
  Function function;
  DType dtype;
  const Array& y;
  const Array* inputs[3];
};

/// This describes one pass of add, multiply, maximum or minimum along `axis`, where `y` has an
/// entry for each `block` elements of `x`. Those elements are converted to the dtype of `y`.
struct Reduction {
  Function function;
  Array y;
  Array x;
  int axis;
  /// This is at most what reduction_block gives.
  int64_t block;
  /// Each block must be a run of neighbouring elements. Otherwise it may be any set of that many.
  bool consecutive;
};

/// This describes c = activation(a b + bias) over the last two axes, in one dtype. The other axes
/// are the same in all three, `c` is dense and row-major, and `bias` is contiguous.
struct Product {
  Array c;
  Array a;
  Array b;
  const Array* bias = nullptr;
  std::optional<Function> activation = std::nullopt;
  /// If this is given, it receives the result, and `c` keeps the activation's input. Only the
  /// device's kernels for floats support it.
  const Array* activated = nullptr;
};

/// This describes layer_norm if `centres` is set, or else normalize, along the last axis. The
/// host's kernel takes only dense row-major operands in the result's dtype.
struct Normalization {
  bool centres;
  double eps;
  Array x;
  std::optional<Array> weight = std::nullopt;
  std::optional<Array> bias = std::nullopt;
};

// The macro declares each kernel three times: for its callers, and in `host` and `device`.
#define XP_DECLARE_KERNELS                                                                         \
  /* Copies between operands of one shape, and casts if their dtypes differ. */                    \
  void copy(const Executor& exec, const Array& to, const Array& from);                             \
  void fill(const Executor& exec, const Array& to, const ElementBytes& element);                   \
  void map(const Executor& exec, const Mapping& mapping);                                          \
  /* Returns the most elements that one pass of `reduce` may combine into one. */                  \
  int64_t reduction_block(const Executor& exec, const Array& x, int axis);                         \
  void reduce(const Executor& exec, const Reduction& reduction);                                   \
  /* Sorts stably along the last axis. `order` is int64. */                                        \
  void argsort(const Executor& exec, const Array& order, const Array& x, bool descending);         \
  void product(const Executor& exec, const Product& product);                                      \
  /* Given the result's `gradient`, this writes the gradient of x to `y`. `gradient` is laid */    \
  /* out as `y` is, and may be `y`. */                                                             \
  void normalize_rows(const Executor& exec, const Array& y, const Normalization& rows,             \
                      const Array* gradient);                                                      \
  /* Returns the range and order of the indices, and so fences. */                                 \
  IndexSummary summarize(const Executor& exec, const Array& index);                                \
  /* Returns false if an index is bad. It fences unless the indices are verified. */               \
  bool gather(const Executor& exec, const IndexedAccess& access);                                  \
  /* Returns and fences as `gather` does, and leaves the table untouched on failure. The values */ \
  /* may be of a narrower dtype than the table. */                                                 \
  bool scatter(const Executor& exec, Combine kind, const IndexedAccess& access);                   \
  /* Writes one row, with the dtype and trailing shape of `x`, wherever the mask is true. */       \
  void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row);      \
  /* Writes successive rows wherever the mask is true, but only if `rows` has exactly as many */   \
  /* as it has true entries. It returns the number of those entries, and so fences. */             \
  int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows); \
  void softmax(const Executor& exec, const SoftmaxProblem& problem);                               \
  /* Sets each entry's value to the dot product of its row of `of_rows` and its column's row of */ \
  /* `of_columns`. It takes no order. */                                                           \
  void sddmm(const Executor& exec, const SparseProduct& product);                                  \
  /* Writes to `of_rows` the product of the sparse matrix and `of_columns`. */                     \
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

/// Maps operands of one shape, computing in the dtype of `y`. A unary function ignores `b`.
void map(const Executor& exec, Function function, const Array& y, const Array& a, const Array& b);

namespace host {
/// Joins dense row-major arrays, each seen as `rows` rows, side by side, in one pass over `y`.
void concatenate_rows(const Executor& exec, const Array& y, std::span<const Array> parts,
                      int64_t rows);
}  // namespace host

/// Returns the element that changes nothing when `kind` combines a value with it.
ElementBytes identity_element(Combine kind, DType dtype);

}  // namespace xp::detail::kernels

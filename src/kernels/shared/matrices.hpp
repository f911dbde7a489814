#pragma once

// This header declares the pieces of dense matrix products and of elimination. The matrices are the
// last two axes of arrays whose other axes, the batch, are the same.

#include <optional>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// A layout tells BLAS how to read a matrix where it lies. Its rows, or its columns if it is
/// transposed, are contiguous and `leading` elements apart.
struct BlasLayout {
  bool transposed;
  int64_t leading;
};
/// Returns nothing if neither the rows nor the columns are contiguous, or if they overlap or run
/// backwards.
std::optional<BlasLayout> blas_layout(const Array& matrices);

/// This describes one row-major product c = a b, in any floating dtype that the library takes.
struct Gemm {
  DType dtype;
  int64_t rows;
  int64_t inner;
  int64_t columns;
  char* c;
  int64_t c_leading;
  const char* a;
  BlasLayout a_layout;
  const char* b;
  BlasLayout b_layout;
};

/// Describes the first product of the batch, or returns nothing if BLAS cannot take it.
std::optional<Gemm> as_gemm(const Product& product);
/// Returns the loop over the batch, whose operands are c, a and b.
Loop batch_of(const Product& product);
/// Moves a product to other matrices, by offsets into c, a and b that count elements.
Gemm moved(Gemm gemm, const Offsets& offsets);

/// Multiplies with CBLAS, on the calling thread.
void blas_gemm(const Gemm& gemm);
/// Multiplies with cuBLAS, for every matrix along one axis of the batch.
void cublas_gemm(const Executor& exec, const Gemm& gemm, const Axis& batch);
/// Multiplies with Kokkos Kernels, for float and double on a host without CBLAS.
void fallback_gemm(const Executor& exec, const Gemm& gemm);

namespace device {
/// Multiplies floats, adds the bias and applies the activation, all in one launch.
void tiled_product(const Executor& exec, const Product& product);
}  // namespace device

/// Recasts a product of two matrices as a batch of `parts` products, each over `length` of the
/// terms. It allocates `room` result matrices, of which the first `parts` are theirs. The caller
/// must add those up, with any terms that are left over.
Product split_sums(const Executor& exec, const Product& product, int64_t parts, int64_t length,
                   int64_t room);

/// Computes each element of the result by a plain loop, for the dtypes that no faster kernel takes.
/// The inner extent must not be 0, and the bias and activation are left to finish_product.
void plain_product(const Executor& exec, const Product& product);
/// Adds the bias and applies the activation, in passes of their own.
void finish_product(const Executor& exec, const Product& product);

/// This is what elimination finds, with one entry for each matrix.
struct Eliminated {
  Array singular;
  /// This is empty if they are not asked for.
  Array determinants;
  /// If these are asked for, they are those of the determinants' magnitudes, and `determinants`
  /// holds only the signs.
  std::optional<Array> logarithms = std::nullopt;
};

/// Does Gaussian elimination with partial pivoting, on `matrices` of (batch, n, n), which it may
/// overwrite. `sides`, of (batch, n, k), becomes the solution, unless the matrix is singular.
void eliminate(const Executor& exec, const Array& matrices, const Array& sides,
               const Eliminated& found);

/// Finds the determinants as `eliminate` does, from signed `pivots` of (batch, n) and from
/// `found.singular`, which a library's elimination has given.
void multiply_pivots(const Executor& exec, const Array& pivots, const Eliminated& found);

}  // namespace xp::detail::kernels

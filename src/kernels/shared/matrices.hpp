#pragma once

// Dense matrices: the last two axes of arrays whose other axes, the batch, are the same.

#include <optional>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// How BLAS can read a matrix where it lies, as one of `leading` elements a row.
struct BlasLayout {
  bool transposed;
  int64_t leading;
};
/// Unset if neither its rows nor its columns are contiguous.
std::optional<BlasLayout> blas_layout(const Array& matrices);

/// One row-major product c = a b, in any floating dtype that the library takes.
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

/// For the first matrix of the batch; unset if BLAS cannot take it.
std::optional<Gemm> as_gemm(const Product& product);
/// The batch, over (c, a, b).
Loop batch_of(const Product& product);
Gemm moved(Gemm gemm, const Offsets& offsets);

/// CBLAS, on the calling thread.
void blas_gemm(const Gemm& gemm);
/// cuBLAS, for every matrix along one axis of the batch.
void cublas_gemm(const Executor& exec, const Gemm& gemm, const Axis& batch);
/// Kokkos Kernels, for float and double on a host without CBLAS.
void fallback_gemm(const Executor& exec, const Gemm& gemm);

namespace device {
/// For floats, with the bias and the activation, in one launch.
void tiled_product(const Executor& exec, const Product& product);
}  // namespace device

/// A product of two matrices as a batch of `parts` products, each over `length` of the terms. Their
/// results go to the first of `room` new ones.
Product split_sums(const Executor& exec, const Product& product, int64_t parts, int64_t length,
                   int64_t room);

/// A thread for each element of the result, for the dtypes that no faster kernel takes.
void plain_product(const Executor& exec, const Product& product);
/// Adds the bias and applies the activation, in passes of their own.
void finish_product(const Executor& exec, const Product& product);

/// Gaussian elimination with partial pivoting, in place, on `matrices` of (batch, n, n). `sides`,
/// of (batch, n, k), becomes the solution. `singular` gets a bool for each, and `determinants`
/// their determinant.
void eliminate(const Executor& exec, const Array& matrices, const Array& sides,
               const Array& determinants, const Array& singular);

}  // namespace xp::detail::kernels

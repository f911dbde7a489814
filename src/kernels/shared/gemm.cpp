// This file describes matrix products in the terms that BLAS takes, and has the steps around a
// product that the host and the device share.

#include <algorithm>

#include "kernels/shared/matrices.hpp"

namespace xp::detail::kernels {

std::optional<BlasLayout> blas_layout(const Array& matrices) {
  for (const bool transposed : {false, true}) {
    const int slow = matrices.ndim() - (transposed ? 1 : 2);
    const int fast = matrices.ndim() - (transposed ? 2 : 1);
    const int64_t length = std::max<int64_t>(matrices.shape()[fast], 1);
    const int64_t leading = matrices.shape()[slow] > 1 ? matrices.strides()[slow] : length;
    if ((length == 1 || matrices.strides()[fast] == 1) && leading >= length)
      return BlasLayout{transposed, leading};
  }
  return std::nullopt;
}

std::optional<Gemm> as_gemm(const Product& product) {
  const auto a = blas_layout(product.a);
  const auto b = blas_layout(product.b);
  if (!a || !b || !is_inexact(product.c.dtype())) return std::nullopt;
  const int last = product.c.ndim() - 1;
  const Gemm gemm{product.c.dtype(),       product.c.shape()[last - 1],
                  product.a.shape()[last], product.c.shape()[last],
                  bytes_of(product.c),     product.c.shape()[last],
                  bytes_of(product.a),     *a,
                  bytes_of(product.b),     *b};
  // The calls to BLAS pass these sizes as int.
  if (std::max({gemm.rows, gemm.inner, gemm.columns, a->leading, b->leading}) > highest<int32_t>)
    return std::nullopt;
  return gemm;
}

Loop batch_of(const Product& product) {
  Loop batch = loop_over({&product.c, &product.a, &product.b}, 0, product.c.ndim() - 2);
  batch.merge();
  return batch;
}

Gemm moved(Gemm gemm, const Offsets& offsets) {
  gemm.c += offsets[0] * itemsize(gemm.dtype);
  gemm.a += offsets[1] * itemsize(gemm.dtype);
  gemm.b += offsets[2] * itemsize(gemm.dtype);
  return gemm;
}

Product split_sums(const Executor& exec, const Product& product, int64_t parts, int64_t length,
                   int64_t room) {
  const Array& a = product.a;
  const Array& b = product.b;
  return {exec.allocate({room, a.shape()[0], b.shape()[1]}, a.dtype()),
          restride(a, {parts, a.shape()[0], length},
                   {length * a.strides()[1], a.strides()[0], a.strides()[1]}),
          restride(b, {parts, length, b.shape()[1]},
                   {length * b.strides()[0], b.strides()[0], b.strides()[1]})};
}

void finish_product(const Executor& exec, const Product& product) {
  const Array& c = product.c;
  if (product.bias != nullptr) map(exec, Function::add, c, c, stretch_to(*product.bias, c.shape()));
  if (product.activation) map(exec, *product.activation, c, c, c);
}

}  // namespace xp::detail::kernels

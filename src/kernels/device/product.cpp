#include "kernels/matrices.hpp"

namespace xp::detail::kernels::device {
namespace {

constexpr bool has_cublas = XP_HAS_CUBLAS;

// False where a launch for each matrix would cost more than the work.
bool use_library(const Executor& exec, const Product& product) {
  const std::optional<Gemm> gemm = as_gemm(product);
  if (!gemm || (!has_cublas && !is_float(gemm->dtype))) return false;
  Loop batch = batch_of(product);
  Axis together;
  if (has_cublas && batch.rank > 0) {
    const Axis inner = batch.inner();
    if (inner.extent <= highest<int32_t> && inner.stride[1] >= 0 && inner.stride[2] >= 0)
      together = batch.remove(batch.rank - 1);
  }
  const int64_t elements = gemm->rows * gemm->columns;
  const bool tiny = elements <= 16 && gemm->inner <= 16;
  if (tiny || (batch.size() > 1 && together.extent * elements < (1 << 20) / gemm->inner))
    return false;
  for (int64_t k = 0; k < batch.size(); ++k) {
    if constexpr (has_cublas) {
      cublas_gemm(exec, moved(*gemm, batch.offsets(k)), together);
    } else {
      fallback_gemm(exec, moved(*gemm, batch.offsets(k)));
    }
  }
  return true;
}

}  // namespace

void product(const Executor& exec, const Product& product) {
  if (!use_library(exec, product)) plain_product(exec, product);
  finish_product(exec, product);
}

}  // namespace xp::detail::kernels::device

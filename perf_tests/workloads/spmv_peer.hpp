#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

#include "workloads/views.hpp"

namespace xp_perf {

using SparseMatrix =
    KokkosSparse::CrsMatrix<float, std::int32_t, IndexView::device_type, void, std::int32_t>;

/// y = matrix x, by Kokkos Kernels. Built only with XP_PERF_SPMV.
void spmv(const SparseMatrix& matrix, const Kokkos::View<float**, Right>& x,
          const Kokkos::View<float**, Right>& y);
void spmv(const SparseMatrix& matrix, const Kokkos::View<float**, Left>& x,
          const Kokkos::View<float**, Left>& y);

}  // namespace xp_perf

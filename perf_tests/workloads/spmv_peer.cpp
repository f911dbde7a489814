#include "workloads/spmv_peer.hpp"

#include <KokkosSparse_spmv.hpp>

namespace xp_perf {

void spmv(const SparseMatrix& matrix, const Kokkos::View<float**, Right>& x,
          const Kokkos::View<float**, Right>& y) {
  KokkosSparse::spmv("N", 1.0F, matrix, x, 0.0F, y);
}

void spmv(const SparseMatrix& matrix, const Kokkos::View<float**, Left>& x,
          const Kokkos::View<float**, Left>& y) {
  KokkosSparse::spmv("N", 1.0F, matrix, x, 0.0F, y);
}

}  // namespace xp_perf

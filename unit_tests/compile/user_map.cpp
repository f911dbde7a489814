// xp::map's kernel lives in a header, so scripts/check-cuda needs a user of it.

#include <xp/map.hpp>

void scale_rows(const Kokkos::View<double**>& x, const Kokkos::View<const float*>& factors) {
  xp::map(KOKKOS_LAMBDA(double a, float b) { return a * b; }, x, factors, xp::out(x));
}

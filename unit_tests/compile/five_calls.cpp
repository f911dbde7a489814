// A user's file with five calls. Its compile time is compared with that of kokkos_only.cpp.

#include <xp/xp.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double**> positions("positions", 100, 3);
  const Kokkos::View<double**> forces("forces", 100, 3);
  const Kokkos::View<int*> neighbours("neighbours", 1000);

  const auto gathered = xp::take(positions, neighbours, 0);
  const auto weights = xp::sigmoid(gathered);
  xp::add_at(forces, neighbours, weights);
  xp::maximum_at(positions, neighbours, weights);
  const auto counts = xp::bincount(neighbours, {.minlength = 100});
  return gathered.size() == weights.size() && counts.size() == 100 ? 0 : 1;
}

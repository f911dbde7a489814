// The Views of five_calls.cpp without xp: the baseline for its compile time.

#include <Kokkos_Core.hpp>

#include <cstdint>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double**> positions("positions", 100, 3);
  const Kokkos::View<double**> forces("forces", 100, 3);
  const Kokkos::View<int*> neighbours("neighbours", 1000);

  const Kokkos::View<double**> gathered("gathered", 1000, 3);
  const Kokkos::View<double**> weights("weights", 1000, 3);
  const Kokkos::View<std::int64_t*> counts("counts", 100);
  return gathered.size() == weights.size() && counts.size() == 100 ? 0 : 1;
}

#include <xp/sparse.hpp>

#include <vector>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto offsets = xp::asarray(std::vector{0, 2});
  const auto columns = xp::asarray(std::vector{0, 0});
  const auto logits = xp::asarray(std::vector{3.0, 3.0});
  const auto halves = xp::sparse_softmax(xp::make_graph(offsets, columns), logits);
  const xp::Array total = xp::bincount(columns, halves);
  return total.item<double>() == 1.0 ? 0 : 1;
}

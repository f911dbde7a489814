#include <xp/sparse.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto offsets = xp::asarray(std::vector{0, 2});
  const auto columns = xp::asarray(std::vector{0, 0});
  const auto logits = xp::asarray(std::vector{3.0, 3.0});
  const auto halves = xp::sparse_softmax(xp::make_graph(offsets, columns), logits);
  const xp::Array total = xp::bincount(columns, halves);
  // Large enough to go to BLAS, or to what stands in for it.
  const xp::Array product =
      xp::matmul(xp::ones({3, 200}), xp::matrix_transpose(xp::ones({100, 200})));
#ifdef WITHOUT_INT8
  try {
    xp::zeros<std::int8_t>(1);
    return 1;
  } catch (const xp::TypeError& error) {
    std::puts(error.what());
  }
#endif
  return total.item<double>() == 1.0 && xp::all(product == 200) ? 0 : 1;
}

// This file chooses how a device multiplies matrices. A product of floats takes one launch, or one
// and then a second that adds its parts, its bias and its activation together.

#include "kernels/device/packs.hpp"

#include "kernels/device/epilogue.hpp"
#include "kernels/shared/matrices.hpp"

namespace xp::detail::kernels::device {
namespace {

constexpr bool has_cublas = XP_HAS_CUBLAS;

// Each thread completes one element of the result. It adds the terms from `first_k` on to the parts
// of the sum that are done, which lie one whole result after another.
template <class T>
struct CompleteSums {
  Walker<2, max_rank> walker;  // It gives the starts in a and b, and marks the columns.
  const T* a;
  const T* b;
  int64_t a_stride;
  int64_t b_stride;
  int64_t first_k;
  int64_t inner;
  const T* parts;
  int64_t part_count;
  int64_t part_size;
  Epilogue<T> epilogue;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    T sum = 0;
    for (int64_t k = first_k; k < inner; ++k)
      sum += a[place.offset[0] + k * a_stride] * b[place.offset[1] + k * b_stride];
    if (part_count > 0) {
      double total = sum;
      for (int64_t part = 0; part < part_count; ++part) total += parts[part * part_size + i];
      sum = static_cast<T>(total);
    }
    epilogue.finish(i, place.coordinate, sum);
  }
};

// Adds the bias to whole sums, and applies the activation.
template <class T>
struct FinishSums {
  PackWalker<2, 2> walker;  // It gives the offset in the result, and the column.
  Epilogue<T> epilogue;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto place = walker(thread);
    Pack<T> sums = read_each<T>(epilogue.c, place.offsets[0]);
    XP_NOT_UNROLLED
    for (int k = 0; k < place.offsets[0].count; ++k)
      epilogue.finish(place.offsets[0][k], place.offsets[1][k], sums.take_first());
  }
};

void finish_sums(const Executor& exec, const Product& product) {
  const int64_t columns = product.c.extent(-1);
  Loop elements;
  elements.push({product.c.size() / columns, {{columns, 0}}});
  elements.push({columns, {{1, 1}}});
  const PackedLoop loop(elements);
  visit_float(product.c.dtype(), [&]<class T>(T) {
    launch_on_device(exec, "xp::matmul::finish", loop.threads(),
                     FinishSums<T>{PackWalker<2, 2>(loop), Epilogue<T>(product)});
  });
}

// `parts` holds sums over the first `done` terms. It is empty, or several results.
void complete_sums(const Executor& exec, const Product& product, const Array& parts, int64_t done) {
  const Array& c = product.c;
  const int last = c.ndim() - 1;
  Loop loop = loop_over({&product.a, &product.b}, 0, last - 1);
  loop.merge();
  loop.push({c.extent(-2), {{product.a.stride(-2), 0}}});
  loop.push({c.extent(-1), {{0, product.b.stride(-1)}}});
  visit_float(c.dtype(), [&]<class T>(T) {
    launch_on_device(
        exec, "xp::matmul::elements", c.size(),
        CompleteSums<T>{Walker<2, max_rank>(loop, loop.rank - 1), data_of<T>(product.a),
                        data_of<T>(product.b), product.a.stride(-1), product.b.stride(-2), done,
                        product.a.extent(-1), data_of<T>(parts), parts.size() / c.size(), c.size(),
                        Epilogue<T>(product)});
  });
}

// Returns false, with nothing done, if the build has no cuBLAS, if cuBLAS cannot take the product,
// if the matrices are tiny, or if a launch for each matrix would cost more than the work.
bool multiply_with_cublas(const Executor& exec, const Product& product) {
  const std::optional<Gemm> gemm = as_gemm(product);
  if (!gemm || gemm->inner == 0) return false;
  Loop batch = batch_of(product);
  // One call covers the batch's innermost axis if it can. The other axes take a call for each
  // place.
  Axis together;
  if (batch.rank > 0) {
    const Axis inner = batch.inner();
    if (inner.extent <= highest<int32_t> && inner.stride[1] >= 0 && inner.stride[2] >= 0)
      together = batch.remove(batch.rank - 1);
  }
  const int64_t elements = gemm->rows * gemm->columns;
  const bool tiny = elements <= 16 && gemm->inner <= 16;
  if (tiny || (batch.size() > 1 && together.extent * elements < (1 << 20) / gemm->inner))
    return false;
  if constexpr (has_cublas) {
    for (int64_t k = 0; k < batch.size(); ++k)
      cublas_gemm(exec, moved(*gemm, batch.offsets(k)), together);
  }
  return has_cublas;
}

// Multiplies without splitting the sums. A small product gets a thread for each element, because
// most of a tile would be empty.
void multiply_whole(const Executor& exec, const Product& product) {
  if (std::min(product.c.extent(-2), product.c.extent(-1)) >= 16 && product.a.extent(-1) >= 8)
    return tiled_product(exec, product);
  complete_sums(exec, product, Array(), 0);
}

// Returns how many parts to split each sum into; less than 2 means no split. A small result of long
// sums, as a weight's gradient is, has its parallelism only in those sums.
int64_t parts_for(const Product& product) {
  constexpr int64_t elements_to_fill_a_gpu = int64_t{1} << 20;
  const int64_t inner = product.a.extent(-1);
  if (product.c.ndim() != 2 || inner < 1024) return 1;
  return std::min({elements_to_fill_a_gpu / product.c.size(), inner / 128, int64_t{1024}});
}

}  // namespace

void product(const Executor& exec, const Product& product) {
  const int64_t inner = product.a.extent(-1);
  if (multiply_with_cublas(exec, product)) {
    if (product.bias != nullptr || product.activation) finish_sums(exec, product);
  } else if (!is_float(product.c.dtype())) {
    plain_product(exec, product);
  } else if (const int64_t parts = parts_for(product); parts > 1) {
    const Product split = split_sums(exec, product, parts, inner / parts, parts);
    multiply_whole(exec, split);
    complete_sums(exec, product, split.c, inner / parts * parts);
  } else {
    multiply_whole(exec, product);
  }
}

}  // namespace xp::detail::kernels::device

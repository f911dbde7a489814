// This file sends each kernel to its host or device form. It deals with empty work first, so that
// neither form has to.

#include <cstring>

#include "kernels/kernels.hpp"

// Without device kernels the first branch is discarded, so nothing refers to them.
#define XP_DISPATCH(kernel, ...)                                              \
  if constexpr (has_device_kernels) {                                         \
    if (exec.uses_device_kernels()) return device::kernel(exec, __VA_ARGS__); \
  }                                                                           \
  return host::kernel(exec, __VA_ARGS__)

namespace xp::detail::kernels {

void copy(const Executor& exec, const Array& to, const Array& from) {
  if (to.size() == 0 || same_elements(to, from)) return;
  XP_DISPATCH(copy, to, from);
}

void fill(const Executor& exec, const Array& to, const ElementBytes& element) {
  if (to.size() == 0) return;
  XP_DISPATCH(fill, to, element);
}

void map(const Executor& exec, const Mapping& mapping) {
  if (mapping.y.size() == 0) return;
  XP_DISPATCH(map, mapping);
}

void map(const Executor& exec, Function function, const Array& y, const Array& a, const Array& b) {
  kernels::map(exec, {function, y.dtype(), y, {&a, &b, &a}});
}

int64_t reduction_block(const Executor& exec, const Array& x, int axis) {
  XP_DISPATCH(reduction_block, x, axis);
}

void reduce(const Executor& exec, const Reduction& reduction) {
  if (reduction.y.size() == 0) return;
  XP_DISPATCH(reduce, reduction);
}

void argsort(const Executor& exec, const Array& order, const Array& x, bool descending) {
  if (x.size() == 0) return;
  XP_DISPATCH(argsort, order, x, descending);
}

void product(const Executor& exec, const Product& product) {
  if (product.c.size() == 0) return;
  XP_DISPATCH(product, product);
}

void normalize_rows(const Executor& exec, const Array& y, const Normalization& rows,
                    const Array* gradient) {
  if (y.size() == 0) return;
  XP_DISPATCH(normalize_rows, y, rows, gradient);
}

IndexSummary summarize(const Executor& exec, const Array& index) {
  if (index.size() == 0) return {};
  XP_DISPATCH(summarize, without_repeats(index));
}

bool gather(const Executor& exec, const IndexedAccess& access) {
  if (access.dense.size() == 0) return true;
  XP_DISPATCH(gather, access);
}

bool scatter(const Executor& exec, Combine kind, const IndexedAccess& access) {
  if (access.dense.size() == 0) return true;
  // An empty table has nothing to update, but the indices must still be checked.
  if (access.table.size() == 0)
    return access.verified || summarize(exec, access.index).obeys(access.rule);
  XP_DISPATCH(scatter, kind, access);
}

void assign_row(const Executor& exec, const Array& x, const Array& mask, const Array& row) {
  if (x.size() == 0) return;
  XP_DISPATCH(assign_row, x, mask, row);
}

int64_t assign_rows(const Executor& exec, const Array& x, const Array& mask, const Array& rows) {
  if (mask.size() == 0) return 0;
  XP_DISPATCH(assign_rows, x, mask, rows);
}

void softmax(const Executor& exec, const SoftmaxProblem& problem) {
  if (problem.result.size() == 0) return;
  XP_DISPATCH(softmax, problem);
}

void sddmm(const Executor& exec, const SparseProduct& product) {
  if (product.values.size() == 0) return;
  if (product.of_rows.size() == 0) return fill(exec, product.values, {});
  XP_DISPATCH(sddmm, product);
}

void spmm(const Executor& exec, const SparseProduct& product) {
  if (product.of_rows.size() == 0) return;
  if (product.values.size() == 0) return fill(exec, product.of_rows, {});
  XP_DISPATCH(spmm, product);
}

void random_reals(const Executor& exec, const RandomSource& source, Distribution distribution,
                  const Array& y) {
  if (y.size() == 0) return;
  XP_DISPATCH(random_reals, source, distribution, y);
}

void random_integers(const Executor& exec, const RandomSource& source, IntegerRange range,
                     const Array& y) {
  if (y.size() == 0) return;
  XP_DISPATCH(random_integers, source, range, y);
}

void random_permutation(const Executor& exec, const RandomSource& source, const Array& y) {
  if (y.size() == 0) return;
  XP_DISPATCH(random_permutation, source, y);
}

ElementBytes identity_element(Combine kind, DType dtype) {
  ElementBytes element;
  visit_combine(kind, dtype, [&]<Combine Kind, class T>(CombineTag<Kind>, T) {
    const T value = identity<Kind, T>;
    std::memcpy(element.bytes, &value, sizeof value);
  });
  return element;
}

}  // namespace xp::detail::kernels

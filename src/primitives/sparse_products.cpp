#include "primitives/sparse_products.hpp"

#include "primitives/composition.hpp"
#include "primitives/sparse_state.hpp"

namespace xp::detail::primitives {
namespace {

// Returns `x` with an axis for the heads, which the kernels always take.
Array with_heads(const Array& x, const Shape& heads, int axes) {
  return stretch_to(x, joined(heads.empty() ? Shape{1} : heads,
                              slice_axes(x.shape(), x.ndim() - axes, x.ndim())));
}

// The host's loops need contiguous rows, and a GPU's threads read them side by side.
bool has_dense_rows(const Array& x) { return x.extent(-1) <= 1 || x.stride(-1) == 1; }

Array as_factor(const Array& x, DType dtype, const Shape& heads) {
  return with_heads(x.dtype() == dtype && has_dense_rows(x) ? x : dense_copy(x, dtype), heads, 2);
}

// Runs `compute` on the result if that is apart from the operands and `is_direct`, else on scratch.
template <class Compute>
void write_result(const Call& call, const Array& y, bool is_direct, const Array& a, const Array& b,
                  const Compute& compute) {
  const Array target = is_direct && !may_overlap(y, a) && !may_overlap(y, b)
                           ? y
                           : call.allocate(y.shape(), y.dtype());
  compute(target);
  kernels::copy(call, y, target);
}

// Returns the gradient for the dense operand at `position`, in as many rows as that has.
Array dense_gradient(const Pass& pass, int position, const SparsePlan& graph, bool transposes,
                     const Array& values, const Array& x) {
  const Shape& shape = pass.shape(position);
  const Call call(gradient_call, {{"values", &values}, {"x", &x}, {"the graph", &graph.offsets()}});
  return apply(call, Spmm{graph, transposes, shape[shape.size() - 2]},
               {&values, &x, &graph.offsets(), &graph.columns()});
}

}  // namespace

Shape heads_of(const char* call, const char* argument, const Array& x, int axes) {
  require_floats(call, argument, x);
  if (x.ndim() != axes && x.ndim() != axes + 1) {
    fail<ShapeError>(
        call, argument, " must have shape ",
        axes == 1 ? "(entries,) or (heads, entries)" : "(n, width) or (heads, n, width)",
        ", but has shape ", x.shape());
  }
  return slice_axes(x.shape(), 0, x.ndim() - axes);
}

void require_one_per_row(const char* call, const char* argument, const Array& x,
                         const SparsePlan& graph) {
  if (x.extent(-2) == graph.num_rows()) return;
  fail<ShapeError>(call, argument, " has shape ", x.shape(), ", but the graph has ",
                   graph.num_rows(), " rows");
}

void require_one_per_column(const char* call, const char* argument, const Array& x,
                            const SparsePlan& graph) {
  // A program checks the columns against a symbolic number of rows when it runs.
  if (extent_of(x, -2).is_symbolic()) return;
  const std::optional<int64_t> used = SparseState::of(graph).columns_used;
  if (used ? x.extent(-2) >= *used : x.extent(-2) == graph.num_columns()) return;
  fail<ShapeError>(call, argument, " has shape ", x.shape(), ", but the graph has ",
                   used.value_or(graph.num_columns()), " columns");
}

ArrayType Sddmm::infer(const char* call, Operands operands) const {
  const Array& a = operands[0];
  const Array& b = operands[1];
  const Shape heads = broadcast_pair(call, heads_of(call, "a", a, 2), heads_of(call, "b", b, 2));
  require_one_per_row(call, "a", a, graph);
  require_one_per_column(call, "b", b, graph);
  if (extent_of(a, -1) != extent_of(b, -1))
    fail<ShapeError>(call, "the operands have widths ", extent_of(a, -1), " and ",
                     extent_of(b, -1));
  return {promote(a.dtype(), b.dtype()), joined(heads, {graph.num_entries()})};
}

Array Sddmm::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array& a = operands[0];
  const Array& b = operands[1];
  Array y = evaluation.result();
  const Shape heads = slice_axes(y.shape(), 0, y.ndim() - 1);
  write_result(call, y, true, a, b, [&](const Array& target) {
    kernels::sddmm(call, {operands[2], operands[3], nullptr, with_heads(target, heads, 1),
                          as_factor(a, y.dtype(), heads), as_factor(b, y.dtype(), heads)});
  });
  return y;
}

void Sddmm::vjp(Pass& pass) const {
  const Array& g = pass.gradient();
  if (pass.needs(0)) pass.add(0, dense_gradient(pass, 0, graph, false, g, pass.operand(1)));
  if (pass.needs(1)) pass.add(1, dense_gradient(pass, 1, graph, true, g, pass.operand(0)));
}

ArrayType Spmm::infer(const char* call, Operands operands) const {
  const Array& values = operands[0];
  const Array& x = operands[1];
  const Shape heads =
      broadcast_pair(call, heads_of(call, "values", values, 1), heads_of(call, "x", x, 2));
  if (values.extent(-1) != graph.num_entries()) {
    fail<ShapeError>(call, "values has shape ", values.shape(), ", but the graph has ",
                     graph.num_entries(), " entries");
  }
  (transposes ? require_one_per_row : require_one_per_column)(call, "x", x, graph);
  return {promote(values.dtype(), x.dtype()), joined(heads, {rows, extent_of(x, -1)})};
}

Array Spmm::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& values = operands[0];
  const Array& x = operands[1];
  const SparsePlan matrix = transposes ? graph.transpose() : graph;
  const Array* order = transposes ? &graph.transpose_order() : nullptr;
  for (const Array* part : {&matrix.offsets(), &matrix.columns(), order}) {
    if (part != nullptr) note_use(call, *part);
  }

  const auto& [dtype, shape] = evaluation.type();
  // Heads that lie side by side in x, as after a swapaxes, do so in the result.
  Array y = !evaluation.has_out() && x.ndim() == 3 && x.stride(0) < x.stride(1)
                ? swapaxes(call.allocate({shape[1], shape[0], shape[2]}, dtype), 0, 1)
                : evaluation.result();
  const int axis = y.ndim() - 2;
  const Shape heads = slice_axes(shape, 0, axis);
  // The rows that only one of the two has hold no entries.
  const int64_t shared = std::min(rows, matrix.num_rows());
  const Array product = narrow(y, axis, 0, shared);
  write_result(call, product, has_dense_rows(y), values, x, [&](const Array& target) {
    kernels::spmm(call, {narrow(matrix.offsets(), 0, 0, shared + 1), matrix.columns(), order,
                         with_heads(cast_to(values, y.dtype()), heads, 1),
                         with_heads(target, heads, 2), as_factor(x, y.dtype(), heads)});
  });
  kernels::fill(call, narrow(y, axis, shared, rows - shared), {});
  return y;
}

void Spmm::vjp(Pass& pass) const {
  const Array& g = pass.gradient();
  if (pass.needs(0)) {
    const Array x = pass.operand(1);
    pass.add(0, transposes ? sddmm(graph, x, g) : sddmm(graph, g, x));
  }
  if (pass.needs(1)) pass.add(1, dense_gradient(pass, 1, graph, !transposes, pass.operand(0), g));
}

}  // namespace xp::detail::primitives

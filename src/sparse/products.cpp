#include <cmath>

#include "ops/composition.hpp"
#include "sparse/plan.hpp"
#include "sparse/softmax.hpp"
#include "xp/attention.hpp"

namespace xp::detail {
namespace {

// The shape of the heads, () or (heads,), of an operand whose other axes are `axes` in number.
Shape heads_of(const Call& call, const char* argument, const Array& x, int axes) {
  require_floats(call, argument, x);
  if (x.ndim() != axes && x.ndim() != axes + 1) {
    fail<ShapeError>(
        call.name(), argument, " must have shape ",
        axes == 1 ? "(entries,) or (heads, entries)" : "(n, width) or (heads, n, width)",
        ", but has shape ", x.shape());
  }
  return slice_axes(x.shape(), 0, x.ndim() - axes);
}

void require_one_per_row(const Call& call, const char* argument, const Array& x,
                         const SparsePlan& graph) {
  if (x.extent(-2) == graph.num_rows()) return;
  fail<ShapeError>(call.name(), argument, " has shape ", x.shape(), ", but the graph has ",
                   graph.num_rows(), " rows");
}

void require_one_per_column(const Call& call, const char* argument, const Array& x,
                            const SparsePlan& graph) {
  const std::optional<int64_t> used = SparseState::of(graph).columns_used;
  if (used ? x.extent(-2) >= *used : x.extent(-2) == graph.num_columns()) return;
  fail<ShapeError>(call.name(), argument, " has shape ", x.shape(), ", but the graph has ",
                   used.value_or(graph.num_columns()), " columns");
}

// With an axis for the heads.
Array with_heads(const Array& x, const Shape& heads, int axes) {
  return stretch_to(x, joined(heads.empty() ? Shape{1} : heads,
                              slice_axes(x.shape(), x.ndim() - axes, x.ndim())));
}

// The host's loops need contiguous rows, and a GPU's threads read them side by side.
bool has_dense_rows(const Array& x) { return x.extent(-1) <= 1 || x.stride(-1) == 1; }

Array as_factor(const Array& x, DType dtype, const Shape& heads) {
  return with_heads(x.dtype() == dtype && has_dense_rows(x) ? x : dense_copy(x, dtype), heads, 2);
}

// A gradient for an operand that has more or fewer rows than the graph has columns.
Array fitted(const Array& x, int64_t rows) {
  const int axis = x.ndim() - 2;
  if (rows <= x.shape()[axis]) return narrow(x, axis, 0, rows);
  const Call call(backward_name, {{"a gradient", &x}});
  return concat(
      {x, filled_with(call, with_extent(x.shape(), axis, rows - x.shape()[axis]), x.dtype(), 0)},
      {axis});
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

}  // namespace

Array sddmm_into(const SparsePlan& graph, const Array& a, const Array& b, Destination destination) {
  const Call call(
      "xp::sddmm",
      {{"a", &a}, {"b", &b}, {"the graph", &graph.offsets()}, {"the graph", &graph.columns()}},
      destination);
  const Shape heads =
      broadcast_pair(call.name(), heads_of(call, "a", a, 2), heads_of(call, "b", b, 2));
  require_one_per_row(call, "a", a, graph);
  require_one_per_column(call, "b", b, graph);
  if (a.extent(-1) != b.extent(-1))
    fail<ShapeError>(call.name(), "the operands have widths ", a.extent(-1), " and ", b.extent(-1));
  const DType dtype = promote(a.dtype(), b.dtype());

  Step step(call.name(), {&a, &b}, destination);
  Array y = call.result(step.destination(), joined(heads, {graph.num_entries()}), dtype,
                        Order::row_major);
  write_result(call, y, true, a, b, [&](const Array& target) {
    kernels::sddmm(call, {graph.offsets(), graph.columns(), nullptr, with_heads(target, heads, 1),
                          as_factor(a, dtype, heads), as_factor(b, dtype, heads)});
  });
  if (!step) return y;
  return step.result(y, [graph, rows = b.extent(-2), left = step.needs(1) ? step.save(a) : Array(),
                         right = step.needs(0) ? step.save(b) : Array()](Pass& pass) {
    if (pass.needs(0)) pass.add(0, spmm(graph, pass.gradient(), right));
    if (pass.needs(1))
      pass.add(1, fitted(spmm(graph, pass.gradient(), left, {.transpose = true}), rows));
  });
}

Array spmm_into(const SparsePlan& graph, const Array& values, const Array& x,
                const SpmmOptions& options, Destination destination) {
  const Call call("xp::spmm",
                  {{"values", &values},
                   {"x", &x},
                   {"the graph", &graph.offsets()},
                   {"the graph", &graph.columns()}},
                  destination);
  const Shape heads =
      broadcast_pair(call.name(), heads_of(call, "values", values, 1), heads_of(call, "x", x, 2));
  if (values.extent(-1) != graph.num_entries())
    fail<ShapeError>(call.name(), "values has shape ", values.shape(), ", but the graph has ",
                     graph.num_entries(), " entries");
  (options.transpose ? require_one_per_row : require_one_per_column)(call, "x", x, graph);
  const DType dtype = promote(values.dtype(), x.dtype());
  const SparsePlan matrix = options.transpose ? graph.transpose() : graph;
  const Array* order = options.transpose ? &graph.transpose_order() : nullptr;
  for (const Array* part : {&matrix.offsets(), &matrix.columns(), order}) {
    if (part != nullptr) note_use(call, *part);
  }

  Step step(call.name(), {&values, &x}, destination);
  const Shape shape = joined(heads, {matrix.num_rows(), x.extent(-1)});
  const Destination to = step.destination();
  // Heads that lie side by side in x, as after a swapaxes, do so in the result.
  Array y = to.out == nullptr && x.ndim() == 3 && x.stride(0) < x.stride(1)
                ? swapaxes(call.allocate({shape[1], shape[0], shape[2]}, dtype), 0, 1)
                : call.result(to, shape, dtype, Order::row_major);
  write_result(call, y, has_dense_rows(y), values, x, [&](const Array& target) {
    kernels::spmm(call, {matrix.offsets(), matrix.columns(), order,
                         with_heads(cast_to(values, dtype), heads, 1), with_heads(target, heads, 2),
                         as_factor(x, dtype, heads)});
  });
  if (!step) return y;
  return step.result(y, [graph, transposes = options.transpose, rows = x.extent(-2),
                         entries = step.needs(1) ? step.save(values) : Array(),
                         factor = step.needs(0) ? step.save(x) : Array()](Pass& pass) {
    const Array& g = pass.gradient();
    if (pass.needs(0)) pass.add(0, transposes ? sddmm(graph, factor, g) : sddmm(graph, g, factor));
    if (pass.needs(1))
      pass.add(1, fitted(spmm(graph, entries, g, {.transpose = !transposes}), rows));
  });
}

Array attention_into(const SparsePlan& graph, const Array& q, const Array& k, const Array& v,
                     const SoftmaxOptions& options, Destination destination) {
  const Call call("xp::sparse_attention",
                  {{"q", &q}, {"k", &k}, {"v", &v}, {"the graph", &graph.offsets()}}, destination);
  const Shape heads =
      broadcast_pair(call.name(), heads_of(call, "q", q, 2), heads_of(call, "k", k, 2));
  heads_of(call, "v", v, 2);
  require_one_per_row(call, "q", q, graph);
  require_one_per_column(call, "k", k, graph);
  require_one_per_column(call, "v", v, graph);

  // The queries are fewer numbers to scale than the scores.
  const double usual = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(q.extent(-1), 1)));
  const Array scale = softmax_term(call, "scale", options.scale.value_or(usual),
                                   promote(q.dtype(), k.dtype()), {{}, heads});
  SoftmaxOptions unscaled = options;
  unscaled.scale.reset();
  const Array scores = sddmm(graph, q * scale(ellipsis, newaxis, newaxis), k);
  const Array shares =
      sparse_softmax({graph.offsets(), graph.num_entries(), true}, scores, unscaled, {});
  return spmm_into(graph, shares, v, {}, destination);
}

}  // namespace xp::detail

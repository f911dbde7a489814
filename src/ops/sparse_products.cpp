#include <cmath>

#include "ops/sparse_softmax.hpp"
#include "primitives/composition.hpp"
#include "primitives/sparse_products.hpp"

namespace xp::detail {

Array sddmm_into(const SparsePlan& graph, const Array& a, const Array& b, Destination destination) {
  const Call call(
      "xp::sddmm",
      {{"a", &a}, {"b", &b}, {"the graph", &graph.offsets()}, {"the graph", &graph.columns()}},
      destination);
  return apply(call, primitives::Sddmm{graph}, {&a, &b, &graph.offsets(), &graph.columns()},
               destination);
}

Array spmm_into(const SparsePlan& graph, const Array& values, const Array& x,
                const SpmmOptions& options, Destination destination) {
  const Call call("xp::spmm",
                  {{"values", &values},
                   {"x", &x},
                   {"the graph", &graph.offsets()},
                   {"the graph", &graph.columns()}},
                  destination);
  const int64_t rows = options.transpose ? graph.num_columns() : graph.num_rows();
  return apply(call, primitives::Spmm{graph, options.transpose, rows},
               {&values, &x, &graph.offsets(), &graph.columns()}, destination);
}

Array attention_into(const SparsePlan& graph, const Array& q, const Array& k, const Array& v,
                     const SoftmaxOptions& options, Destination destination) {
  const Call call("xp::sparse_attention",
                  {{"q", &q}, {"k", &k}, {"v", &v}, {"the graph", &graph.offsets()}}, destination);
  const Shape heads = broadcast_pair(call.name(), primitives::heads_of(call.name(), "q", q, 2),
                                     primitives::heads_of(call.name(), "k", k, 2));
  primitives::heads_of(call.name(), "v", v, 2);
  primitives::require_one_per_row(call.name(), "q", q, graph);
  primitives::require_one_per_column(call.name(), "k", k, graph);
  primitives::require_one_per_column(call.name(), "v", v, graph);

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

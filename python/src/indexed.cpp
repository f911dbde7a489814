// Gathers, scatters and segments.

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::detail::Combine;
using xp::detail::IndexOperand;
using xp::detail::Segment;
using Mode = std::string_view;

#define XP_INDEXING "mode"_a = "wrap", "deterministic"_a = false

xp::IndexOptions indexing(Mode mode, bool deterministic) {
  if (mode == "wrap") return {xp::Indices::wrap, deterministic};
  if (mode == "skip_negative") return {xp::Indices::skip_negative, deterministic};
  throw xp::ValueError(
      "mode is '" + std::string(mode) +
      "', not 'wrap' or 'skip_negative'; to check indices only once, use an IndexPlan");
}

xp::detail::ValueOperand as_values(const ArrayOrScalar& values) {
  if (values.array() != nullptr) return {*values.array()};
  return {Array(), values.scalar()};
}

int64_t segment_count(const IndexOperand& ids, optional<xp::Int> given) {
  if (!given && ids.plan == nullptr)
    throw xp::ValueError("num_segments must be given, unless ids is an IndexPlan");
  return given.value_or(xp::detail::plan_extent(ids.plan));
}

void bind_segments(nb::module_& m) {
  const auto add = [&](const char* name, Segment kind, const char* doc) {
    m.def(
        name,
        [kind](const Array& data, const IndexOperand& ids, optional<xp::Int> count, Mode mode,
               bool deterministic) {
          return xp::detail::segment(kind, data, ids, segment_count(ids, count),
                                     indexing(mode, deterministic), {});
        },
        "data"_a, "ids"_a, "num_segments"_a = nb::none(), nb::kw_only(), XP_INDEXING, in_xp, doc);
  };
  add("segment_sum", Segment::sum,
      "Row s is the sum of the rows of `data` whose id is s. The ids need not be sorted.");
  add("segment_max", Segment::max,
      "As segment_sum, with the maximum. An empty segment gives the lowest value.");
  add("segment_mean", Segment::mean, "As segment_sum, with the mean. An empty segment gives 0.");
  m.def(
      "segment_softmax",
      [](const Array& data, const IndexOperand& ids, optional<xp::Int> count, Mode mode,
         bool deterministic, const optional<ArrayOrScalar>& scale, const optional<Array>& weights,
         const optional<ArrayOrScalar>& denominator) {
        return xp::detail::segment_softmax_with(
            data, ids, segment_count(ids, count),
            {indexing(mode, false).indices, deterministic, scale, weights, denominator}, {});
      },
      "data"_a, "ids"_a, "num_segments"_a = nb::none(), nb::kw_only(), XP_INDEXING,
      "scale"_a = nb::none(), "weights"_a = nb::none(), "denominator"_a = nb::none(), in_xp,
      "w exp(s x) / (sum(w exp(s x)) + d) over each segment's rows, column by column.");
  m.def(
      "bincount",
      [](const IndexOperand& x, const optional<Array>& weights, xp::Int minlength, Mode mode,
         bool deterministic) {
        return xp::detail::bincount(x, weights ? &*weights : nullptr,
                                    {minlength, indexing(mode, false).indices, deterministic}, {});
      },
      "x"_a, "weights"_a = nb::none(), nb::kw_only(), "minlength"_a = 0, XP_INDEXING, in_xp,
      "How often each value occurs, or the sum of its weights.");
}

}  // namespace

void bind_indexed(nb::module_& m) {
  nb::class_<xp::IndexPlan>(m, "IndexPlan",
                            "Indices into an axis of a known extent, checked once for many calls.")
      .def(
          "__init__",
          [](xp::IndexPlan* self, const Array& indices, xp::Int extent, Mode mode,
             bool deterministic) {
            new (self) xp::IndexPlan(indices, extent, indexing(mode, deterministic));
          },
          "indices"_a, "extent"_a, nb::kw_only(), XP_INDEXING, in_xp)
      .def_prop_ro("size", &xp::IndexPlan::size, "The number of indices.")
      .def_prop_ro("extent", &xp::IndexPlan::extent,
                   "The extent of the axis that they point into.");

  m.def(
      "take",
      [](const Array& x, const IndexOperand& indices, optional<int64_t> axis, Mode mode,
         bool deterministic) {
        return xp::detail::take(x, indices, axis, indexing(mode, deterministic), {});
      },
      "x"_a, "indices"_a, nb::kw_only(), "axis"_a = nb::none(), XP_INDEXING, in_xp,
      "The entries along an axis that a vector of indices names.");
  m.def(
      "take_along_axis",
      [](const Array& x, const Array& indices, int64_t axis, Mode mode, bool deterministic) {
        return xp::detail::take_along_axis(x, indices, axis, indexing(mode, deterministic), {});
      },
      "x"_a, "indices"_a, nb::kw_only(), "axis"_a = -1, XP_INDEXING, in_xp,
      "The elements along an axis that `indices` names; the other axes broadcast.");
  m.def(
      "scatter_sum",
      [](const Array& input, int64_t dim, const Array& index, const Array& src, Mode mode,
         bool deterministic) {
        return xp::detail::scatter_sum(input, dim, index, src, indexing(mode, deterministic), {});
      },
      "input"_a, "dim"_a, "index"_a, "src"_a, nb::kw_only(), XP_INDEXING, in_xp,
      "A copy of `input`, with `src` added along `dim` where `index` says.");

  const auto add = [&](const char* name, Combine kind, const char* doc) {
    m.def(
        name,
        [kind](const Array& x, const IndexOperand& indices, const ArrayOrScalar& values, Mode mode,
               bool deterministic) {
          xp::detail::combine_at(kind, x, indices, as_values(values),
                                 indexing(mode, deterministic));
          return &x;
        },
        "x"_a, "indices"_a, "values"_a, nb::kw_only(), XP_INDEXING, nb::rv_policy::none, in_xp,
        doc);
  };
  add("add_at", Combine::sum,
      "x[indices] += values, in place, where repeated indices all count. Returns `x`.");
  add("maximum_at", Combine::maximum, "As add_at, with the maximum.");
  add("minimum_at", Combine::minimum, "As add_at, with the minimum.");
  m.def(
      "setitem_at",
      [](const Array& x, const Array& mask, const ArrayOrScalar& values) {
        xp::detail::setitem_at(x, mask, as_values(values));
        return &x;
      },
      "x"_a, "mask"_a, "values"_a, nb::rv_policy::none, in_xp,
      "x[mask] = values, in place. Returns `x`.");
  bind_segments(m);
}

#undef XP_INDEXING

}  // namespace xp_python

// Reductions, searches, sorts and sets.

#include "bindings.hpp"

namespace xp_python {
namespace {

template <class Options>
using WithOptions = Array (*)(const Array&, const Options&);

void add_along(nb::module_& m, const char* name, WithOptions<xp::ReduceOptions> f,
               const char* doc) {
  m.def(
      name, [f](const Array& x, const Axes& axis, bool keepdims) { return f(x, {axis, keepdims}); },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, in_xp, doc);
}

void add_along(nb::module_& m, const char* name, WithOptions<xp::SumOptions> f, const char* doc) {
  m.def(
      name,
      [f](const Array& x, const Axes& axis, optional<DType> dtype, bool keepdims) {
        return f(x, {axis, dtype, keepdims});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "dtype"_a = nb::none(), "keepdims"_a = false,
      in_xp, doc);
}

void add_along(nb::module_& m, const char* name, WithOptions<xp::VarianceOptions> f,
               const char* doc) {
  m.def(
      name,
      [f](const Array& x, const Axes& axis, double correction, bool keepdims) {
        return f(x, {axis, correction, keepdims});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "correction"_a = 0.0, "keepdims"_a = false,
      in_xp, doc);
}

void add_along(nb::module_& m, const char* name, WithOptions<xp::CumulativeOptions> f,
               const char* doc) {
  m.def(
      name,
      [f](const Array& x, optional<int64_t> axis, optional<DType> dtype, bool initial) {
        return f(x, {axis, dtype, initial});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "dtype"_a = nb::none(),
      "include_initial"_a = false, in_xp, doc);
}

void add_along(nb::module_& m, const char* name, WithOptions<xp::ArgOptions> f, const char* doc) {
  m.def(
      name,
      [f](const Array& x, optional<int64_t> axis, bool keepdims) { return f(x, {axis, keepdims}); },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, in_xp, doc);
}

void add_along(nb::module_& m, const char* name, WithOptions<xp::SortOptions> f, const char* doc) {
  m.def(
      name,
      [f](const Array& x, int64_t axis, bool descending, bool stable) {
        return f(x, {axis, descending, stable});
      },
      "x"_a, nb::kw_only(), "axis"_a = -1, "descending"_a = false, "stable"_a = true, in_xp, doc);
}

// The package gives these tuples their field names.
void bind_sets(nb::module_& m) {
  m.def("unique_values", &xp::unique_values, "x"_a, in_xp,
        "The distinct values, sorted. Each NaN is distinct.");
  m.def(
      "_unique_all",
      [](const Array& x) {
        const auto [values, indices, inverse, counts] = xp::unique_all(x);
        return std::vector{values, indices, inverse, counts};
      },
      in_xp);
  m.def(
      "_unique_counts",
      [](const Array& x) {
        const auto [values, counts] = xp::unique_counts(x);
        return std::vector{values, counts};
      },
      in_xp);
  m.def(
      "_unique_inverse",
      [](const Array& x) {
        const auto [values, inverse] = xp::unique_inverse(x);
        return std::vector{values, inverse};
      },
      in_xp);
  m.def(
      "isin",
      [](const ArrayOrScalar& x1, const ArrayOrScalar& x2, bool invert) {
        return xp::isin(x1, x2, {invert});
      },
      "x1"_a, "x2"_a, nb::kw_only(), "invert"_a = false, in_xp,
      "Whether each element of `x1` is in `x2`.");
}

}  // namespace

void bind_statistics(nb::module_& m) {
  add_along(m, "sum", xp::sum, "The sum over some axes, with the same bits at any thread count.");
  add_along(m, "prod", xp::prod, "The product over some axes.");
  add_along(m, "max", xp::max, "The largest element over some axes; NaN propagates.");
  add_along(m, "min", xp::min, "The smallest element over some axes; NaN propagates.");
  add_along(m, "mean", xp::mean, "The mean over some axes.");
  add_along(m, "var", xp::var,
            "The variance over some axes; the divisor is the count less `correction`.");
  add_along(m, "std", xp::std, "The square root of var.");
  add_along(m, "all", xp::all, "Whether every element is true, over some axes.");
  add_along(m, "any", xp::any, "Whether any element is true, over some axes.");
  add_along(m, "count_nonzero", xp::count_nonzero,
            "The number of elements that are not 0, over some axes.");
  add_along(m, "cumulative_sum", xp::cumulative_sum, "The running sum along an axis.");
  add_along(m, "cumulative_prod", xp::cumulative_prod, "The running product along an axis.");
  add_along(m, "argmax", xp::argmax, "The position of the first largest element.");
  add_along(m, "argmin", xp::argmin, "The position of the first smallest element.");
  add_along(m, "argsort", xp::argsort,
            "The positions that sort an axis. Always stable, with NaN last.");
  add_along(m, "sort", xp::sort, "A sorted copy. Always stable, with NaN last.");
  m.def(
      "diff",
      [](const Array& x, int64_t axis, int64_t n, const optional<Array>& prepend,
         const optional<Array>& append) { return xp::diff(x, {axis, n, prepend, append}); },
      "x"_a, nb::kw_only(), "axis"_a = -1, "n"_a = 1, "prepend"_a = nb::none(),
      "append"_a = nb::none(), in_xp, "The n-th differences along an axis.");
  m.def(
      "nonzero", [](const Array& x) { return as_tuple(run_in_xp([&] { return xp::nonzero(x); })); },
      "x"_a, "The coordinates of the elements that are not 0: an array for each axis.");
  m.def(
      "searchsorted",
      [](const Array& x1, const ArrayOrScalar& x2, std::string_view side,
         const optional<Array>& sorter) { return xp::searchsorted(x1, x2, {side, sorter}); },
      "x1"_a, "x2"_a, nb::kw_only(), "side"_a = "left", "sorter"_a = nb::none(), in_xp,
      "Where each of `x2` would go in the sorted `x1`.");
  bind_sets(m);
}

}  // namespace xp_python

#include "bindings.hpp"

namespace xp_python {

void bind_linear_algebra(nb::module_& m) {
  using AxisLists = std::pair<std::vector<int64_t>, std::vector<int64_t>>;
  m.def("matmul", &xp::matmul, "x1"_a, "x2"_a, in_xp,
        "The matrix product; leading axes are batches, and broadcast.");
  m.def("matrix_transpose", &xp::matrix_transpose, "x"_a,
        "The last two axes exchanged, without a copy.");
  m.def(
      "vecdot",
      [](const Array& x1, const Array& x2, int64_t axis) { return xp::vecdot(x1, x2, {axis}); },
      "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, in_xp,
      "Dot products along an axis; conjugates `x1`.");
  m.def(
      "tensordot",
      [](const Array& x1, const Array& x2, const std::variant<int64_t, AxisLists>& axes) {
        const auto* lists = std::get_if<AxisLists>(&axes);
        return xp::tensordot(x1, x2,
                             {lists != nullptr ? xp::ContractedAxes(lists->first, lists->second)
                                               : xp::ContractedAxes(std::get<int64_t>(axes))});
      },
      "x1"_a, "x2"_a, nb::kw_only(), "axes"_a = 2, in_xp,
      "Sums products over a number of axes, or over two lists of them.");
  m.def(
      "einsum",
      [](const std::string& subscripts, const nb::args& given) {
        std::vector<Array> operands;
        for (const nb::handle each : given) operands.push_back(to_array(each));
        return run_in_xp([&] { return xp::einsum(subscripts, operands); });
      },
      "subscripts"_a, "operands"_a,
      "Sums products as NumPy's einsum does, in the order that needs the least arithmetic.");

  nb::module_ extension = m.def_submodule("_linalg");
  namespace linalg = xp::linalg;
  extension.def(
      "vector_norm",
      [](const Array& x, const Axes& axis, bool keepdims, double ord) {
        return linalg::vector_norm(x, {axis, keepdims, ord});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, "ord"_a = 2.0, in_xp,
      "The norm over some axes.");
  extension.def(
      "cross",
      [](const Array& x1, const Array& x2, int64_t axis) { return linalg::cross(x1, x2, {axis}); },
      "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, in_xp,
      "Cross products along an axis of extent 3.");
  extension.def("outer", &linalg::outer, "x1"_a, "x2"_a, in_xp,
                "The outer product of two vectors.");
  extension.def(
      "diagonal", [](const Array& x, int64_t offset) { return linalg::diagonal(x, {offset}); },
      "x"_a, nb::kw_only(), "offset"_a = 0, "A diagonal of each matrix, without a copy.");
  extension.def(
      "trace",
      [](const Array& x, int64_t offset, optional<DType> dtype) {
        return linalg::trace(x, {offset, dtype});
      },
      "x"_a, nb::kw_only(), "offset"_a = 0, "dtype"_a = nb::none(), in_xp,
      "The sum of a diagonal of each matrix.");
  extension.def("det", &linalg::det, "x"_a, in_xp, "Determinants of many small matrices.");
  extension.def("inv", &linalg::inv, "x"_a, in_xp,
                "Inverses of many small matrices; a singular one is a ValueError.");
  extension.def("solve", &linalg::solve, "x1"_a, "x2"_a, in_xp,
                "Solves many small systems; a singular one is a ValueError.");
}

}  // namespace xp_python

#include "bindings.hpp"

namespace xp_python {
namespace {

template <class T>
std::vector<T> each_as(const nb::args& arguments, optional<T> (*parse)(nb::handle),
                       const char* expected) {
  std::vector<T> values;
  for (const nb::handle argument : arguments) {
    const optional<T> value = parse(argument);
    if (!value) throw nb::type_error(expected);
    values.push_back(*value);
  }
  return values;
}

std::vector<Array> each_array(const nb::args& arguments) {
  return each_as<Array>(
      arguments, [](nb::handle x) { return to_shared_array(x); }, "each argument must be an array");
}

void bind_windows(nb::module_& m) {
  m.def("broadcast_to", &xp::broadcast_to, "x"_a, "shape"_a,
        "`x` repeated to a shape, without a copy.");
  m.def(
      "broadcast_arrays",
      [](const nb::args& arrays) { return as_tuple(xp::broadcast_arrays(each_array(arrays))); },
      "The arrays in their common shape, without copies.");
  m.def(
      "broadcast_shapes",
      [](const nb::args& shapes) {
        const Shape shape =
            xp::broadcast_shapes(each_as(shapes, to_shape, "each argument must be a shape"));
        return from_shape(shape);
      },
      "The shape that all of these broadcast to.");
  m.def("expand_dims", &xp::expand_dims, "x"_a, "axis"_a = 0, "`x` with new axes of extent 1.");
  m.def("squeeze", &xp::squeeze, "x"_a, "axis"_a, "`x` without some axes of extent 1.");
  m.def(
      "flip", [](const Array& x, const Axes& axis) { return xp::flip(x, {axis}); }, "x"_a,
      nb::kw_only(), "axis"_a = nb::none(), "`x` backwards along some axes, without a copy.");
  m.def("moveaxis", &xp::moveaxis, "x"_a, "source"_a, "destination"_a,
        "`x` with some axes in new places, without a copy.");
  m.def("permute_dims", &xp::permute_dims, "x"_a, "axes"_a,
        "`x` with its axes in another order, without a copy.");
  m.def("swapaxes", &xp::detail::swapaxes, "x"_a, "axis1"_a, "axis2"_a,
        "`x` with two axes exchanged, without a copy.");
  m.def(
      "take_first_n",
      [](const Array& x, int64_t dim, xp::Int n) { return xp::detail::take_first_n(x, dim, n); },
      "x"_a, "dim"_a, "n"_a, "The first `n` entries along an axis, without a copy.");
  m.def(
      "unstack", [](const Array& x, int64_t axis) { return as_tuple(xp::unstack(x, {axis})); },
      "x"_a, nb::kw_only(), "axis"_a = 0, "The slices along an axis, without copies.");
  m.def(
      "reshape",
      [](const Array& x, const Shape& shape, optional<bool> copy) {
        return xp::reshape(x, shape, {copy});
      },
      "x"_a, "shape"_a, nb::kw_only(), "copy"_a = nb::none(), in_xp,
      "The elements in another shape; one extent may be -1.");
}

}  // namespace

void bind_shaping(nb::module_& m) {
  bind_windows(m);
  m.def(
      "concat",
      [](const std::vector<Array>& arrays, optional<int64_t> axis) {
        return xp::concat(arrays, {axis});
      },
      "arrays"_a, nb::kw_only(), "axis"_a.none() = 0, in_xp,
      "Joins arrays along an axis; None flattens them first.");
  m.def(
      "stack",
      [](const std::vector<Array>& arrays, int64_t axis) { return xp::stack(arrays, {axis}); },
      "arrays"_a, nb::kw_only(), "axis"_a = 0, in_xp, "Joins arrays along a new axis.");
  m.def(
      "repeat",
      [](const Array& x, const ArrayOrScalar& repeats, optional<int64_t> axis) {
        return xp::repeat(x, repeats, {axis});
      },
      "x"_a, "repeats"_a, nb::kw_only(), "axis"_a = nb::none(), in_xp,
      "Repeats each entry along an axis.");
  m.def(
      "roll",
      [](const Array& x, const Axes& shift, const Axes& axis) {
        return xp::roll(x, shift, {axis});
      },
      "x"_a, "shift"_a, nb::kw_only(), "axis"_a = nb::none(), in_xp,
      "Shifts the entries, which wrap around.");
  m.def("tile", &xp::tile, "x"_a, "repetitions"_a, in_xp,
        "Copies of the whole of `x`, side by side.");
  m.def(
      "tril", [](const Array& x, xp::Int k) { return xp::tril(x, {k}); }, "x"_a, nb::kw_only(),
      "k"_a = 0, in_xp, "Matrices with zeros above diagonal `k`.");
  m.def(
      "triu", [](const Array& x, xp::Int k) { return xp::triu(x, {k}); }, "x"_a, nb::kw_only(),
      "k"_a = 0, in_xp, "Matrices with zeros below diagonal `k`.");
  m.def(
      "meshgrid",
      [](const nb::args& vectors, std::string_view indexing) {
        const std::vector<Array> arrays = each_array(vectors);
        return as_tuple(run_in_xp([&] { return xp::meshgrid(arrays, {indexing}); }));
      },
      "arrays"_a, "indexing"_a = "xy", "Grids of coordinates from vectors, in 'xy' or 'ij' order.");
}

}  // namespace xp_python

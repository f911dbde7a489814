#include "bindings.hpp"

namespace xp_python {
namespace {

template <class T, class Parse>
std::vector<T> each_as(const nb::tuple& arguments, const Parse& parse, const char* expected) {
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

// NumPy takes one width, one pair of them, or a width or a pair for each axis.
std::vector<xp::PadWidth> to_pad_widths(nb::handle given) {
  constexpr const char* expected =
      "pad_width must be an integer, a pair of them, or one of those in a sequence for each axis";
  const auto one_width = [&](nb::handle entry) -> optional<xp::PadWidth> {
    if (const optional<xp::Int> both = to_count(entry)) return xp::PadWidth(*both, *both);
    const optional<Shape> ends = to_shape(entry);
    if (!ends) return std::nullopt;
    if (ends->empty() || ends->size() > 2)
      throw xp::ShapeError(std::string("xp::pad: ") + expected);
    const auto end = [&](int k) { return xp::detail::ShapeAccess::code(*ends, k); };
    return xp::PadWidth(end(0), end(ends->size() - 1));
  };
  const nb::object widths =
      nb::hasattr(given, "tolist") ? given.attr("tolist")() : nb::borrow(given);
  if (!nb::isinstance<nb::sequence>(widths) || nb::len(widths) > 0) {
    if (const optional<xp::PadWidth> shared = one_width(widths)) return {*shared};
  }
  if (!nb::isinstance<nb::sequence>(widths)) throw nb::type_error(expected);
  return each_as<xp::PadWidth>(nb::tuple(widths), one_width, expected);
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
            xp::broadcast_shapes(each_as<Shape>(shapes, to_shape, "each argument must be a shape"));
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
  m.def(
      "pad",
      [](const Array& x, nb::handle pad_width, std::string_view mode, const Scalar& constant) {
        const std::vector<xp::PadWidth> widths = to_pad_widths(pad_width);
        return run_in_xp([&] { return xp::pad(x, widths, {mode, constant}); });
      },
      "x"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(), "constant_values"_a = false,
      "As NumPy's pad, by 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'.");
  m.def("tile", &xp::tile, "x"_a, "repetitions"_a, in_xp,
        "Copies of the whole of `x`, side by side.");
  m.def(
      "tril", [](const Array& x, DiagonalNumber diagonal) { return xp::tril(x, {diagonal.k}); },
      "x"_a, nb::kw_only(), "k"_a = 0, in_xp, "Matrices with zeros above diagonal `k`.");
  m.def(
      "triu", [](const Array& x, DiagonalNumber diagonal) { return xp::triu(x, {diagonal.k}); },
      "x"_a, nb::kw_only(), "k"_a = 0, in_xp, "Matrices with zeros below diagonal `k`.");
  m.def(
      "meshgrid",
      [](const nb::args& vectors, std::string_view indexing) {
        const std::vector<Array> arrays = each_array(vectors);
        return as_tuple(run_in_xp([&] { return xp::meshgrid(arrays, {indexing}); }));
      },
      "arrays"_a, "indexing"_a = "xy", "Grids of coordinates from vectors, in 'xy' or 'ij' order.");
}

}  // namespace xp_python

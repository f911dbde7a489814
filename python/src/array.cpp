#include <dlpack/dlpack.h>

#include <set>

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::detail::StandardFunction;
using Extents = nb::typed<nb::tuple, int, nb::ellipsis>;

nb::object element_count(const Array& x) {
  xp::Size count = 1;
  for (int axis = 0; axis < x.ndim() && xp::detail::is_placeholder(x); ++axis)
    count = count * x.symbolic_extent(axis);
  return from_size(xp::detail::is_placeholder(x) ? count : x.size());
}

// A slice's bounds may be of any size; they are clamped anyway.
optional<xp::Int> slice_part(nb::handle slice, const char* name) {
  const nb::object part = slice.attr(name);
  if (part.is_none()) return std::nullopt;
  if (nb::isinstance<xp::Size>(part)) return to_count(part);
  const Py_ssize_t value = PyNumber_AsSsize_t(part.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max(value, -PY_SSIZE_T_MAX);
}

xp::Subscript to_subscript(nb::handle item) {
  if (item.is_none()) return xp::newaxis;
  if (item.is(nb::ellipsis())) return xp::ellipsis;
  if (nb::isinstance<xp::Size>(item)) return *to_count(item);
  if (PySlice_Check(item.ptr()))
    return xp::slice(slice_part(item, "start"), slice_part(item, "stop"),
                     slice_part(item, "step").value_or(1));
  if (PyIndex_Check(item.ptr()) != 0 && !PyBool_Check(item.ptr()) &&
      !nb::hasattr(item, "__len__")) {
    const Py_ssize_t position = PyNumber_AsSsize_t(item.ptr(), PyExc_IndexError);
    if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return position;
  }
  const Array array = to_placeless_array(
      item, PyList_Check(item.ptr()) && nb::len(item) == 0 ? optional(xp::int64) : std::nullopt);
  if (xp::detail::is_inexact(array.dtype()))
    throw xp::IndexError(
        "only integers, slices, None, ..., and arrays of integers or bools are indices");
  return array;
}

std::vector<xp::Subscript> to_subscripts(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return {to_subscript(key)};
  std::vector<xp::Subscript> subscripts;
  for (const nb::handle item : nb::borrow<nb::tuple>(key)) subscripts.push_back(to_subscript(item));
  return subscripts;
}

template <class T>
nb::object element_as(const Array& x) {
  return nb::cast(run_in_xp([&] { return x.item<T>(); }));
}

nb::object only_element(const Array& x) {
  using namespace xp::detail;
  if (is_bool(x.dtype())) return element_as<bool>(x);
  if (is_signed(x.dtype())) return element_as<int64_t>(x);
  if (is_unsigned(x.dtype())) return element_as<std::uint64_t>(x);
  return is_float(x.dtype()) ? element_as<double>(x) : element_as<std::complex<double>>(x);
}

nb::object as_number(const Array& x, PyTypeObject& type) {
  if (x.size() != 1)
    throw nb::type_error("only an array of one element converts to a Python number");
  return nb::handle(reinterpret_cast<PyObject*>(&type))(only_element(x));
}

nb::object to_list(const Array& x) {
  if (x.ndim() == 0) return only_element(x);
  nb::list rows;
  for (int64_t k = 0; k < x.extent(0); ++k) rows.append(to_list(x(k)));
  return rows;
}

int64_t length(const Array& x) {
  if (x.ndim() == 0) throw nb::type_error("an array without axes has no length");
  return xp::detail::fixed_size("len", xp::Int(x.symbolic_extent(0)));
}

template <Array (*Function)(const ArrayOrScalar&, const ArrayOrScalar&), StandardFunction Standard>
void add_operator(nb::class_<Array>& type, const std::string& name, const char* in_place) {
  type.def(("__" + name + "__").c_str(),
           [](const Array& a, const ArrayOrScalar& b) { return Function(a, b); }, nb::is_operator(),
           in_xp);
  type.def(("__r" + name + "__").c_str(),
           [](const Array& a, const ArrayOrScalar& b) { return Function(b, a); }, nb::is_operator(),
           in_xp);
  type.def(("__i" + name + "__").c_str(),
           [in_place](const Array& a, const ArrayOrScalar& b) {
             xp::detail::update(in_place, Standard, a, b);
             return &a;
           },
           nb::is_operator(), nb::rv_policy::none, in_xp);
}

void bind_operators(nb::class_<Array>& type) {
#define XP_OPERATOR(name, symbol, function) \
  add_operator<xp::function, StandardFunction::function>(type, name, "xp::operator" symbol "=")
  XP_OPERATOR("add", "+", add);
  XP_OPERATOR("sub", "-", subtract);
  XP_OPERATOR("mul", "*", multiply);
  XP_OPERATOR("truediv", "/", divide);
  XP_OPERATOR("floordiv", "//", floor_divide);
  XP_OPERATOR("mod", "%", remainder);
  XP_OPERATOR("pow", "**", pow);
  XP_OPERATOR("and", "&", bitwise_and);
  XP_OPERATOR("or", "|", bitwise_or);
  XP_OPERATOR("xor", "^", bitwise_xor);
  XP_OPERATOR("lshift", "<<", bitwise_left_shift);
  XP_OPERATOR("rshift", ">>", bitwise_right_shift);
#undef XP_OPERATOR
  for (const auto& [name, function] : {std::pair{"__eq__", &xp::equal},
                                       {"__ne__", &xp::not_equal},
                                       {"__lt__", &xp::less},
                                       {"__le__", &xp::less_equal},
                                       {"__gt__", &xp::greater},
                                       {"__ge__", &xp::greater_equal}})
    type.def(
        name,
        [compare = function](const Array& a, const ArrayOrScalar& b) { return compare(a, b); },
        nb::is_operator(), in_xp);
  for (const auto& [name, function] : {std::pair{"__neg__", &xp::negative},
                                       {"__pos__", &xp::positive},
                                       {"__abs__", &xp::abs},
                                       {"__invert__", &xp::bitwise_invert}})
    type.def(name, function, in_xp);

  static constexpr auto factor = [](const ArrayOrScalar& operand) {
    if (operand.array() == nullptr) throw xp::ShapeError("xp::matmul: an operand is a number");
    return *operand.array();
  };
  type.def(
      "__matmul__", [](const Array& a, const ArrayOrScalar& b) { return xp::matmul(a, factor(b)); },
      nb::is_operator(), in_xp);
  type.def(
      "__rmatmul__",
      [](const Array& a, const ArrayOrScalar& b) { return xp::matmul(factor(b), a); },
      nb::is_operator(), in_xp);
  type.def(
      "__imatmul__",
      [](const Array& a, const ArrayOrScalar& b) {
        const Array product = xp::matmul(+a, factor(b));
        if (product.shape() != a.shape())
          throw xp::ShapeError(
              "xp::operator@=: the result must have the shape of the left operand");
        a.set({xp::ellipsis}, product);
        return &a;
      },
      nb::is_operator(), nb::rv_policy::none, in_xp);
  type.attr("__hash__") = nb::none();
  // Libraries that still rank operands by this number leave their operators to xp.
  type.attr("__array_priority__") = 1000;
}

void bind_exchange(nb::class_<Array>& type) {
  using Pair = optional<std::pair<int, int>>;
  type.def("__dlpack_device__", &dlpack_device, in_xp);
  type.def(
      "__dlpack__",
      [](const Array& x, nb::handle /*stream*/, Pair max_version, Pair dl_device,
         optional<bool> copy) {
        require_exportable(x);
        const bool moves = dl_device && *dl_device != run_in_xp([&] { return dlpack_device(x); });
        if (moves && (dl_device->first != kDLCPU || copy == false))
          throw nb::buffer_error("the array cannot be exported to that device");
        const Array exported = run_in_xp([&] {
          return converted("xp::to_dlpack", x, {}, moves ? optional(Device{}) : std::nullopt, copy);
        });
        return export_dlpack(exported, max_version && max_version->first >= 1,
                             moves || copy == true);
      },
      nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
      "dl_device"_a = nb::none(), "copy"_a = nb::none());
  // NumPy comes here only once the buffer has been refused, and would otherwise hide the reason.
  type.def(
      "__array__",
      [](nb::handle_t<Array> self, nb::handle dtype, nb::handle copy) {
        if (xp::detail::is_placeholder(*nb::inst_ptr<Array>(self)))
          xp::detail::throw_no_elements("a conversion to NumPy");
        const nb::object buffer = nb::module_::import_("builtins").attr("memoryview")(self);
        const nb::object asarray = nb::module_::import_("numpy").attr("asarray");
        return copy.is_none() ? asarray(buffer, dtype) : asarray(buffer, dtype, "copy"_a = copy);
      },
      "dtype"_a = nb::none(), "copy"_a = nb::none());
  type.def(
      "__array_namespace__",
      [](const Array& /*x*/, const optional<std::string>& version) {
        if (version &&
            !std::set<std::string>{"2021.12", "2022.12", "2023.12", "2024.12", "2025.12"}.contains(
                *version))
          throw xp::ValueError("xp_kokkos follows version 2025.12 of the standard, not '" +
                               *version + "'");
        return nb::module_::import_("xp_kokkos");
      },
      nb::kw_only(), "api_version"_a = nb::none());
  type.def(
      "to_device",
      [](const Array& x, Device device, nb::handle stream) {
        if (!stream.is_none()) throw xp::ValueError("to_device takes no stream");
        return run_in_xp([&] { return converted("xp::Array::to_device", x, {}, device, {}); });
      },
      "device"_a, nb::kw_only(), "stream"_a = nb::none(),
      "The array on `device`: a copy only if it is elsewhere.");
}

void bind_numbers(nb::class_<Array>& type) {
  type.def("item", &only_element, nb::sig("def item(self) -> typing.Any"),
           "The only element, as a Python number.")
      .def(
          "tolist",
          [](const Array& x) {
            if (xp::detail::is_placeholder(x)) xp::detail::throw_no_elements("tolist");
            return to_list(run_in_xp(
                [&] { return converted("xp::Array::tolist", x.detach(), {}, Device{}, {}); }));
          },
          nb::sig("def tolist(self) -> typing.Any"), "The elements, as nested lists.")
      .def(
          "__bool__", [](const Array& x) { return static_cast<bool>(x); }, in_xp)
      .def(
          "__int__", [](const Array& x) { return as_number(x, PyLong_Type); },
          nb::sig("def __int__(self) -> int"))
      .def(
          "__float__", [](const Array& x) { return as_number(x, PyFloat_Type); },
          nb::sig("def __float__(self) -> float"))
      .def(
          "__complex__", [](const Array& x) { return as_number(x, PyComplex_Type); },
          nb::sig("def __complex__(self) -> complex"))
      .def(
          "__index__",
          [](const Array& x) {
            if (x.ndim() != 0 || !xp::detail::is_integer(x.dtype()))
              throw nb::type_error("only an integer array without axes is an index");
            return only_element(x);
          },
          nb::sig("def __index__(self) -> int"));
}

std::string represent(const Array& x) {
  std::string text = xp::to_string(x);
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos; at += 7)
    text.insert(at + 1, 6, ' ');
  return "Array(" + text + ", dtype=" + xp::name(x.dtype()) +
         (x.requires_grad() ? ", requires_grad=True)" : ")");
}

}  // namespace

void bind_array(nb::module_& m) {
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(export_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {0, nullptr}};
  nb::class_<Array> type(m, "Array", "Strided data of one dtype. Make one with asarray.",
                         nb::type_slots(slots), nb::is_weak_referenceable());
  type.def(
      "__init__", [](Array* self, nb::handle object) { new (self) Array(to_array(object)); },
      "obj"_a, "The same as asarray(obj).");
  nb::implicitly_convertible<ForeignArray, Array>();
  type.def_prop_ro("dtype", &Array::dtype, "The type of the elements.")
      .def_prop_ro("device", &device_of, "Where the elements are.")
      .def_prop_ro("ndim", &Array::ndim, "The number of axes.")
      .def_prop_ro("size", &element_count, nb::for_getter(nb::sig("def size(self) -> int")),
                   "The number of elements.")
      .def_prop_ro(
          "shape", [](const Array& x) { return nb::borrow<Extents>(from_shape(x.shape())); },
          "The extent of each axis. Inside `capture`, one may be a symbolic Size.")
      .def_prop_ro("mT", &xp::matrix_transpose, "The last two axes exchanged, without a copy.")
      .def_prop_ro(
          "T",
          [](const Array& x) {
            if (x.ndim() != 2)
              throw xp::ShapeError("T needs an array of rank 2; use mT or permute_dims");
            return xp::matrix_transpose(x);
          },
          "The transpose of a matrix, without a copy.")
      .def_prop_ro(
          "requires_grad",
          [](const Array& x) { return run_in_xp([&] { return x.requires_grad(); }); },
          "Whether it is on a tape.")
      .def_prop_ro(
          "grad", [](const Array& x) { return run_in_xp([&] { return x.grad(); }); },
          "A leaf's gradient. A StateError unless a backward pass has reached it.")
      .def("has_grad", &Array::has_grad, in_xp,
           "Whether it is a leaf that a backward pass has reached.")
      .def("zero_grad", &Array::zero_grad, in_xp,
           "Fills a leaf's gradient with zeros, if it has one.")
      .def("detach", &Array::detach, in_xp, "The same elements, on no tape.")
      .def(
          "reshape",
          [](const Array& x, const nb::args& extents) {
            const optional<Shape> shape =
                to_shape(extents.size() == 1 ? extents[0] : nb::handle(extents));
            if (!shape) throw nb::type_error("reshape takes integers, or one sequence of them");
            return run_in_xp([&] { return xp::reshape(x, *shape); });
          },
          "As the function. It is not in the standard, but much code that follows it calls this.")
      .def(
          "__copy__", [](const Array& x) { return converted("xp::asarray", x, {}, {}, true); },
          in_xp)
      .def(
          "__deepcopy__",
          [](const Array& x, nb::handle /*memo*/) {
            return run_in_xp([&] { return xp::detail::deep_copy_of(x); });
          },
          "memo"_a.none())
      .def("__len__", &length)
      .def(
          "__iter__",
          [](nb::handle_t<Array> self) {
            if (const Array& x = *nb::inst_ptr<Array>(self); x.ndim() > 0)
              xp::detail::fixed_size("iter", xp::Int(x.symbolic_extent(0)));
            const nb::module_ builtins = nb::module_::import_("builtins");
            return builtins.attr("map")(self.attr("__getitem__"),
                                        builtins.attr("range")(nb::len(self)));
          },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[Array]"))
      .def(
          "__str__", [](const Array& x) { return xp::to_string(x); }, in_xp)
      .def("__repr__", &represent, in_xp)
      .def(
          "__getitem__",
          [](const Array& x, nb::handle key) {
            const auto subscripts = to_subscripts(key);
            return run_in_xp([&] { return xp::getitem(x, subscripts); });
          },
          "key"_a.none())
      .def(
          "__setitem__",
          [](const Array& x, nb::handle key, nb::handle value) {
            const auto subscripts = to_subscripts(key);
            // A list takes the dtype of x.
            const optional<ArrayOrScalar> operand =
                PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()) ? std::nullopt
                                                                        : to_operand(value);
            const ArrayOrScalar values =
                operand ? *operand : to_array(value, x.dtype(), device_of(x));
            run_in_xp([&] { xp::setitem(x, subscripts, values); });
          },
          "key"_a.none(), "value"_a);
  bind_operators(type);
  bind_numbers(type);
  bind_exchange(type);
}

}  // namespace xp_python

#include "bindings.hpp"

namespace xp_python {
namespace {

bool is_of_kind(DType dtype, nb::handle kind) {
  if (nb::isinstance<DType>(kind)) return xp::isdtype(dtype, nb::cast<DType>(kind));
  if (nb::isinstance<nb::str>(kind)) return xp::isdtype(dtype, nb::cast<std::string_view>(kind));
  if (!nb::isinstance<nb::tuple>(kind))
    throw nb::type_error("kind must be a dtype, a string or a tuple of them");
  bool found = false;
  for (const nb::handle each : kind) found = is_of_kind(dtype, each) || found;
  return found;
}

// By name, so that code which keeps its weights in NumPy can cast to their dtype.
DType to_dtype(nb::handle dtype) {
  const nb::object member =
      nb::type<DType>().attr("__members__").attr("get")(nb::getattr(dtype, "name", nb::none()));
  if (member.is_none())
    throw xp::TypeError(std::string("xp::astype: ") + nb::repr(dtype).c_str() +
                        " is not one of xp's dtypes");
  return nb::cast<DType>(member);
}

void bind_device(nb::module_& m) {
  nb::class_<Device>(m, "Device",
                     "Where an array's elements are: 'cpu', or 'gpu' if Kokkos has one.")
      .def(
          "__init__",
          [](Device* self, std::string_view name) {
            if (name != "cpu" && (name != "gpu" || !has_gpu))
              throw xp::ValueError("there is no device '" + std::string(name) +
                                   "'; there is 'cpu'" + (has_gpu ? " and 'gpu'" : ""));
            new (self) Device{name == "gpu"};
          },
          "name"_a)
      .def(
          "__eq__", [](Device a, Device b) { return a == b; }, nb::is_operator(),
          nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](Device self) { return self.is_gpu ? 1 : 0; })
      .def("__repr__", [](Device self) { return self.is_gpu ? "Device('gpu')" : "Device('cpu')"; });
  nb::implicitly_convertible<nb::str, Device>();
  m.def(
      "default_device", [] { return Device{has_gpu}; },
      "The device that arrays are made on unless one is named.");
}

}  // namespace

void bind_dtypes(nb::module_& m) {
  nb::enum_<DType> dtypes(m, "DType", "The 13 dtypes of the Array API standard.");
  for (int number = 0; number <= static_cast<int>(xp::complex128); ++number)
    dtypes.value(xp::name(static_cast<DType>(number)), static_cast<DType>(number));
  bind_device(m);

  nb::class_<xp::FloatInfo>(m, "FloatInfo", "The limits of a floating-point dtype.")
      .def_ro("bits", &xp::FloatInfo::bits)
      .def_ro("eps", &xp::FloatInfo::eps)
      .def_ro("max", &xp::FloatInfo::max)
      .def_ro("min", &xp::FloatInfo::min)
      .def_ro("smallest_normal", &xp::FloatInfo::smallest_normal)
      .def_ro("dtype", &xp::FloatInfo::dtype);
  nb::class_<xp::IntegerInfo>(m, "IntegerInfo", "The limits of an integer dtype.")
      .def_ro("bits", &xp::IntegerInfo::bits)
      .def_ro("max", &xp::IntegerInfo::max)
      .def_ro("min", &xp::IntegerInfo::min)
      .def_ro("dtype", &xp::IntegerInfo::dtype);
  m.def("finfo", &xp::finfo, "type"_a,
        "The limits of a floating-point dtype, or of a complex one's parts.");
  m.def("iinfo", &xp::iinfo, "type"_a, "The limits of an integer dtype.");
  m.def("can_cast", &xp::can_cast, "from_"_a, "to"_a,
        "Whether the standard promotes `from_` to `to`.");
  m.def("isdtype", &is_of_kind, "dtype"_a, "kind"_a,
        "Whether `dtype` is of a kind, such as 'real floating', or of any in a tuple.");
  m.def(
      "result_type",
      [](const nb::args& operands) {
        std::vector<xp::DTypeLike> types;
        for (const nb::handle operand : operands) {
          const optional<xp::DTypeLike> type = to_dtype_like(operand);
          if (!type) throw nb::type_error("result_type takes arrays, dtypes and numbers");
          types.push_back(*type);
        }
        return xp::result_type(types);
      },
      "The dtype that arrays, dtypes and numbers promote to.");
  m.def(
      "astype",
      [](const Array& x, nb::handle given, bool copy, optional<Device> device) {
        const DType dtype = to_dtype(given);
        return run_in_xp([&] {
          return converted("xp::astype", x, dtype, device, copy ? optional(true) : std::nullopt);
        });
      },
      "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true, "device"_a = nb::none(),
      "Casts to `dtype`, which may be NumPy's. Floats saturate as integers, and NaN gives 0.");
}

}  // namespace xp_python

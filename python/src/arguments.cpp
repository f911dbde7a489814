// Python's numbers, sequences and arrays, as xp's arguments.

#include <algorithm>
#include <limits>

#include "bindings.hpp"

namespace xp_python {
namespace {

bool is_sequence(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr());
}

Scalar from_integer(nb::handle integer) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  if (std::uint64_t large = 0; nb::try_cast(integer, large)) return large;
  const double real = PyLong_AsDouble(integer.ptr());
  if (PyErr_Occurred() == nullptr) return xp::detail::huge_integer(real);
  PyErr_Clear();
  return xp::detail::huge_integer(overflow * std::numeric_limits<double>::infinity());
}

optional<Scalar> from_python_number(nb::handle object) {
  PyObject* const number = object.ptr();
  if (PyFloat_Check(number)) return PyFloat_AS_DOUBLE(number);
  if (PyBool_Check(number)) return number == Py_True;
  if (PyLong_Check(number)) return from_integer(object);
  if (PyComplex_Check(number)) return nb::cast<std::complex<double>>(object);
  if (nb::isinstance<xp::Size>(object)) return *nb::inst_ptr<xp::Size>(object);
  return std::nullopt;
}

// Nested sequences of Python numbers.
class Literal {
 public:
  /// False if something else is among them.
  bool collect(nb::handle object, int axis) {
    if (!is_sequence(object)) {
      const optional<Scalar> number = from_python_number(object);
      if (!number || nb::isinstance<xp::Size>(object)) return false;
      if (axis != shape_.size()) throw_ragged();
      numbers_.push_back(*number);
      return true;
    }
    const nb::tuple items(object);
    if (axis == shape_.size() && numbers_.empty() && !is_closed_) shape_.push_back(items.size());
    if (axis >= shape_.size()) throw_ragged();
    if (shape_[axis] != static_cast<int64_t>(items.size()))
      xp::detail::throw_ragged("xp::asarray", axis, shape_[axis],
                               static_cast<int64_t>(items.size()));
    is_closed_ = is_closed_ || items.size() == 0;
    return std::all_of(items.begin(), items.end(),
                       [&](nb::handle item) { return collect(item, axis + 1); });
  }

  Array make(optional<DType> named) const {
    if (numbers_.empty()) return stored<double>(named.value_or(xp::float64), false);
    DType kind = xp::bool_;
    for (const Scalar& number : numbers_) kind = std::max(kind, number.kind());
    const DType dtype =
        named.value_or(kind == xp::uint64 ? kind : xp::detail::default_of_kind(kind));
    // As in NumPy, an integer must fit, and anything else is cast.
    if (kind == xp::complex128) return stored<std::complex<double>>(dtype, false);
    if (!xp::detail::is_integer(dtype)) return stored<double>(dtype, false);
    if (kind == xp::float64) return integers_among_floats(dtype);
    return kind == xp::uint64 ? stored<std::uint64_t>(dtype, true) : stored<int64_t>(dtype, true);
  }

 private:
  [[noreturn]] static void throw_ragged() {
    throw xp::ShapeError(
        "xp::asarray: the source is ragged: it has numbers and sequences side by side");
  }

  // The integers do not pass through float64, which would round those above 2^53.
  Array integers_among_floats(DType dtype) const {
    Literal integers = *this;
    const Array is_float = xp::detail::literal_buffer("xp::asarray", shape_, xp::bool_);
    for (std::size_t k = 0; k < numbers_.size(); ++k) {
      const bool is_cast = numbers_[k].kind() == xp::float64;
      static_cast<bool*>(is_float.data())[k] = is_cast;
      if (is_cast) integers.numbers_[k] = 0;
    }
    const Array exact = integers.make(dtype);
    return xp::where(
        xp::detail::convert(is_float, {.name = "xp::asarray", .to_instance = true}, {}),
        stored<double>(dtype, false), exact);
  }

  template <class T>
  Array stored(DType dtype, bool must_fit) const {
    const Array buffer = xp::detail::literal_buffer("xp::asarray", shape_, xp::dtype_of<T>);
    std::ranges::transform(numbers_, static_cast<T*>(buffer.data()), &Scalar::as<T>);
    return xp::detail::convert(
        buffer, {.name = "xp::asarray", .dtype = dtype, .to_instance = true, .literal = must_fit},
        {});
  }

  Shape shape_;
  bool is_closed_ = false;
  std::vector<Scalar> numbers_;
};

Array from_sequence(nb::handle object, optional<DType> dtype, optional<Device> device, int depth) {
  if (depth > xp::max_rank) xp::detail::throw_too_many_axes();
  if (Literal literal; literal.collect(object, 0)) {
    const InXp entered;
    const OnDevice on(device);
    return literal.make(dtype);
  }
  if (nb::isinstance<xp::Size>(object)) {
    const xp::Size size = *nb::inst_ptr<xp::Size>(object);
    return run_in_xp([&]() -> Array { return xp::full({}, size, {.dtype = dtype}); });
  }
  if (!is_sequence(object)) return to_array(object, dtype, device);
  std::vector<Array> parts;
  for (const nb::handle item : nb::tuple(object))
    parts.push_back(from_sequence(item, dtype, device, depth + 1));
  return run_in_xp([&] { return xp::stack(parts); });
}

// A copy in memory that both sides reach, so that the other operands choose the call's device.
Array placeless_copy(const Array& x) {
  using Anywhere = Kokkos::Device<Kokkos::DefaultExecutionSpace, Kokkos::SharedHostPinnedSpace>;
  using xp::detail::ArrayAccess;
  const auto size = static_cast<std::size_t>(x.size() * xp::itemsize(x.dtype()));
  // An empty View would have no address, and so would count as belonging to the default device.
  const Array bytes = Kokkos::View<std::uint8_t*, Anywhere>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "xp_kokkos.operand"), size + 1);
  std::copy_n(static_cast<const std::uint8_t*>(x.data()), size,
              static_cast<std::uint8_t*>(bytes.data()));
  xp::detail::Descriptor descriptor = ArrayAccess::descriptor(bytes);
  descriptor.dtype = x.dtype();
  descriptor.shape = x.shape();
  descriptor.strides = x.strides();
  return ArrayAccess::make(descriptor, ArrayAccess::storage(bytes));
}

Array placeless_if_number(const Array& foreign) {
  if (!has_gpu || foreign.ndim() > 0 || foreign.space() != xp::Space::host) return foreign;
  return run_in_xp([&] { return placeless_copy(foreign); });
}

}  // namespace

Array to_placeless_array(nb::handle object, optional<DType> dtype) {
  if constexpr (has_gpu) {
    if (Literal literal; literal.collect(object, 0)) {
      const InXp entered;
      const OnDevice on(Device{});
      return placeless_copy(literal.make(dtype));
    }
  }
  const Array x = to_array(object, dtype);
  return nb::isinstance<Array>(object) ? x : placeless_if_number(x);
}

optional<Scalar> to_scalar(nb::handle object) {
  if (const optional<Scalar> number = from_python_number(object)) return number;
  // A NumPy scalar, or an array without axes.
  if (!nb::hasattr(object, "item") || !nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0)))
    return std::nullopt;
  if (nb::isinstance<Array>(object)) {
    const auto& array = nb::cast<const Array&>(object);
    if (xp::detail::is_placeholder(array))
      xp::detail::throw_no_elements("an argument that is a number");
    require_exportable(array);
  }
  return from_python_number(object.attr("item")());
}

optional<ArrayOrScalar> to_operand(nb::handle object) {
  if (nb::isinstance<Array>(object)) return *nb::inst_ptr<Array>(object);
  if (const optional<Scalar> number = from_python_number(object)) return *number;
  if (is_sequence(object)) return to_placeless_array(object);
  if (const optional<Array> shared = to_shared_array(object)) return placeless_if_number(*shared);
  return std::nullopt;
}

optional<Shape> to_shape(nb::handle object) {
  const auto integer = [](nb::handle item) -> optional<int64_t> {
    if (nb::isinstance<xp::Size>(item)) return to_count(item);
    if (PyIndex_Check(item.ptr()) == 0) return std::nullopt;
    const Scalar value = from_integer(nb::int_(item.attr("__index__")()));
    return value.as<int64_t>();
  };
  Shape shape;
  for (const nb::handle item : is_sequence(object) ? nb::tuple(object) : nb::make_tuple(object)) {
    const optional<int64_t> extent = integer(item);
    if (!extent) return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

optional<xp::Int> to_count(nb::handle object) {
  if (nb::isinstance<xp::Size>(object)) return *nb::inst_ptr<xp::Size>(object);
  int64_t number = 0;
  return nb::try_cast(object, number) ? optional<xp::Int>(number) : std::nullopt;
}

optional<DiagonalNumber> to_diagonal_number(nb::handle object) {
  if (nb::isinstance<nb::int_>(object)) {
    constexpr int64_t farthest = int64_t{1} << 62;
    if (object > nb::int_(farthest)) return DiagonalNumber{farthest};
    if (object < nb::int_(-farthest)) return DiagonalNumber{-farthest};
  }
  const optional<xp::Int> k = to_count(object);
  return k ? optional(DiagonalNumber{*k}) : std::nullopt;
}

nb::object from_size(xp::Size size) {
  return size.is_symbolic() ? nb::cast(size) : nb::cast(size.value());
}

nb::tuple from_shape(const Shape& shape) {
  nb::list list;
  for (int axis = 0; axis < shape.size(); ++axis)
    list.append(from_size(xp::detail::ShapeAccess::code(shape, axis)));
  return nb::tuple(list);
}

optional<Axes> to_axes(nb::handle object) {
  if (object.is_none()) return Axes();
  const optional<Shape> list = to_shape(object);
  return list ? optional(Axes(*list)) : std::nullopt;
}

optional<xp::DTypeLike> to_dtype_like(nb::handle object) {
  if (nb::isinstance<DType>(object)) return nb::cast<DType>(object);
  const optional<ArrayOrScalar> operand = to_operand(object);
  if (!operand) return std::nullopt;
  return operand->array() != nullptr ? xp::DTypeLike(*operand->array())
                                     : xp::DTypeLike(operand->scalar());
}

optional<xp::detail::IndexOperand> to_indices(nb::handle object) {
  if (nb::isinstance<xp::IndexPlan>(object))
    return xp::detail::borrow_index(nb::cast<const xp::IndexPlan&>(object));
  return xp::detail::IndexOperand{to_placeless_array(object)};
}

Array converted(const char* name, const Array& x, optional<DType> dtype, optional<Device> device,
                optional<bool> copy) {
  const OnDevice on(device);
  return xp::detail::convert(x, {name, dtype, copy, device && *device != device_of(x)}, {});
}

Array to_array(nb::handle object, optional<DType> dtype, optional<Device> device,
               optional<bool> copy) {
  if (is_sequence(object) || from_python_number(object)) {
    if (copy == false)
      throw xp::ValueError(
          "xp::asarray: copy = false, but a sequence or a number is always copied");
    return from_sequence(object, dtype, device, 0);
  }
  const optional<Array> shared = to_shared_array(object, copy != false);
  if (!shared)
    throw xp::TypeError(std::string("xp::asarray: cannot make an array of a ") +
                        nb::inst_name(object).c_str());
  return run_in_xp([&] { return converted("xp::asarray", *shared, dtype, device, copy); });
}

}  // namespace xp_python

#pragma once

// What every part of the module shares: the lock around xp, devices, and argument conversions.

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <new>
#include <sstream>
#include <xp/xp.hpp>

namespace xp_python {

namespace nb = nanobind;
using namespace nb::literals;
using std::int64_t;
using std::optional;
using xp::Array;
using xp::ArrayOrScalar;
using xp::Axes;
using xp::DType;
using xp::Scalar;
using xp::Shape;

/// Trades the GIL for xp's own lock, which keeps threads that share a tape or a generator apart.
class InXp {
 public:
  InXp();
  ~InXp();
  InXp(const InXp&) = delete;
  InXp& operator=(const InXp&) = delete;

 private:
  PyThreadState* state_;
};
inline constexpr nb::call_guard<InXp> in_xp;

template <class Work>
auto run_in_xp(const Work& work) {
  const InXp entered;
  return work();
}

/// For Python code that xp calls back.
class WithGil {
 public:
  WithGil();
  ~WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  PyGILState_STATE state_{};
};
nb::object call_python(nb::handle function, const nb::tuple& arguments);

/// Calls `release` with the GIL, from any thread; or never, once the interpreter is going.
void release_with_gil(void (*release)(void*), void* object);

void start_kokkos();

// A tape ends under the lock, since another thread may be using its arrays.
class Tape : public xp::Tape {
 public:
  Tape() = default;
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() {
    const InXp entered;
    const xp::Tape ended(std::move(*this));
  }
};

struct Device {
  bool is_gpu = false;
  friend bool operator==(Device, Device) = default;
};
inline constexpr bool has_gpu =
    !std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;
inline Device device_of(const Array& x) { return {xp::detail::side_of(x) != xp::Space::host}; }

/// New arrays are made on this device, if one is named, while it exists.
class OnDevice {
 public:
  explicit OnDevice(optional<Device> device) {
    if (device && !device->is_gpu) scope_.emplace(Kokkos::DefaultHostExecutionSpace());
  }

 private:
  optional<xp::Scope> scope_;
};

// These need the GIL. The optional ones are unset for an object of another kind.

optional<Scalar> to_scalar(nb::handle object);
/// Shares the memory of an Array, or of anything with a buffer or DLPack.
optional<Array> to_shared_array(nb::handle object, bool may_copy = true);
Array import_dlpack(nb::handle producer, optional<Device> device = {}, optional<bool> copy = {});
/// DLPack's type and number of the array's device. It needs xp's lock.
std::pair<int, int> dlpack_device(const Array& x);
nb::object export_dlpack(const Array& x, bool versioned, bool is_copy);
Array to_array(nb::handle object, optional<DType> dtype = {}, optional<Device> device = {},
               optional<bool> copy = {});
/// For an operand that is only read. A list or another library's number suits either device.
Array to_placeless_array(nb::handle object, optional<DType> dtype = {});
Array converted(const char* name, const Array& x, optional<DType> dtype, optional<Device> device,
                optional<bool> copy);
optional<Shape> to_shape(nb::handle object);
/// Takes an integer, or a symbolic size.
optional<xp::Int> to_count(nb::handle object);
/// The number of a matrix's diagonal, which may lie any distance outside the matrix.
struct DiagonalNumber {
  xp::Int k;
};
optional<DiagonalNumber> to_diagonal_number(nb::handle object);
/// Gives an int, unless the size is symbolic.
nb::object from_size(xp::Size size);
nb::tuple from_shape(const Shape& shape);
int export_buffer(PyObject* self, Py_buffer* view, int flags);
void release_buffer(PyObject* self, Py_buffer* view);
void require_exportable(const Array& x);

using Arrays = nb::typed<nb::tuple, Array, nb::ellipsis>;
inline Arrays as_tuple(const std::vector<Array>& arrays) {
  return nb::borrow<Arrays>(nb::tuple(nb::cast(arrays)));
}

void bind_array(nb::module_& m);
void bind_dtypes(nb::module_& m);
void bind_creation(nb::module_& m);
void bind_elementwise(nb::module_& m);
void bind_shaping(nb::module_& m);
void bind_statistics(nb::module_& m);
void bind_linear_algebra(nb::module_& m);
void bind_fourier(nb::module_& parent);
void bind_bases(nb::module_& m);
void bind_indexed(nb::module_& m);
void bind_sparse(nb::module_& m);
void bind_gradients(nb::module_& m);
void bind_programs(nb::module_& m);
void bind_potentials(nb::module_& m);

/// Wraps a Python function for a capture. The result must be called under xp's lock, and must not
/// outlive `function`.
xp::detail::CapturedFunction captured_function(const nb::callable& function);

template <class T>
std::string printed(const T& value) {
  return (std::ostringstream() << value).str();
}

optional<ArrayOrScalar> to_operand(nb::handle object);
optional<Axes> to_axes(nb::handle object);
optional<xp::DTypeLike> to_dtype_like(nb::handle object);
optional<xp::detail::IndexOperand> to_indices(nb::handle object);

/// Three lattice vectors. Lists become float64, whatever the default precision.
struct Cell : Array {};
inline optional<Cell> to_cell(nb::handle object) {
  if (nb::isinstance<Array>(object)) return Cell{nb::cast<Array>(object)};
  // ASE's cell is no array, but gives one.
  const bool wraps = nb::hasattr(object, "__array__") && !nb::hasattr(object, "__dlpack__");
  return Cell{
      to_placeless_array(wraps ? object.attr("__array__")() : nb::borrow(object), xp::float64)};
}

/// Takes one truth value, or a sequence of three.
optional<xp::Periodic> to_periodic(nb::handle object);

/// Another library's array, which converts to an Array wherever one is expected.
struct ForeignArray {};
inline optional<ForeignArray> to_foreign_array(nb::handle object) {
  return nb::hasattr(object, "__dlpack__") ? optional(ForeignArray{}) : std::nullopt;
}

/// An argument that `Parse` converts. nanobind lets no exception leave a conversion, so one from
/// xp waits until the function takes the value.
template <class T, optional<T> (*Parse)(nb::handle), bool Defers = false>
class Parsed {
 public:
  using Value = T;
  template <class U>
  using Cast = nb::detail::movable_cast_t<U>;
  template <class U>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nb::handle source, std::uint32_t /*flags*/,
                   nb::detail::cleanup_list* /*cleanup*/) noexcept {
    try {
      value_ = Parse(source);
    } catch (const xp::OverflowError&) {
      // The object is of the right kind, and to decline it would make `x == [2**70]` just False.
      failure_ = std::current_exception();
    } catch (const std::bad_alloc&) {
      failure_ = std::current_exception();
    } catch (const xp::StateError&) {
      failure_ = std::current_exception();
    } catch (const xp::Error&) {
      if (Defers) failure_ = std::current_exception();
    } catch (...) {
      return false;
    }
    return value_ || failure_;
  }

  explicit operator T&() {
    if (failure_) std::rethrow_exception(failure_);
    return *value_;
  }
  explicit operator T&&() { return std::move(operator T&()); }

 private:
  optional<T> value_;
  std::exception_ptr failure_;
};

/// nanobind's own caster for an optional takes the value during the conversion, where an exception
/// would end the process.
template <class T, optional<T> (*Parse)(nb::handle)>
optional<optional<T>> parsed_unless_none(nb::handle object) {
  if (object.is_none()) return optional<optional<T>>(std::in_place);
  optional<T> value = Parse(object);
  if (!value) return std::nullopt;
  return optional<optional<T>>(std::in_place, std::move(value));
}

}  // namespace xp_python

namespace nanobind::detail {

#define XP_PARSED(Type, parse, defers, annotation)                                         \
  template <>                                                                              \
  struct type_caster<Type> : xp_python::Parsed<Type, xp_python::parse, defers> {           \
    static constexpr auto Name = annotation; /* NOLINT(readability-identifier-naming) */   \
  };                                                                                       \
  template <>                                                                              \
  struct type_caster<std::optional<Type>>                                                  \
      : xp_python::Parsed<std::optional<Type>,                                             \
                          xp_python::parsed_unless_none<Type, xp_python::parse>, defers> { \
    static constexpr auto Name =                                                           \
        optional_name(annotation); /* NOLINT(readability-identifier-naming) */             \
  }
XP_PARSED(xp::Scalar, to_scalar, false, const_name("complex"));
XP_PARSED(xp::ArrayOrScalar, to_operand, false, const_name<xp::Array>() + const_name(" | complex"));
XP_PARSED(xp::Shape, to_shape, true, const_name("int | collections.abc.Sequence[int]"));
XP_PARSED(xp::Int, to_count, false, const_name("int"));
XP_PARSED(xp_python::DiagonalNumber, to_diagonal_number, false, const_name("int"));
XP_PARSED(xp::Axes, to_axes, true, const_name("int | collections.abc.Sequence[int]"));
XP_PARSED(xp::DTypeLike, to_dtype_like, false,
          const_name<xp::DType>() + const_name(" | ") + const_name<xp::Array>() +
              const_name(" | complex"));
XP_PARSED(xp::detail::IndexOperand, to_indices, false,
          const_name<xp::Array>() + const_name(" | ") + const_name<xp::IndexPlan>());
XP_PARSED(xp_python::ForeignArray, to_foreign_array, false, const_name("object"));
XP_PARSED(xp_python::Cell, to_cell, true, const_name("object"));
XP_PARSED(xp::Periodic, to_periodic, true, const_name("bool | collections.abc.Iterable[bool]"));
#undef XP_PARSED

/// nanobind's own caster ends the process if the vector does not fit in memory. This one makes room
/// first, and keeps a failure until the function takes the value.
template <>
struct type_caster<std::vector<xp::Array>> : list_caster<std::vector<xp::Array>, xp::Array> {
  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    try {
      value.reserve(len_hint(source));
    } catch (const std::exception&) {
      lacks_room_ = true;
    }
    return lacks_room_ || list_caster::from_python(source, flags, cleanup);
  }

  explicit operator Value&() {
    if (lacks_room_) throw std::bad_alloc();
    return value;
  }
  explicit operator Value&&() { return std::move(operator Value&()); }

 private:
  bool lacks_room_ = false;
};

}  // namespace nanobind::detail

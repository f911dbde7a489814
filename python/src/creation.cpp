#include <nanobind/stl/filesystem.h>

#include <sstream>

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::CreateOptions;
using xp::Generator;

#define XP_PLACEMENT \
  "dtype"_a = nb::none(), "device"_a = nb::none(), "requires_grad"_a = false, "tape"_a = nb::none()

// `make(options, arguments...)` as a function whose last arguments are XP_PLACEMENT's.
template <class... Arguments>
auto placed(Array (*make)(const CreateOptions&, Arguments...)) {
  return [make](Arguments... arguments, optional<DType> dtype, optional<Device> device,
                bool requires_grad, Tape* tape) {
    const InXp entered;
    const OnDevice on(device);
    return make({dtype, requires_grad, tape}, arguments...);
  };
}

// The same for `make(options, shape, rest...)`, with an array's shape, dtype and device as
// defaults.
template <class... Rest>
auto placed_like(Array (*make)(const CreateOptions&, const Shape&, Rest...)) {
  return [make](const Array& x, Rest... rest, optional<DType> dtype, optional<Device> device,
                bool requires_grad, Tape* tape) {
    return placed(make)(x.shape(), rest..., dtype.value_or(x.dtype()),
                        device.value_or(device_of(x)), requires_grad, tape);
  };
}

Array leaf_if(const char* name, bool requires_grad, Tape* tape, const Array& x) {
  xp::Tape* const chosen = xp::detail::tape_for_leaf(name, requires_grad, tape, {});
  return chosen != nullptr ? xp::detail::make_leaf(name, *chosen, x) : x;
}

void bind_conversions(nb::module_& m) {
  m.def(
      "asarray",
      [](nb::handle object, optional<DType> dtype, optional<Device> device, bool requires_grad,
         Tape* tape, optional<bool> copy) {
        const Array x = to_array(object, dtype, device, copy);
        return run_in_xp([&] { return leaf_if("xp::asarray", requires_grad, tape, x); });
      },
      "obj"_a, nb::kw_only(), XP_PLACEMENT, "copy"_a = nb::none(),
      "An array from numbers, nested sequences, a buffer or DLPack. It shares memory, and stays on "
      "its tape, where it can.");
  m.def(
      "tensor",
      [](nb::handle object, optional<DType> dtype, optional<Device> device, bool requires_grad,
         Tape* tape) {
        const Array x = to_array(object, dtype, device);
        return run_in_xp([&] { return leaf_if("xp::tensor", requires_grad, tape, xp::tensor(x)); });
      },
      "obj"_a, nb::kw_only(), XP_PLACEMENT,
      "As asarray, but always a copy, and on no tape unless it is made a leaf.");
  m.def("from_dlpack", &import_dlpack, "x"_a, nb::kw_only(), "device"_a = nb::none(),
        "copy"_a = nb::none(), "Shares the memory of another library's array.");
}

void bind_files(nb::module_& m) {
  m.def(
      "save", [](const std::filesystem::path& file, const Array& x) { xp::save(file.string(), x); },
      "file"_a, "x"_a, in_xp, nb::sig("def save(file: str | os.PathLike[str], x: Array) -> None"),
      "Writes an array in NumPy's .npy format, to exactly this path. If that fails, any old file "
      "stays whole.");
  m.def(
      "load",
      [](const std::filesystem::path& file, optional<Device> device) -> Array {
        const OnDevice on(device);
        return xp::load(file.string());
      },
      "file"_a, nb::kw_only(), "device"_a = nb::none(), in_xp,
      nb::sig("def load(file: str | os.PathLike[str], *, device: Device | None = None) -> Array"),
      "Reads a .npy file. It runs no code from the file.");
}

void bind_fillers(nb::module_& m) {
  using Options = const CreateOptions&;
  const auto add = [&](const std::string& name, const std::string& doc,
                       Array (*make)(Options, const Shape&)) {
    m.def(name.c_str(), placed(make), "shape"_a, nb::kw_only(), XP_PLACEMENT, (doc + ".").c_str());
    m.def((name + "_like").c_str(), placed_like(make), "x"_a, nb::kw_only(), XP_PLACEMENT,
          (doc + ", in the shape of `x`.").c_str());
  };
  add("zeros", "An array of zeros",
      [](Options options, const Shape& shape) -> Array { return xp::zeros(shape, options); });
  add("ones", "An array of ones",
      [](Options options, const Shape& shape) -> Array { return xp::ones(shape, options); });
  add("empty", "An array whose elements are not set",
      [](Options options, const Shape& shape) -> Array { return xp::empty(shape, options); });
  const auto full = +[](Options options, const Shape& shape, const Scalar& value) -> Array {
    return xp::full(shape, value, options);
  };
  m.def("full", placed(full), "shape"_a, "fill_value"_a, nb::kw_only(), XP_PLACEMENT,
        "An array of one value.");
  m.def("full_like", placed_like(full), "x"_a, "fill_value"_a, nb::kw_only(), XP_PLACEMENT,
        "An array of one value, in the shape of `x`.");

  m.def("arange",
        placed(+[](Options options, const Scalar& start, const optional<Scalar>& stop,
                   const Scalar& step) -> Array {
          return stop ? xp::arange(start, *stop, step, options)
                      : xp::arange(0, start, step, options);
        }),
        "start"_a, "stop"_a = nb::none(), "step"_a = 1, nb::kw_only(), XP_PLACEMENT,
        "start + i * step, up to but without `stop`.");
  m.def("linspace",
        placed(+[](Options options, const Scalar& start, const Scalar& stop, xp::Int num,
                   bool endpoint) -> Array {
          return xp::linspace(start, stop, num,
                              {options.dtype, endpoint, options.requires_grad, options.tape});
        }),
        "start"_a, "stop"_a, "num"_a, nb::kw_only(), "endpoint"_a = true, XP_PLACEMENT,
        "`num` evenly spaced numbers, with both ends exact.");
  m.def("eye",
        placed(+[](Options options, xp::Int rows, optional<xp::Int> columns,
                   DiagonalNumber diagonal) -> Array {
          return xp::eye(rows, xp::Size(columns.value_or(rows)),
                         {diagonal.k, options.dtype, options.requires_grad, options.tape});
        }),
        "n_rows"_a, "n_cols"_a = nb::none(), nb::kw_only(), "k"_a = 0, XP_PLACEMENT,
        "A matrix with ones on diagonal `k`.");
}

void bind_random(nb::module_& m) {
  using Options = const CreateOptions&;
  nb::class_<Generator>(m, "Generator",
                        "Philox random numbers: the same as in C++, at any thread count.")
      .def(nb::init<std::uint64_t, int64_t>(), "seed"_a = 0, "stream"_a = 0)
      .def_prop_rw(
          "state",
          [](const Generator& self) {
            return run_in_xp([&] { return (std::ostringstream() << self).str(); });
          },
          [](Generator& self, const std::string& text) {
            run_in_xp([&] { std::istringstream(text) >> self; });
          },
          "All that a restart needs, as text.");
  m.def("rand", placed(+[](Options options, Generator& generator, const Shape& shape) -> Array {
          return xp::rand(generator, shape, options);
        }),
        "generator"_a, "shape"_a, nb::kw_only(), XP_PLACEMENT, "Uniform numbers in [0, 1).");
  m.def("randn", placed(+[](Options options, Generator& generator, const Shape& shape) -> Array {
          return xp::randn(generator, shape, options);
        }),
        "generator"_a, "shape"_a, nb::kw_only(), XP_PLACEMENT,
        "Numbers from the standard normal distribution.");
  m.def("randint",
        placed(+[](Options options, Generator& generator, const Scalar& low, const Scalar& high,
                   const Shape& shape) -> Array {
          return xp::randint(generator, low, high, shape, options);
        }),
        "generator"_a, "low"_a, "high"_a, "shape"_a, nb::kw_only(), XP_PLACEMENT,
        "Uniform integers in [low, high).");
  m.def("randperm", placed(+[](Options options, Generator& generator, xp::Int n) -> Array {
          return xp::randperm(generator, n, options);
        }),
        "generator"_a, "n"_a, nb::kw_only(), XP_PLACEMENT, "0 to n - 1 in a random order.");
}

#undef XP_PLACEMENT

}  // namespace

void bind_creation(nb::module_& m) {
  bind_conversions(m);
  bind_files(m);
  bind_fillers(m);
  bind_random(m);
}

}  // namespace xp_python

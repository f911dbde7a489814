#include "bindings.hpp"

namespace xp_python {

void bind_fourier(nb::module_& parent) {
  namespace fft = xp::fft;
  nb::module_ m = parent.def_submodule("_fft");
  const auto along_one = [&](const char* name, auto* function, const char* doc) {
    m.def(
        name,
        [function](const Array& x, optional<xp::Int> n, int64_t axis, std::string_view norm) {
          return function(x, {n, axis, norm});
        },
        "x"_a, nb::kw_only(), "n"_a = nb::none(), "axis"_a = -1, "norm"_a = "backward", in_xp, doc);
  };
  along_one("fft", &fft::fft, "The discrete Fourier transform along an axis, of `n` points.");
  along_one("ifft", &fft::ifft, "The inverse of fft.");
  along_one("rfft", &fft::rfft, "The first n // 2 + 1 entries of the fft of real numbers.");
  along_one("irfft", &fft::irfft, "The real inverse of rfft. Give `n` if it is odd.");
  along_one("hfft", &fft::hfft, "The real fft of a Hermitian signal, from its first half.");
  along_one("ihfft", &fft::ihfft, "The inverse of hfft.");

  const auto along_several = [&](const char* name, auto* function, const char* doc) {
    m.def(
        name,
        [function](const Array& x, const optional<Shape>& s, const Axes& axes,
                   std::string_view norm) { return function(x, {s, axes, norm}); },
        "x"_a, nb::kw_only(), "s"_a = nb::none(), "axes"_a = nb::none(), "norm"_a = "backward",
        in_xp, doc);
  };
  along_several("fftn", &fft::fftn, "The fft along several axes, of `s` points.");
  along_several("ifftn", &fft::ifftn, "The inverse of fftn.");
  along_several("rfftn", &fft::rfftn,
                "The fftn of real numbers, halved along the last of the axes.");
  along_several("irfftn", &fft::irfftn,
                "The real inverse of rfftn. Give `s` if its last entry is odd.");

  const auto frequencies = [&](const char* name, auto* function, const char* doc) {
    m.def(
        name,
        [function](xp::Int n, const ArrayOrScalar& d, optional<DType> dtype,
                   optional<Device> device) {
          const OnDevice on(device);
          return function(n, {d, dtype});
        },
        "n"_a, nb::kw_only(), "d"_a = 1.0, "dtype"_a = nb::none(), "device"_a = nb::none(), in_xp,
        doc);
  };
  frequencies("fftfreq", &fft::fftfreq, "The frequencies of an fft of `n` samples, `d` apart.");
  frequencies("rfftfreq", &fft::rfftfreq, "The frequencies of an rfft of `n` samples, `d` apart.");

  const auto shift = [&](const char* name, auto* function, const char* doc) {
    m.def(
        name, [function](const Array& x, const Axes& axes) { return function(x, {axes}); }, "x"_a,
        nb::kw_only(), "axes"_a = nb::none(), in_xp, doc);
  };
  shift("fftshift", &fft::fftshift, "Rolls frequency 0 to the middle of some axes.");
  shift("ifftshift", &fft::ifftshift, "Undoes fftshift.");
}

}  // namespace xp_python

#include "xp/fft.hpp"

#include "primitives/composition.hpp"
#include "primitives/fourier.hpp"
#include "primitives/matrix_tools.hpp"
#include "xp/pad.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

using kernels::Transform;
using primitives::Fourier;
using primitives::half_spectrum;

// Cuts an axis, or pads it with zeros. With symbolic sizes it does both, and one has no effect.
Array resized(Array x, int axis, Extent length) {
  const Extent present = extent_of(x, axis);
  if (present == length) return x;
  if (const Extent lacking = larger(length - present, 0); lacking != 0) {
    std::vector<PadWidth> widths(static_cast<std::size_t>(x.ndim()), PadWidth(0));
    widths[axis] = {0, lacking};
    x = pad(x, widths);
  }
  return primitives::entries_along(x, axis, 0, length);
}

Fourier::Divisor divisor_for(const char* call, std::string_view norm, bool is_inverse) {
  if (norm == "ortho") return Fourier::Divisor::root;
  if (norm != "backward" && norm != "forward")
    fail<ValueError>(call, "norm is '", std::string(norm),
                     "', not 'backward', 'ortho' or 'forward'");
  return (norm == "backward") == is_inverse ? Fourier::Divisor::count : Fourier::Divisor::one;
}

Shape axes_for(const char* call, const fft::AxesOptions& options, int rank) {
  const Shape axes = resolve_axes(call, "axes", options.axes, rank);
  if (!options.s) return axes;
  if (!options.axes.list() && options.s->size() <= rank)
    return slice_axes(axes, rank - options.s->size(), rank);
  if (options.s->size() != axes.size())
    fail<ShapeError>(call, "s = ", *options.s, " needs one entry for each of the axes ", axes);
  return axes;
}

// `is_inverse` only says how to read the norm.
Array transform(const char* name, Transform kind, bool is_inverse, const Array& x,
                const fft::AxesOptions& options) {
  const Call call(name, {{"x", &x}});
  Fourier fourier{kind, axes_for(call.name(), options, x.ndim()), 0,
                  divisor_for(call.name(), options.norm, is_inverse)};
  if (fourier.axes.empty()) {
    if (kind == Transform::from_real || kind == Transform::to_real)
      fail<ShapeError>(call.name(), "there is no axis to transform along");
    return dense_copy(x, promote(at_least_float(x.dtype()), complex64));
  }
  Array fitted = x;
  for (int k = 0; k < fourier.axes.size(); ++k) {
    const auto axis = static_cast<int>(fourier.axes[k]);
    const bool is_halved = kind == Transform::to_real && k + 1 == fourier.axes.size();
    const Extent present = extent_of(x, axis);
    Extent length = is_halved && !options.s ? larger(2 * (present - 1), 0) : present;
    if (options.s && extent_of(*options.s, k) != -1) length = extent_of(*options.s, k);
    primitives::require_transformable(call.name(), length);
    if (is_halved) fourier.length = length.code();
    if (options.s) fitted = resized(fitted, axis, is_halved ? half_spectrum(length) : length);
  }
  return apply(call, fourier, {&fitted});
}

Array transform(const char* name, Transform kind, bool is_inverse, const Array& x,
                const fft::Options& options) {
  const Call call(name, {{"x", &x}});
  const int axis = resolve_axis(call.name(), "axis", options.axis, x.ndim());
  // Only `s` gives -1 a meaning.
  if (options.n) primitives::require_transformable(call.name(), int64_t{*options.n});
  return transform(name, kind, is_inverse, x,
                   fft::AxesOptions{options.n ? std::optional(Shape{*options.n}) : std::nullopt,
                                    axis, options.norm});
}

Array sample_spacing(const Call& call, const ArrayOrScalar& d) {
  if (d.array() == nullptr) {
    Array spacing = filled_with(call, {}, float64, d.scalar());
    if (d.scalar().as<double>() == 0) fail<ValueError>(call.name(), "d must not be 0");
    return spacing;
  }
  if (is_complex(d.array()->dtype()))
    fail<TypeError>(call.name(), "d must be real, but has dtype ", d.array()->dtype());
  if (d.array()->ndim() != 0)
    fail<ShapeError>(call.name(), "d must be one number, but has shape ", d.array()->shape());
  return cast_to(*d.array(), float64);
}

Array frequencies(const char* name, Extent points, bool is_halved,
                  const fft::FrequencyOptions& options) {
  const Call call(name, {{"d", options.d.array()}});
  const DType dtype = options.dtype.value_or(default_float());
  if (!is_float(dtype))
    fail<TypeError>(call.name(), "the dtype must be float32 or float64, not ", dtype);
  if (!points.is_symbolic() && points.code() < 1)
    fail<ValueError>(call.name(), "n is ", points, ", but must be positive");
  const Array spacing = sample_spacing(call, options.d);
  size_of(call.name(), {points}, int64);
  Array cycles = iota(call, is_halved ? half_spectrum(points) : points);
  if (!is_halved)
    cycles = where(2 * cycles < scalar_of(points), cycles, cycles - scalar_of(points));
  const Array span = filled_with(call, {}, float64, scalar_of(points)) * spacing;
  return cast_to(cycles / span, dtype);
}

Array shifted_by_half(const char* name, const Array& x, const Axes& given, bool is_back) {
  const Call call(name, {{"x", &x}});
  const Shape axes = resolve_axes(call.name(), "axes", given, x.ndim());
  Shape shifts;
  for (const int64_t axis : axes) {
    const Extent length = extent_of(x, static_cast<int>(axis));
    const Extent larger_half = divided_up(length, 2);
    shifts.push_back(is_back ? larger_half : length - larger_half);
  }
  return roll(x, shifts, {axes});
}

}  // namespace
}  // namespace detail

using namespace detail;

Array fft::fft(const Array& x, const Options& options) {
  return transform("xp::fft::fft", Transform::forward, false, x, options);
}

Array fft::ifft(const Array& x, const Options& options) {
  return transform("xp::fft::ifft", Transform::inverse, true, x, options);
}

Array fft::rfft(const Array& x, const Options& options) {
  return transform("xp::fft::rfft", Transform::from_real, false, x, options);
}

Array fft::irfft(const Array& x, const Options& options) {
  return transform("xp::fft::irfft", Transform::to_real, true, x, options);
}

// Conjugates turn the sign of the exponent.
Array fft::hfft(const Array& x, const Options& options) {
  const Call call("xp::fft::hfft", {{"x", &x}});
  return transform(call.name(), Transform::to_real, false, conjugated(x), options);
}

Array fft::ihfft(const Array& x, const Options& options) {
  const Call call("xp::fft::ihfft", {{"x", &x}});
  return conj(transform(call.name(), Transform::from_real, true, x, options));
}

Array fft::fftn(const Array& x, const AxesOptions& options) {
  return transform("xp::fft::fftn", Transform::forward, false, x, options);
}

Array fft::ifftn(const Array& x, const AxesOptions& options) {
  return transform("xp::fft::ifftn", Transform::inverse, true, x, options);
}

Array fft::rfftn(const Array& x, const AxesOptions& options) {
  return transform("xp::fft::rfftn", Transform::from_real, false, x, options);
}

Array fft::irfftn(const Array& x, const AxesOptions& options) {
  return transform("xp::fft::irfftn", Transform::to_real, true, x, options);
}

Array fft::fftfreq(Int n, const FrequencyOptions& options) {
  return frequencies("xp::fft::fftfreq", int64_t{n}, false, options);
}

Array fft::rfftfreq(Int n, const FrequencyOptions& options) {
  return frequencies("xp::fft::rfftfreq", int64_t{n}, true, options);
}

Array fft::fftshift(const Array& x, const ShiftOptions& options) {
  return shifted_by_half("xp::fft::fftshift", x, options.axes, false);
}

Array fft::ifftshift(const Array& x, const ShiftOptions& options) {
  return shifted_by_half("xp::fft::ifftshift", x, options.axes, true);
}

}  // namespace xp

#pragma once

// The `fft` extension of the Array API standard: discrete Fourier transforms of Views or Arrays,
// along some axes, with the others as the batch. Results are new, row-major Arrays in the precision
// of the input, where bools and integers count as the default float.
//
// Each transform throws an AxisError for an axis that does not exist, a ValueError for an unknown
// `.norm`, a repeated axis or a length outside [1, 2^30], and a StateError if it needs FFTW and xp
// was built without it.

#include <optional>
#include <string_view>

#include "xp/array_or_scalar.hpp"
#include "xp/axes.hpp"

namespace xp::fft {

/// The options of a transform along one axis.
struct Options {
  /// Sets the number of points. The input is cut, or padded with zeros, to suit it.
  std::optional<Int> n = std::nullopt;
  Int axis = -1;
  /// "backward" divides the inverse transform by the number of points, "forward" divides the
  /// forward one by it, and "ortho" divides both by its root.
  std::string_view norm = "backward";
};

/// The options of a transform along several axes.
struct AxesOptions {
  /// Sets the number of points along each of the axes, where -1 keeps the input's.
  std::optional<Shape> s = std::nullopt;
  /// Unset, these are as many of the last axes as `s` has entries, or else all of them.
  Axes axes = {};
  std::string_view norm = "backward";
};

/// The options of fftfreq and rfftfreq.
struct FrequencyOptions {
  /// This is the distance between two samples: a number, or a real array of rank 0.
  ArrayOrScalar d = 1;
  /// Unset, it is the default float.
  std::optional<DType> dtype = std::nullopt;
};

/// The options of fftshift and ifftshift. Unset, `axes` means all of them.
struct ShiftOptions {
  Axes axes = {};
};

/// Returns y[k], the sum of x[j] exp(-2 pi i j k / n).
Array fft(const Array& x, const Options& options = {});

/// Returns the inverse of fft.
Array ifft(const Array& x, const Options& options = {});

/// Returns the first n / 2 + 1 entries of the fft of a real `x`; the others are their conjugates.
/// Throws a TypeError if `x` is complex.
Array rfft(const Array& x, const Options& options = {});

/// Returns the real inverse of rfft. Unset, `.n` is 2 (m - 1) for m entries, so give it for an odd
/// length.
Array irfft(const Array& x, const Options& options = {});

/// Returns the real fft of a Hermitian signal, of which `x` is the first half. `.n` is as in irfft.
Array hfft(const Array& x, const Options& options = {});

/// Returns the inverse of hfft. Throws a TypeError if `x` is complex.
Array ihfft(const Array& x, const Options& options = {});

/// These four are fft, ifft, rfft and irfft along several axes, of which the last is the halved
/// one. They throw a ShapeError if `.s` and `.axes` differ in length, and the last two also if
/// there is no axis.
Array fftn(const Array& x, const AxesOptions& options = {});
Array ifftn(const Array& x, const AxesOptions& options = {});
Array rfftn(const Array& x, const AxesOptions& options = {});
Array irfftn(const Array& x, const AxesOptions& options = {});

/// Returns the frequency of each entry of an fft of `n` points: [0, 1, ..., -2, -1] / (n d). Throws
/// a ValueError if `n` is not positive or `.d` is the number 0, a ShapeError if `.d` has an axis,
/// and a TypeError unless the dtype is a real float.
Array fftfreq(Int n, const FrequencyOptions& options = {});

/// Returns those of an rfft: [0, 1, ..., n / 2] / (n d). Throws as fftfreq does.
Array rfftfreq(Int n, const FrequencyOptions& options = {});

/// Returns `x` rolled so that frequency 0 is in the middle of each of the axes.
Array fftshift(const Array& x, const ShiftOptions& options = {});

/// Undoes fftshift.
Array ifftshift(const Array& x, const ShiftOptions& options = {});

}  // namespace xp::fft

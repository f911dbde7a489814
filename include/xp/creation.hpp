#pragma once

// The functions that make new arrays: filled ones, evenly spaced ones and identity matrices.
//
// A typed call, such as zeros<double>(n, 3), returns a View in the instance's memory space and
// default layout. An untyped one returns an Array, of `.dtype` or the default precision; a call
// whose shape is a Shape or a container always returns an Array. Every function takes an instance
// first, and all but empty_strided take `xp::out` before their options.
//
// A negative extent is a ValueError, a `.dtype` that disagrees with T or `out` a TypeError, and a
// result that cannot be allocated a MemoryError.

#include "xp/detail/creation_forms.hpp"
#include "xp/manipulation.hpp"
#include "xp/precision.hpp"

namespace xp {

/// `zeros[<T>](n, 3)` and `zeros[<T>]({n, 3}[, options])` return an array of that shape that holds
/// 0, by default as floats. `zeros_like(x)` takes the shape, dtype, space and layout of `x`. Like
/// every `_like` form, it returns a View for a View unless it is given options.
XP_DETAIL_FILLER(zeros, (), (detail::make_zeros(creation)))

/// `ones` and `ones_like` take the arguments of zeros and zeros_like, and return an array of ones.
XP_DETAIL_FILLER(ones, (), (detail::make_ones(creation)))

/// `empty` and `empty_like` take the arguments of zeros and zeros_like, and return an array whose
/// elements are not set.
XP_DETAIL_FILLER(empty, (), (detail::make_empty(creation)))

/// `full[<T>]({n, 3}, value[, options])`, `full[<T>](n, value)` and `full_like(x, value)` return an
/// array that holds `value` everywhere. The default dtype of full follows the kind of `value`.
/// Throws an OverflowError if `value` does not fit the dtype.
XP_DETAIL_SHAPED(full, (), (, const Scalar& value), (detail::make_full(creation, value)))
XP_DETAIL_CREATE(full, (detail::Count N, ), (N length, const Scalar& value), CreateOptions, 1,
                 ({length}), (detail::make_full(creation, value)))
XP_DETAIL_WITH_INSTANCE(XP_DETAIL_LIKE_FORM, full_like, (), (, const Scalar& value),
                        (detail::make_full(creation, value)))

/// `arange[<T>]([start,] stop[, step])` returns start + i * step, up to but without `stop`; a range
/// that runs the wrong way is empty. The default dtype is an integer if every argument is one.
/// Throws a TypeError for a complex argument or a bool or complex dtype, and a ValueError for a
/// step of 0, an argument that is not finite, or a step or element that the dtype cannot hold.
XP_DETAIL_CREATE(arange, (), (const Scalar& stop), CreateOptions, 1, ({}),
                 (detail::make_arange(creation, 0, stop, 1)))
XP_DETAIL_CREATE(arange, (), (const Scalar& start, const Scalar& stop), CreateOptions, 1, ({}),
                 (detail::make_arange(creation, start, stop, 1)))
XP_DETAIL_CREATE(arange, (), (const Scalar& start, const Scalar& stop, const Scalar& step),
                 CreateOptions, 1, ({}), (detail::make_arange(creation, start, stop, step)))

/// `range[<T>](start, end[, step])` returns and throws as arange does, but includes `end` if a step
/// lands on it within rounding.
XP_DETAIL_CREATE(range, (), (const Scalar& start, const Scalar& end), CreateOptions, 1, ({}),
                 (detail::make_range(creation, start, end, 1)))
XP_DETAIL_CREATE(range, (), (const Scalar& start, const Scalar& end, const Scalar& step),
                 CreateOptions, 1, ({}), (detail::make_range(creation, start, end, step)))

/// `linspace[<T>](start, stop, num[, options])` returns `num` evenly spaced values, with both ends
/// exact; `.endpoint = false` leaves `stop` out. Throws a TypeError unless the dtype is real or
/// complex floating, and a ValueError if an end is not finite or does not fit it.
XP_DETAIL_CREATE(linspace, (), (const Scalar& start, const Scalar& stop, Int num), LinspaceOptions,
                 1, ({num}), (detail::make_linspace(creation, start, stop, options.endpoint)))

/// `logspace[<T>](start, stop, num[, options])` returns `.base` to the powers that linspace gives.
/// Throws a TypeError unless the dtype is float32 or float64, and a ValueError if an end or the
/// base is not finite, the base is not positive, or a power does not fit the dtype.
XP_DETAIL_CREATE(logspace, (), (double start, double stop, Int num), LogspaceOptions, 1, ({num}),
                 (detail::make_logspace(creation, start, stop, options.endpoint, options.base)))

/// `eye[<T>](n_rows[, n_cols][, options])` and `eye[<T>]({n_rows, n_cols})` return a matrix with
/// ones on diagonal `.k` and zeros elsewhere. It is square unless `n_cols` is given. A braced shape
/// that does not have two extents is a ShapeError.
XP_DETAIL_CREATE(eye, (), (Int n_rows), EyeOptions, 2, ({n_rows, n_rows}),
                 (detail::make_eye(creation, options.k)))
XP_DETAIL_CREATE(eye, (detail::Count N, ), (Int n_rows, N n_cols), EyeOptions, 2,
                 ({n_rows, n_cols}), (detail::make_eye(creation, options.k)))
XP_DETAIL_CREATE(eye, (std::size_t Rank, ), (const detail::BracedShape<Rank>& shape), EyeOptions, 2,
                 (detail::to_shape(shape)), (detail::make_eye(creation, options.k)))

namespace detail {

template <class T, int Rank, class Exec>
auto create_strided(const Shape& shape, const Strides& strides, const CreateOptions& options) {
  Array window;
  const auto make = [&](const Creation& creation) {
    return window = make_empty_strided(creation, strides);
  };
  const auto flat = create < T, Rank == dynamic_rank ? dynamic_rank : 1,
             Exec > ("xp::empty_strided", shape, options, make);
  if constexpr (AnyView<std::remove_const_t<decltype(flat)>>) {
    return alias_view<Rank>(flat, window);
  } else {
    return Array(flat);
  }
}

}  // namespace detail

/// Returns uninitialised elements under the given `strides`, which count elements. A typed call
/// returns a managed LayoutStride View. Throws a ValueError for a negative stride, and a ShapeError
/// unless there is one stride for each axis.
template <class T = void, std::size_t Rank>
auto empty_strided(const detail::BracedShape<Rank>& shape, const Strides& strides,
                   const CreateOptions& options = {}) {
  return detail::create_strided<T, static_cast<int>(Rank), detail::DefaultSpace>(
      detail::to_shape(shape), strides, options);
}

/// Returns uninitialised elements as an Array, for a shape whose rank is known only at run time.
template <detail::RunTimeShape S>
Array empty_strided(const S& shape, const Strides& strides, const CreateOptions& options = {}) {
  return detail::create_strided<void, detail::dynamic_rank, detail::DefaultSpace>(shape, strides,
                                                                                  options);
}

template <class T = void, detail::ExecutionSpace Exec, std::size_t Rank>
auto empty_strided(const Exec& exec, const detail::BracedShape<Rank>& shape, const Strides& strides,
                   const CreateOptions& options = {}) {
  const auto frame = detail::run_on(exec);
  return detail::create_strided<T, static_cast<int>(Rank), Exec>(detail::to_shape(shape), strides,
                                                                 options);
}

template <detail::ExecutionSpace Exec, detail::RunTimeShape S>
Array empty_strided(const Exec& exec, const S& shape, const Strides& strides,
                    const CreateOptions& options = {}) {
  const auto frame = detail::run_on(exec);
  return xp::empty_strided(shape, strides, options);
}

}  // namespace xp

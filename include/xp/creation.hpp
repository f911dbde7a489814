#pragma once

// A typed call, such as zeros<double>(n, 3), returns a View in the instance's memory space and
// default layout. An untyped one returns an Array, of `.dtype` or the default precision. Every
// function takes an instance first, and all but empty_strided take `xp::out` before their options.

#include "xp/detail/creation_forms.hpp"
#include "xp/manipulation.hpp"
#include "xp/precision.hpp"

namespace xp {

/// `zeros[<T>](n, 3)`, `zeros[<T>]({n, 3}[, options])`; likewise `ones`, and `empty`, whose
/// elements are not set. The `_like` forms take the shape, dtype, space and layout of an operand,
/// and return a View for a View unless they are given options.
XP_DETAIL_FILLER(zeros, (), (detail::make_zeros(creation)))
XP_DETAIL_FILLER(ones, (), (detail::make_ones(creation)))
XP_DETAIL_FILLER(empty, (), (detail::make_empty(creation)))

/// `full[<T>]({n, 3}, value[, options])`, `full[<T>](n, value)` and `full_like(x, value)`.
XP_DETAIL_SHAPED(full, (), (, const Scalar& value), (detail::make_full(creation, value)))
XP_DETAIL_CREATE(full, (detail::Integer N, ), (N length, const Scalar& value), CreateOptions, 1,
                 ({length}), (detail::make_full(creation, value)))
XP_DETAIL_WITH_INSTANCE(XP_DETAIL_LIKE_FORM, full_like, (), (, const Scalar& value),
                        (detail::make_full(creation, value)))

/// `arange[<T>]([start,] stop[, step])`: start + i * step, up to but without `stop`.
XP_DETAIL_CREATE(arange, (), (const Scalar& stop), CreateOptions, 1, ({}),
                 (detail::make_arange(creation, 0, stop, 1)))
XP_DETAIL_CREATE(arange, (), (const Scalar& start, const Scalar& stop), CreateOptions, 1, ({}),
                 (detail::make_arange(creation, start, stop, 1)))
XP_DETAIL_CREATE(arange, (), (const Scalar& start, const Scalar& stop, const Scalar& step),
                 CreateOptions, 1, ({}), (detail::make_arange(creation, start, stop, step)))

/// `range[<T>](start, end[, step])`: as arange, with `end` included if a step lands on it.
XP_DETAIL_CREATE(range, (), (const Scalar& start, const Scalar& end), CreateOptions, 1, ({}),
                 (detail::make_range(creation, start, end, 1)))
XP_DETAIL_CREATE(range, (), (const Scalar& start, const Scalar& end, const Scalar& step),
                 CreateOptions, 1, ({}), (detail::make_range(creation, start, end, step)))

/// `linspace[<T>](start, stop, num[, options])`: evenly spaced, with both ends exact.
XP_DETAIL_CREATE(linspace, (), (const Scalar& start, const Scalar& stop, Int num), LinspaceOptions,
                 1, ({num}), (detail::make_linspace(creation, start, stop, options.endpoint)))

/// `logspace[<T>](start, stop, num[, options])`: `.base` to the powers that linspace gives.
XP_DETAIL_CREATE(logspace, (), (double start, double stop, Int num), LogspaceOptions, 1, ({num}),
                 (detail::make_logspace(creation, start, stop, options.endpoint, options.base)))

/// `eye[<T>](n_rows[, n_cols][, options])` or `eye[<T>]({n_rows, n_cols})`: ones on diagonal `.k`.
XP_DETAIL_CREATE(eye, (), (Int n_rows), EyeOptions, 2, ({n_rows, n_rows}),
                 (detail::make_eye(creation, options.k)))
XP_DETAIL_CREATE(eye, (detail::Integer N, ), (Int n_rows, N n_cols), EyeOptions, 2,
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

/// Uninitialised elements under the given strides, which must not be negative. A typed call
/// returns a managed LayoutStride View.
template <class T = void, std::size_t Rank>
auto empty_strided(const detail::BracedShape<Rank>& shape, const Strides& strides,
                   const CreateOptions& options = {}) {
  return detail::create_strided<T, static_cast<int>(Rank), detail::DefaultSpace>(
      detail::to_shape(shape), strides, options);
}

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

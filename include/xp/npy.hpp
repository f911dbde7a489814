#pragma once

// load and save, for NumPy's .npy files. load reads format versions 1 to 3, in either order and
// byte order, with every xp dtype.

#include <string>
#include <type_traits>

#include "xp/detail/call_forms.hpp"

namespace xp {
namespace detail {

template <class DataType, class Exec>
auto load_as(const std::string& path) {
  const auto operation = [&](Destination to) { return load_npy(path, to); };
  if constexpr (std::is_void_v<DataType>) {
    return produce<Array>(operation);
  } else {
    using View = Kokkos::View<DataType, typename Exec::array_layout, typename Exec::device_type>;
    static_assert(View::rank() == View::rank_dynamic() && is_writable<View>(),
                  "xp::load: the type must be non-const with run-time extents, such as double**");
    return produce<View>(operation);
  }
}

}  // namespace detail

/// Returns the file as an Array in the instance's memory space, with the file's dtype and order.
/// `load<double**>(path)` returns a View, whose dtype the file's must equal or widen to. Throws a
/// ValueError for a file that is missing, truncated or malformed, a TypeError for a dtype that xp
/// lacks or that does not widen, and a ShapeError for more than 8 axes or not the View's rank.
template <class DataType = void>
auto load(const std::string& path) {
  return detail::load_as<DataType, detail::DefaultSpace>(path);
}

template <class DataType = void, detail::ExecutionSpace Exec>
auto load(const Exec& exec, const std::string& path) {
  const auto frame = detail::run_on(exec);
  return detail::load_as<DataType, Exec>(path);
}

/// Reads the file into `y`, and returns `y`. Throws a ShapeError unless `y` has the file's shape,
/// and a TypeError unless the file's dtype equals or widens to that of `y`.
template <class Y>
Y load(const std::string& path, const Out<Y>& y) {
  return detail::produce_into<Array>(
      y, [&](detail::Destination to) { return detail::load_npy(path, to); });
}

XP_DETAIL_ON_INSTANCE(load, (class Y), (const std::string& path, const Out<Y>& y), Y,
                      xp::load(path, y))

/// Writes `x`, from any layout and memory space, to exactly `path` in format version 1.0. It goes
/// through a temporary file, so a failure, which is a ValueError, leaves any old file whole.
/// Fences.
template <detail::Operand X>
void save(const std::string& path, const X& x) {
  detail::save_npy(path, detail::borrow(x));
}

XP_DETAIL_ON_INSTANCE(save, (detail::Operand X), (const std::string& path, const X& x), X,
                      xp::save(path, x))

}  // namespace xp

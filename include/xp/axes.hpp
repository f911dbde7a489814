#pragma once

// The types through which a function takes one axis or several. A negative axis counts from the
// end.

#include <initializer_list>
#include <optional>

#include "xp/size.hpp"

namespace xp {

/// An argument that is one integer, a braced list of them, or unset. An unset `.axis` means every
/// axis; for none, pass xp::Shape{}.
class Axes {
 public:
  /// These two leave the axes unset.
  constexpr Axes() = default;
  constexpr Axes(std::nullopt_t /*unset*/) {}
  /// Names one axis.
  template <detail::Integer T>
  constexpr Axes(T axis) : list_(Shape{axis}) {}
  /// Takes a size, as the shift of roll may be.
  constexpr Axes(Size shift) : list_(Shape{shift}) {}
  /// These two name a list of axes. More than `max_rank` of them is a ShapeError.
  constexpr Axes(std::initializer_list<Int> axes) : list_(Shape(axes)) {}
  constexpr Axes(const Shape& axes) : list_(axes) {}

  /// Returns the axes as they were given, or std::nullopt if they are unset.
  constexpr const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

/// The options of the functions that take a single axis, which is `Default` unless it is set.
template <int Default>
struct AxisOption {
  Int axis = Default;
};

}  // namespace xp

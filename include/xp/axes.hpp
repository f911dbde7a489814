#pragma once

#include <initializer_list>
#include <optional>

#include "xp/shape.hpp"

namespace xp {

/// One integer, a braced list of them, or unset. An unset `.axis` means every axis; for none, pass
/// xp::Shape{}.
class Axes {
 public:
  constexpr Axes() = default;
  constexpr Axes(std::nullopt_t /*unset*/) {}
  template <detail::Integer T>
  constexpr Axes(T axis) : list_(Shape{axis}) {}
  constexpr Axes(std::initializer_list<Int> axes) : list_(Shape(axes)) {}
  constexpr Axes(const Shape& axes) : list_(axes) {}

  constexpr const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

/// For the functions that take a single axis, with this default.
template <int Default>
struct AxisOption {
  Int axis = Default;
};

}  // namespace xp

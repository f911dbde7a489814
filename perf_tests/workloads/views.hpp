#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "harness/device.hpp"
#include "harness/workload.hpp"

namespace xp_perf {

using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;
using Range = Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>>;
using IndexView = Kokkos::View<std::int32_t*>;

template <class T>
std::string dtype_name() {
  if (std::is_same_v<T, bool>) return "bool";
  return (std::is_integral_v<T> ? "int" : "float") + std::to_string(8 * sizeof(T));
}

/// A View for the implementations, its host side for the reference, and both for the harness.
template <class ViewType>
struct Mirrored {
  ViewType view;
  Matrix<typename ViewType::value_type> host;
  Operand operand;
};

template <class ViewType, class... Extents>
Mirrored<ViewType> mirrored_view(const std::string& name, const ViewType& view,
                                 Extents... extents) {
  using T = typename ViewType::value_type;
  Operand operand;
  operand.name = name;
  operand.dtype = dtype_name<T>();
  operand.shape = std::vector<std::size_t>{static_cast<std::size_t>(extents)...};
  operand.column_major =
      operand.shape.size() > 1 && std::is_same_v<typename ViewType::array_layout, Left>;
  operand.bytes = view.size() * sizeof(T);
  operand.device = view.data();
  operand.device_owner = std::make_shared<ViewType>(view);
  attach_mirror(operand);
  fence();
  return {view, on_host<T>(operand), operand};
}

template <class ViewType, class... Extents>
Mirrored<ViewType> mirrored(const std::string& name, Extents... extents) {
  return mirrored_view(name, ViewType(name, static_cast<std::size_t>(extents)...), extents...);
}

inline Mirrored<IndexView> add_index_input(Workload& workload, const std::string& name,
                                           const std::vector<std::int32_t>& values) {
  auto index = mirrored<IndexView>(name, values.size());
  std::copy(values.begin(), values.end(), index.host.data);
  add_input(workload, index.operand);
  return index;
}

/// A contiguous View as one axis, which spares compiling deep_copy for each rank and layout.
template <class ViewType>
Kokkos::View<typename ViewType::value_type*> flattened(const ViewType& view) {
  return Kokkos::View<typename ViewType::value_type*>(view.data(), view.size());
}

/// Runs `kernel` over [0, count).
template <class Kernel>
Call textbook_loop(std::size_t count, const Kernel& kernel) {
  return [count, kernel] {
    Kokkos::parallel_for("textbook", Range(0, static_cast<std::int64_t>(count)), kernel);
  };
}

}  // namespace xp_perf

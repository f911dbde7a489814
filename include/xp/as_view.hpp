#pragma once

// as_view, which hands an Array to Kokkos code as a typed View.

#include <type_traits>

#include "xp/detail/view_adapter.hpp"

namespace xp {

/// An unmanaged View of `array`, which must outlive it. Throws on a wrong dtype, rank, layout or
/// memory space, on negative strides, and on a non-const View of read-only data.
template <class DataType, class Layout = Kokkos::LayoutStride,
          class Place = Kokkos::DefaultExecutionSpace>

/// Returns an unmanaged View of the memory of `array`, which must outlive it. Throws a TypeError
/// for a wrong dtype or memory space, and a ShapeError for a wrong rank or fixed extent. Throws a
/// ValueError for a wrong layout, misaligned data, negative strides, or a non-const View of
/// read-only data.
auto as_view(const Array& array) {
  using View = Kokkos::View<DataType, Layout, Place, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  using Value = typename View::value_type;
  constexpr int rank = detail::static_rank<View>();
  detail::ViewRequest request{
      .dtype = dtype_of<Value>,
      .space = detail::space_of<typename View::memory_space>,
      .writable = !std::is_const_v<Value>,
      .order = std::is_same_v<Layout, Kokkos::LayoutRight>  ? detail::Order::row_major
               : std::is_same_v<Layout, Kokkos::LayoutLeft> ? detail::Order::column_major
                                                            : detail::Order::strided,
      .alignment = alignof(Value),
      .static_extents = {}};
  if constexpr (rank > 0) {
    for (unsigned axis = 0; axis < View::rank(); ++axis) {
      request.static_extents.push_back(axis < View::rank_dynamic() ? 0 : View::static_extent(axis));
    }
  }
  const Strides strides = detail::view_strides(array, request);
  return View(static_cast<Value*>(array.data()),
              detail::make_layout<Layout>(rank, array.shape(), strides));
}

/// This form is deleted, because a View of a temporary Array would dangle.
template <class DataType, class... Properties>
void as_view(const Array&& array) = delete;

}  // namespace xp

#pragma once

// This header lets a thread work on four elements at once. With one element for each thread, a GPU
// starts its blocks too slowly, and has too few loads in flight, to use its full bandwidth.
// A pack also shares the work of finding offsets and of branching on dtypes and functions.

#include "kernels/device/walker.hpp"

#include "core/element_functions.hpp"

// A pack stays in registers only if every subscript is a constant, so a loop over one is either
// unrolled, or goes through `take_first` and `append`, which keeps a long body from being repeated.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define XP_UNROLLED _Pragma("unroll")
#define XP_NOT_UNROLLED _Pragma("unroll 1")
#else
#define XP_UNROLLED
#define XP_NOT_UNROLLED
#endif

namespace xp::detail::kernels::device {

inline constexpr int pack_size = 4;

/// A pack is loaded as this type, because a byte that stands for a bool may be any but 0.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// The alignment lets a device move a pack in pieces of 16 bytes.
template <class T>
struct alignas(sizeof(T) < 4 ? pack_size * sizeof(T) : 16) Pack {
  static KOKKOS_FORCEINLINE_FUNCTION Pack filled(T value) { return {{value, value, value, value}}; }

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return of[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int k) const { return of[k]; }

  /// Moves the elements one place to the front, and puts this one last.
  KOKKOS_FORCEINLINE_FUNCTION void append(T value) { *this = {{of[1], of[2], of[3], value}}; }

  KOKKOS_FORCEINLINE_FUNCTION T take_first() {
    const T first = of[0];
    append(first);
    return first;
  }

  T of[pack_size];
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<Pack<T>> transposed(const Pack<Pack<T>>& tile) {
  Pack<Pack<T>> turned;
  XP_UNROLLED
  for (int k = 0; k < pack_size; ++k)
    turned[k] = {{tile[0][k], tile[1][k], tile[2][k], tile[3][k]}};
  return turned;
}

/// Returns whether a pack may lie at `first`, and at any multiple of `step` elements from there.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool aligns_packs(const T* first, int64_t step = 0) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(first) | static_cast<uint64_t>(step) * sizeof(T);
  return (bits & (alignof(Pack<T>) - 1)) == 0;
}

/// These are the offsets of a pack's elements, of which only the first `count` exist.
struct Spaced {
  KOKKOS_FORCEINLINE_FUNCTION int64_t operator[](int k) const { return first + k * step; }

  int64_t first;
  int64_t step;
  int count;
};

/// Reads through a pointer or a cheap reader. All loads start before any is waited for.
template <class T, class Source>
KOKKOS_FORCEINLINE_FUNCTION Pack<T> read_each(const Source& source, const Spaced& at) {
  Pack<T> pack{};
  XP_UNROLLED
  for (int k = 0; k < pack_size; ++k) {
    if (k < at.count) pack[k] = source[at[k]];
  }
  return pack;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION void write_each(T* data, const Spaced& at, const Pack<T>& pack) {
  XP_UNROLLED
  for (int k = 0; k < pack_size; ++k) {
    if (k < at.count) data[at[k]] = pack[k];
  }
}

/// Reads through a reader that takes any dtype. Only the `Likely` types get code of their own, in
/// which the loads overlap.
template <class T, class... Likely, class Reader>
KOKKOS_FORCEINLINE_FUNCTION Pack<T> read_pack(const Reader& reader, const Spaced& at) {
  Pack<T> pack{};
  const auto try_type = [&](auto element) {
    using Type = decltype(element);
    constexpr DType dtype = element::dtype_of_element<Type>;
    const auto* data = static_cast<const Stored<Type>*>(reader.data_if(dtype));
    if (data == nullptr) return false;
    const auto raw = read_each<Stored<Type>>(data, at);
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) pack[k] = cast<T>(cast<Type>(raw[k]));
    return true;
  };
  if ((try_type(Likely{}) || ...)) return pack;
  XP_NOT_UNROLLED
  for (int k = 0; k < pack_size; ++k) pack.append(k < at.count ? reader[at[k]] : T{});
  return pack;
}

KOKKOS_FORCEINLINE_FUNCTION Pack<int64_t> read_indices(const IndexReader& indices,
                                                       const Spaced& at) {
  return read_pack<int64_t, int32_t, int64_t>(indices, at);
}

/// This cuts the longest axis of a loop into up to four parts, so that a thread has one element in
/// each, and neighbouring threads still have neighbouring elements. A small loop needs all the
/// threads that it can get, and stays whole.
struct PackedLoop {
  explicit PackedLoop(const Loop& whole) : first_part(whole) {
    constexpr int64_t fewest_elements = int64_t{1} << 16;
    if (whole.size() < fewest_elements) return;
    axis = static_cast<int>(
        std::ranges::max_element(whole.axes, whole.axes + whole.rank, {}, &Axis::extent) -
        whole.axes);
    const Axis& longest = whole.axes[axis];
    // The parts of a long axis start on whole lines of the cache.
    const int64_t granule = longest.extent >= 4096 ? 32 : 1;
    const int64_t part = ceil_div(longest.extent, pack_size * granule) * granule;
    parts = static_cast<int>(ceil_div(longest.extent, part));
    last_part = longest.extent - (parts - 1) * part;
    first_part.axes[axis].extent = part;
    for (int operand = 0; operand < max_operands; ++operand)
      step[operand] = longest.stride[operand] * part;
  }

  int64_t threads() const { return first_part.size(); }

  Loop first_part;
  int axis = -1;
  int parts = 1;
  int64_t last_part = highest<int64_t>;
  Offsets step;
};

/// Turns a thread's number into the offsets of its pack in each operand.
template <int Operands, int MostAxes = max_loop_rank>
class PackWalker {
 public:
  struct Place {
    Spaced offsets[Operands];
  };

  explicit PackWalker(const PackedLoop& loop)
      : walker_(loop.first_part, loop.axis), last_part_(loop.last_part), parts_(loop.parts) {
    std::copy_n(loop.step.of, Operands, step_);
  }

  KOKKOS_FORCEINLINE_FUNCTION Place operator()(int64_t thread) const {
    const auto first = walker_(thread);
    const int count = first.coordinate < last_part_ ? parts_ : parts_ - 1;
    Place place;
    for (int operand = 0; operand < Operands; ++operand)
      place.offsets[operand] = {first.offset[operand], step_[operand], count};
    return place;
  }

 private:
  Walker<Operands, MostAxes> walker_;
  int64_t step_[Operands] = {};
  int64_t last_part_;
  int parts_;
};

}  // namespace xp::detail::kernels::device

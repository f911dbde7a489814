#pragma once

// This header maps real elements to unsigned keys, so that one integer sort or search serves every
// dtype.

#include <cstring>

#include "core/element.hpp"

namespace xp::detail {

/// Returns an unsigned number of the element's size that sorts as the element does. -0 has the key
/// of +0, and every NaN comes last.
template <class T>
XP_INLINE uint64_t sort_key(T value) {
  constexpr uint64_t sign = uint64_t{1} << (8 * sizeof(T) - 1);
  constexpr uint64_t all = sign | (sign - 1);
  if constexpr (std::is_floating_point_v<T>) {
    if (value != value) return all;  // NOLINT(misc-redundant-expression): NaN
    // Adding +0 turns -0 into +0.
    value += 0;
    std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> bits = 0;
    memcpy(&bits, &value, sizeof bits);
    // A negative float has all its bits flipped, and any other only its sign bit.
    return bits ^ (sign | (all * (bits / sign)));
  } else {
    return (static_cast<uint64_t>(value) & all) ^ (std::is_signed_v<T> ? sign : 0);
  }
}

/// Returns the largest key of a real dtype. An exclusive or with it reverses the order of keys.
constexpr uint64_t all_key_bits(DType dtype) { return ~uint64_t{0} >> (64 - 8 * itemsize(dtype)); }

/// Reads the keys of real elements whose dtype is known only at run time.
struct KeyReader {
  const void* data;
  DType dtype;

  template <class T>
  XP_INLINE uint64_t key(int64_t offset) const {
    return sort_key(read_element(static_cast<const T*>(data), offset));
  }

  XP_INLINE uint64_t operator[](int64_t offset) const {
    switch (dtype) {
        // clang-format off
      case DType::float64: return key<double>(offset);
      case DType::float32: return key<float>(offset);
      case DType::int64: return key<int64_t>(offset);
      case DType::int32: return key<int32_t>(offset);
      case DType::int16: return key<std::int16_t>(offset);
      case DType::int8: return key<std::int8_t>(offset);
      case DType::uint64: return key<uint64_t>(offset);
      case DType::uint32: return key<uint32_t>(offset);
      case DType::uint16: return key<std::uint16_t>(offset);
      case DType::uint8: return key<std::uint8_t>(offset);
      default: return key<bool>(offset);
        // clang-format on
    }
  }
};

}  // namespace xp::detail

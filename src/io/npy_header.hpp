#pragma once

// This header reads and writes the start of a .npy file, which is a magic string, a version, a
// length, and a Python dict literal.

#include <cstdint>
#include <string>
#include <string_view>

#include "xp/array.hpp"

namespace xp::detail {

struct NpyHeader {
  DType dtype = float64;
  Shape shape;
  bool fortran_order = false;
  /// This is true if the elements' byte order is not this machine's.
  bool swapped = false;
  /// The elements start this many bytes into the file.
  std::int64_t data_offset = 0;
};

/// The parser needs at most this much of a file's start.
inline constexpr std::int64_t most_npy_header_bytes = 65536 + 12;

/// `start` is the first `most_npy_header_bytes` of a file of `file_bytes`, or all of it. Throws,
/// beginning with `context`, unless the file holds every element that the header claims.
NpyHeader parse_npy_header(const char* context, std::string_view start, std::int64_t file_bytes);

/// Returns a header of version 1.0, in this machine's byte order, padded as NumPy pads it.
std::string format_npy_header(DType dtype, const Shape& shape, bool fortran_order);

}  // namespace xp::detail

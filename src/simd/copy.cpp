#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "simd/loops.hpp"

namespace xp::detail::simd {
namespace {

template <class To, class From, To (*Convert)(From)>
void convert_run(char* to, int64_t to_stride, const char* from, int64_t from_stride,
                 int64_t count) {
  if (to_stride == 1 && from_stride == 1) {
    for (int64_t i = 0; i < count; ++i) store(to, i, Convert(load<From>(from, i)));
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    store(to, i * to_stride, Convert(load<From>(from, i * from_stride)));
  }
}

template <class T>
void move_run(char* to, int64_t to_stride, const char* from, int64_t from_stride, int64_t count) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(T));
  } else if (to_stride == 1 && from_stride == 0) {
    const T value = load<T>(from, 0);
    for (int64_t i = 0; i < count; ++i) store(to, i, value);
  } else {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) store(to, i * to_stride, load<T>(from, i * from_stride));
  }
}

// A row of more than `Half` elements, and at most twice as many, is covered by its first `Half` and
// its last. Both moves have a fixed size, so they compile to a few instructions with no loop.
template <class T, int Half, bool Repeats>
void move_short_rows(char* to, int64_t to_step, const char* from, int64_t from_step, int64_t rows,
                     int64_t width) {
  using Piece = std::array<T, Half>;
  constexpr int64_t item = sizeof(T);
  const int64_t last = (width - Half) * item;
  for (int64_t row = 0; row < rows; ++row) {
    const char* const source = from + row * from_step * item;
    char* const target = to + row * to_step * item;
    if constexpr (Repeats) {
      const T value = load<T>(source, 0);
      for (int i = 0; i < Half; ++i) store(target, i, value);
      for (int i = 0; i < Half; ++i) store(target + last, i, value);
    } else {
      store(target, 0, load<Piece>(source, 0));
      store(target + last, 0, load<Piece>(source + last, 0));
    }
  }
}

template <class T, int Half = 1>
ShortRowsLoop find_short_rows_loop(int64_t width, bool repeats) {
  if (width <= int64_t{2} * Half)
    return repeats ? &move_short_rows<T, Half, true> : &move_short_rows<T, Half, false>;
  if constexpr (Half < 8) return find_short_rows_loop<T, 2 * Half>(width, repeats);
  return nullptr;
}

// One bit for each of up to 64 entries.
uint64_t mask_bits(const char* mask, int64_t stride, int64_t count) {
  uint64_t bits = 0;
  int64_t i = 0;
  for (; std::endian::native == std::endian::little && stride == 1 && i + 8 <= count; i += 8) {
    constexpr uint64_t low = 0x7f7f7f7f7f7f7f7f;
    const auto bytes = load<uint64_t>(mask + i, 0);
    const uint64_t nonzero = (((bytes & low) + low) | bytes) & ~low;
    bits |= (nonzero * 0x0002040810204081) >> 56 << i;  // the product gathers the bytes' top bits
  }
  for (; i < count; ++i) bits |= uint64_t{mask[i * stride] != 0} << i;
  return bits;
}

// Visits only the true entries, so a random mask mispredicts one branch in 64 entries.
template <class T>
int64_t assign_masked(char* x, int64_t x_stride, const char* mask, int64_t mask_stride,
                      const char* values, int64_t value_step, int64_t count) {
  constexpr int64_t item = sizeof(T);
  int64_t used = 0;
  for (int64_t first = 0; first < count; first += 64) {
    uint64_t bits =
        mask_bits(mask + first * mask_stride, mask_stride, std::min<int64_t>(64, count - first));
    char* const piece = x + first * x_stride * item;
    prefetch(mask + first * mask_stride, 1024);
    for (int64_t line = 0; bits != 0 && x_stride == 1 && line < item; ++line) {
      prefetch(piece, 2048 + 64 * line);
      prefetch(values + used * value_step * item, value_step * (2048 + 64 * line));
    }
    for (; bits != 0; bits &= bits - 1)
      store(piece, std::countr_zero(bits) * x_stride, load<T>(values, used++ * value_step));
  }
  return used;
}

}  // namespace

CopyLoop copy_loop(DType to, DType from) {
  if (to == from) return visit_size(to, []<class T>(T) -> CopyLoop { return &move_run<T>; });
  return visit_dtype(to, [&]<class To>(To) {
    return visit_dtype(
        from, []<class From>(From) -> CopyLoop { return &convert_run<To, From, cast<To, From>>; });
  });
}

CopyLoop widen_index_loop(DType from) {
  if (from == uint64) return &convert_run<int64_t, uint64_t, widen_index<uint64_t>>;
  return copy_loop(int64, from);
}

ShortRowsLoop short_rows_loop(DType dtype, int64_t width, int64_t from_stride) {
  if (width < 2 || (from_stride != 0 && from_stride != 1)) return nullptr;
  return visit_size(dtype,
                    [&]<class T>(T) { return find_short_rows_loop<T>(width, from_stride == 0); });
}

int64_t count_true(const char* mask, int64_t stride, int64_t count) {
  int64_t total = 0;
  int64_t i = 0;
  // Counts of one byte each let the compiler use its widest vectors.
  constexpr int piece = 192;
  for (; stride == 1 && i + piece <= count; i += piece) {
    std::uint8_t in_piece = 0;
    for (int j = 0; j < piece; ++j)
      in_piece = static_cast<std::uint8_t>(in_piece + (mask[i + j] != 0));
    total += in_piece;
  }
  for (; i < count; ++i) total += mask[i * stride] != 0;
  return total;
}

MaskedLoop masked_loop(DType dtype) {
  return visit_size(dtype, []<class T>(T) -> MaskedLoop { return &assign_masked<T>; });
}

}  // namespace xp::detail::simd

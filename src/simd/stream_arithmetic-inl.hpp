// This header has the instructions of a stream that compute with floats.

#if defined(XP_SIMD_STREAM_ARITHMETIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_ARITHMETIC_INL
#undef XP_SIMD_STREAM_ARITHMETIC_INL
#else
#define XP_SIMD_STREAM_ARITHMETIC_INL
#endif

#include "simd/map_loops.hpp"
#include "simd/stream_writes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// A strip of a row is this many vectors.
template <class T>
inline constexpr int strip_vectors =
    stream_strip_bytes / static_cast<int>(sizeof(T)) / lanes<Full<T>>;

inline constexpr uint32_t few_terms = 3;

/// The terms are added in their order, each with one rounding where the processor has a fused
/// multiply-add. The target may be one of the rows that they read.
template <class T, int Vectors>
HWY_INLINE void sum_vectors(char* strip, uint32_t target, const StreamTerm* term,
                            const StreamTerm* end) {
  const Full<T> d;
  constexpr int n = lanes<Full<T>>;
  hn::Vec<Full<T>> sums[Vectors];
  // Adding to -0 changes no bit of the first term.
  for (int v = 0; v < Vectors; ++v) sums[v] = hn::SignBit(d);
  do {
    const auto coefficient =
        hn::Set(d, load<T>(reinterpret_cast<const char*>(term->coefficient), 0));
    const auto* a = reinterpret_cast<const T*>(strip + term->a);
    if (term->b == no_offset) {
      for (int v = 0; v < Vectors; ++v)
        sums[v] = hn::MulAdd(coefficient, hn::Load(d, a + v * n), sums[v]);
    } else {
      const auto* b = reinterpret_cast<const T*>(strip + term->b);
      for (int v = 0; v < Vectors; ++v)
        sums[v] = hn::MulAdd(hn::Mul(coefficient, hn::Load(d, a + v * n)), hn::Load(d, b + v * n),
                             sums[v]);
    }
  } while (++term != end);
  for (int v = 0; v < Vectors; ++v)
    hn::Store(sums[v], d, reinterpret_cast<T*>(strip + target) + v * n);
}

enum class TermShape : std::uint8_t { one_row, two_rows, square };

/// This is a sum of a few terms in a wide tile, which are decoded only once. `Shapes` has an entry
/// for each term that has been looked at. Squares count as such only in a sum that starts with
/// them.
template <class T, TermShape... Shapes>
HWY_INLINE void sum_few_terms(const Tile& tile, uint32_t target, const StreamTerm* terms,
                              uint32_t count) {
  using enum TermShape;
  constexpr uint32_t known = sizeof...(Shapes);
  if constexpr (known < few_terms) {
    if (known < count) {
      if constexpr ((... && (Shapes == square))) {
        if (terms[known].b == terms[known].a)
          return sum_few_terms<T, Shapes..., square>(tile, target, terms, count);
      }
      return terms[known].b == no_offset
                 ? sum_few_terms<T, Shapes..., one_row>(tile, target, terms, count)
                 : sum_few_terms<T, Shapes..., two_rows>(tile, target, terms, count);
    }
  }
  if constexpr (known > 0) {
    const Full<T> d;
    constexpr TermShape shapes[] = {Shapes...};
    hn::Vec<Full<T>> coefficients[known];
    const T* a[known];
    const T* b[known];
    for (uint32_t k = 0; k < known; ++k) {
      coefficients[k] = hn::Set(d, load<T>(reinterpret_cast<const char*>(terms[k].coefficient), 0));
      a[k] = tile.row<T>(terms[k].a);
      b[k] = tile.row<T>(shapes[k] == two_rows ? terms[k].b : 0);
    }
    T* const to = tile.row<T>(target);
    for (int64_t strip = 0, end = tile.padded; strip < end;
         strip += stream_strip_bytes / sizeof(T)) {
#pragma GCC unroll 4
      for (int v = 0; v < strip_vectors<T>; ++v) {
        const int64_t lane = strip + int64_t{v} * lanes<Full<T>>;
        auto sum = hn::SignBit(d);
#pragma GCC unroll 4
        for (uint32_t k = 0; k < known; ++k) {
          const auto first = hn::Load(d, a[k] + lane);
          const auto second = shapes[k] == two_rows ? hn::Load(d, b[k] + lane) : first;
          sum = hn::MulAdd(shapes[k] == one_row ? coefficients[k] : hn::Mul(coefficients[k], first),
                           second, sum);
        }
        hn::Store(sum, d, to + lane);
      }
    }
  }
}

/// Where the tile is wide enough, eight vectors share the decoding of each term.
template <class T>
HWY_INLINE void sum_rows(const Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  constexpr int many_bytes = 8 * lanes<Full<T>> * sizeof(T);
  const auto* terms = reinterpret_cast<const StreamTerm*>(words + 1);
  const StreamTerm* const end = terms + in.element;
  const uint32_t target = words[0];
  char* strip = tile.rows;
  char* const last = strip + tile.padded * sizeof(T);
  if (in.element <= few_terms && last - strip >= 2 * many_bytes)
    return sum_few_terms<T>(tile, target, terms, in.element);
  if constexpr (many_bytes > stream_strip_bytes) {
    for (; last - strip >= many_bytes; strip += many_bytes)
      sum_vectors<T, 8>(strip, target, terms, end);
  }
  for (; strip != last; strip += stream_strip_bytes)
    sum_vectors<T, strip_vectors<T>>(strip, target, terms, end);
}

/// Sets the instruction's target to `body(load)`, where `load(k)` is a vector of the k-th row read.
template <class T, int Reads, class Body>
HWY_INLINE void for_each_vector(const Tile& tile, const uint32_t* words, const Body& body) {
  const Full<T> d;
  const T* from[Reads];
  for (int k = 0; k < Reads; ++k) from[k] = tile.row<T>(words[k]);
  T* const to = tile.row<T>(words[Reads]);

#pragma GCC unroll 2
  for (int lane = 0, end = tile.padded; lane < end; lane += lanes<Full<T>>)
    hn::Store(body([&](int k) HWY_ATTR { return hn::Load(d, from[k] + lane); }), d, to + lane);
}

template <class T>
void choose_rows(const Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  const auto choose = [&](const auto& holds) HWY_ATTR {
    for_each_vector<T, 4>(tile, words, [&](const auto& row) HWY_ATTR {
      return hn::IfThenElse(holds(row(0), row(1)), row(2), row(3));
    });
  };
  if (in.function == Function::less)
    return choose([](auto x, auto y) HWY_ATTR { return hn::Lt(x, y); });
  if (in.function == Function::equal)
    return choose([](auto x, auto y) HWY_ATTR { return hn::Eq(x, y); });
  choose([](auto x, auto y) HWY_ATTR { return hn::Le(x, y); });
}

/// Applies the functions that cost less than looking their loop up. Returns false for any other.
template <class T>
HWY_INLINE bool map_cheap_rows(const Tile& tile, Function function, const uint32_t* words) {
  if (function == Function::divide) {
    for_each_vector<T, 2>(tile, words,
                          [](const auto& row) HWY_ATTR { return hn::Div(row(0), row(1)); });
  } else if (function == Function::sqrt) {
    for_each_vector<T, 1>(tile, words, [](const auto& row) HWY_ATTR { return hn::Sqrt(row(0)); });
  } else if (function == Function::abs) {
    for_each_vector<T, 1>(tile, words, [](const auto& row) HWY_ATTR { return hn::Abs(row(0)); });
  } else {
    return false;
  }
  return true;
}

/// Computes two vectors of each of `Columns` rows of a product. The sums stay in registers, and
/// each weight is broadcast from the panel.
template <class T, int Columns>
HWY_INLINE void multiply_panel(char* strip, const StreamInstruction& in, const uint32_t* inputs,
                               const uint32_t* targets, const T* weights) {
  const Full<T> d;
  constexpr int n = lanes<Full<T>>;
  hn::Vec<Full<T>> sums[Columns][2];
#pragma GCC unroll 8
  for (int c = 0; c < Columns; ++c) {
    const auto* held = reinterpret_cast<const T*>(strip + targets[c]);
    for (int v = 0; v < 2; ++v)
      sums[c][v] = in.accumulates ? hn::Load(d, held + v * n) : hn::Zero(d);
  }
#pragma GCC unroll 2
  for (const uint32_t* const end = inputs + in.reads; inputs != end;
       ++inputs, weights += stream_panel) {
    const auto* from = reinterpret_cast<const T*>(strip + *inputs);
    const auto low = hn::Load(d, from);
    const auto high = hn::Load(d, from + n);
#pragma GCC unroll 8
    for (int c = 0; c < Columns; ++c) {
      const auto weight = hn::Set(d, weights[c]);
      sums[c][0] = hn::MulAdd(weight, low, sums[c][0]);
      sums[c][1] = hn::MulAdd(weight, high, sums[c][1]);
    }
  }
#pragma GCC unroll 8
  for (int c = 0; c < Columns; ++c) {
    for (int v = 0; v < 2; ++v)
      hn::Store(sums[c][v], d, reinterpret_cast<T*>(strip + targets[c]) + v * n);
  }
}

/// The instruction writes an even number of rows, and starts at the first column of a panel. All
/// its panels take one strip before the next, since whole rows would not stay in the first cache.
template <class T>
[[gnu::noinline]] void multiply_rows(const Tile& tile, const StreamInstruction& in,
                                     const uint32_t* words) {
  const StreamPlace& matrix = tile.places[in.place];
  const int64_t step = matrix.step;
  const T* const first = reinterpret_cast<const T*>(matrix.data) +
                         in.element / stream_panel * step + in.split * stream_panel;
  char* const last = tile.rows + tile.padded * sizeof(T);
  for (char* strip = tile.rows; strip != last; strip += 2 * lanes<Full<T>> * sizeof(T)) {
    const T* panel = first;
    const uint32_t* targets = words + in.reads;
    uint32_t left = in.writes;
    for (; left >= stream_panel; left -= stream_panel, targets += stream_panel, panel += step)
      multiply_panel<T, stream_panel>(strip, in, words, targets, panel);
    if (left == 4) multiply_panel<T, 4>(strip, in, words, targets, panel);
    if (left == 2) multiply_panel<T, 2>(strip, in, words, targets, panel);
  }
}

template <class T>
HWY_INLINE T sum_of_row(const T* row, int count) {
  const Full<T> d;
  constexpr int n = lanes<Full<T>>;
  const int last = (count - 1) / n * n;
  auto odd = hn::IfThenElseZero(hn::FirstN(d, static_cast<std::size_t>(count - last)),
                                hn::Load(d, row + last));
  auto even = hn::Zero(d);
  int lane = 0;
  const auto pair_at = [&](int first) HWY_ATTR {
    return hn::Add(hn::Load(d, row + first), hn::Load(d, row + first + n));
  };
  for (; lane + 3 * n < last; lane += 4 * n) {
    even = hn::Add(even, pair_at(lane));
    odd = hn::Add(odd, pair_at(lane + 2 * n));
  }
  for (; lane < last; lane += n) even = hn::Add(even, hn::Load(d, row + lane));
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

template <class T>
void total_rows(const Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  double* const totals = reinterpret_cast<double*>(tile.places[in.place].own) + in.element;
  if (in.function == Function::add) {
    for (uint32_t k = 0; k < in.reads; ++k)
      totals[k] += sum_of_row(tile.row<T>(words[k]), tile.count);
    return;
  }
  const ReduceLoop reduce = reduce_loop(in.function, in.dtype);
  for (uint32_t k = 0; k < in.reads; ++k) {
    T part{};
    reduce(reinterpret_cast<char*>(&part), 1, tile.row<char>(words[k]), 0, 1, tile.count);
    totals[k] = in.function == Function::maximum
                    ? combine<Combine::maximum, double>(totals[k], part)
                    : combine<Combine::minimum, double>(totals[k], part);
  }
}

/// Adds to `Rows` rows of the sums, where `right` has a row of `step` elements for each lane.
template <class T, int Rows>
HWY_INLINE void add_outer_panel(const Tile& tile, const uint32_t* left, const T* right, T* sums,
                                int columns, int64_t step) {
  const Full<T> d;
  constexpr int n = lanes<Full<T>>;
  const T* factors[Rows];
  for (int r = 0; r < Rows; ++r) factors[r] = tile.row<T>(left[r]);
  for (int column = 0; column < columns; column += 2 * n) {
    hn::Vec<Full<T>> parts[Rows][2];
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) parts[r][0] = parts[r][1] = hn::Zero(d);
    const T* from = right + column;
    for (int lane = 0, end = tile.count; lane < end; ++lane, from += step) {
      const auto low = hn::Load(d, from);
      const auto high = hn::Load(d, from + n);
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        const auto factor = hn::Set(d, factors[r][lane]);
        parts[r][0] = hn::MulAdd(factor, low, parts[r][0]);
        parts[r][1] = hn::MulAdd(factor, high, parts[r][1]);
      }
    }
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      for (int v = 0; v < 2; ++v) {
        T* const to = sums + r * step + column + v * n;
        hn::StoreU(hn::Add(hn::LoadU(d, to), parts[r][v]), d, to);
      }
    }
  }
}

/// The right-hand rows are first transposed into `spare`, so that the lanes become the inner axis
/// of an ordinary product.
template <class T>
[[gnu::noinline]] void add_outer_product(const Tile& tile, const StreamInstruction& in,
                                         const uint32_t* words, T* spare) {
  const TaskPlace& place = tile.places[in.place];
  const auto columns = static_cast<int>(in.reads - in.split);
  store_rows(tile, spare, place.step, words + in.split, columns);
  T* sums = reinterpret_cast<T*>(place.own) + in.element * place.step;
  uint32_t left = in.split;
  // Two panels of four are faster than one of six and one of two.
  for (; left >= 6 && left != 8; left -= 6, words += 6, sums += 6 * place.step)
    add_outer_panel<T, 6>(tile, words, spare, sums, columns, place.step);
  for (; left >= 4; left -= 4, words += 4, sums += 4 * place.step)
    add_outer_panel<T, 4>(tile, words, spare, sums, columns, place.step);
  for (; left > 0; --left, ++words, sums += place.step)
    add_outer_panel<T, 1>(tile, words, spare, sums, columns, place.step);
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

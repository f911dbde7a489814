// This file interprets the code of a streamed region, tile by tile. Each instruction works on whole
// rows, so choosing it costs little beside its vector loop.

#include <algorithm>
#include <numeric>

#include "simd/stream_loop.hpp"
#include "simd/stream_prefetcher.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/stream.cpp"
#include <hwy/foreach_target.h>

#include "simd/stream_arithmetic-inl.hpp"
#include "simd/stream_reads-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

// Calls `body` with a type as large as the dtype. Floats are the types that the vector loops move.
template <class Body>
HWY_INLINE void with_type_of_size(DType dtype, const Body& body) {
  if (itemsize(dtype) == 4) return body(float{});
  if (itemsize(dtype) == 8) return body(double{});
  body(std::uint8_t{});
}

void fill_row(const Tile& tile, DType dtype, uint32_t target, const char* element) {
  with_type_of_size(dtype, [&]<class T>(T) HWY_ATTR {
    const T value = load<T>(element, 0);
    T* const row = tile.row<T>(target);
    if constexpr (std::is_floating_point_v<T>) {
      const Full<T> d;
      for (int lane = 0, end = tile.padded; lane < end; lane += lanes<Full<T>>)
        hn::Store(hn::Set(d, value), d, row + lane);
    } else {
      std::fill_n(row, tile.padded, value);
    }
  });
}

void map_rows(const Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  const auto operand = [&](uint32_t k) { return tile.row<char>(words[std::min(k, in.reads - 1)]); };
  map_loop(in.function, in.dtype)(tile.row<char>(words[in.reads]), operand(0), operand(1),
                                  operand(2), tile.padded);
}

template <class T>
HWY_INLINE void compute(Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  switch (in.op) {
    case StreamOp::sum:
      return sum_rows<T>(tile, in, words);
    case StreamOp::map:
      if (!map_cheap_rows<T>(tile, in.function, words)) map_rows(tile, in, words);
      return;
    case StreamOp::choose:
      return choose_rows<T>(tile, in, words);
    case StreamOp::product:
      return multiply_rows<T>(tile, in, words);
    case StreamOp::scatter:
      return scatter_rows<T>(tile, in, words);
    case StreamOp::total:
      return total_rows<T>(tile, in, words);
    default:
      return add_outer_product(tile, in, words, tile.row<T>(0));
  }
}

// Runs the instructions that take any dtype. Returns false if an index is bad.
bool move(Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  if (in.op == StreamOp::constant) {
    fill_row(tile, in.dtype, words[0], reinterpret_cast<const char*>(words + 1));
  } else if (in.op == StreamOp::position) {
    std::iota(tile.row<int64_t>(words[0]), tile.row<int64_t>(words[0]) + tile.padded, tile.first);
  } else if (in.op == StreamOp::convert) {
    copy_loop(in.dtype, in.source)(tile.row<char>(words[1]), 1, tile.row<char>(words[0]), 1,
                                   tile.padded);
  } else if (in.op == StreamOp::uniform) {
    const StreamPlace& place = tile.places[in.place];
    fill_row(tile, in.dtype, words[0], place.data + in.element * place.stride * itemsize(in.dtype));
  } else if (in.op == StreamOp::resolve) {
    const IndexRule& rule = tile.places[in.place].rule;
    return in.source == int32 ? resolve_lanes<int32_t>(tile, rule, words)
                              : resolve_lanes<int64_t>(tile, rule, words);
  } else if (in.op == StreamOp::read) {
    with_type_of_size(in.dtype, [&]<class T>(T) HWY_ATTR { read_rows<T>(tile, in, words); });
  } else if (in.op == StreamOp::store) {
    const StreamPlace& place = tile.places[in.place];
    with_type_of_size(in.dtype, [&]<class T>(T) HWY_ATTR {
      store_rows(tile, reinterpret_cast<T*>(place.data) + tile.first * place.step + in.element,
                 place.step, words, static_cast<int>(in.reads));
    });
  } else {
    map_rows(tile, in, words);
  }
  return true;
}

constexpr bool is_arithmetic(StreamOp op) {
  return op >= StreamOp::map && op != StreamOp::convert && op != StreamOp::store;
}

bool run_instructions(Tile& tile, StreamPrefetcher& prefetcher, const StreamCode& code,
                      std::size_t begin, std::size_t end) {
  const uint32_t* const all_words = code.words.data();
  const StreamInstruction* const last = code.instructions.data() + end;
  for (const StreamInstruction* in = code.instructions.data() + begin; in != last; ++in) {
    prefetcher.advance();
    const uint32_t* words = all_words + in->first;
    if (in->dtype == float32 && is_arithmetic(in->op)) {
      compute<float>(tile, *in, words);
    } else if (in->dtype == float64 && is_arithmetic(in->op)) {
      compute<double>(tile, *in, words);
    } else if (!move(tile, *in, words)) {
      return false;
    }
  }
  return true;
}

bool run_stream_task(const StreamTask& task) {
  const StreamCode& code = *task.code;
  Tile tile{task.rows, task.places, task.begin, code.lanes, code.lanes};
  StreamPrefetcher prefetcher(task);
  run_instructions(tile, prefetcher, code, 0, code.prologue);
  for (; tile.first < task.end; tile.first += code.lanes) {
    tile.count = static_cast<int>(std::min<int64_t>(code.lanes, task.end - tile.first));
    tile.padded = (tile.count + code.granule - 1) & -code.granule;
    prefetcher.start_tile();
    if (!run_instructions(tile, prefetcher, code, code.prologue, code.instructions.size()))
      return false;
  }
  return true;
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(run_stream_task);

bool run_stream(const StreamTask& task) { return HWY_DYNAMIC_DISPATCH(run_stream_task)(task); }

}  // namespace xp::detail::simd
#endif

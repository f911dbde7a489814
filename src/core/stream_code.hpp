#pragma once

// The instructions that a streamed region runs. A region walks along one long axis, such as the
// edges of a graph, a tile at a time. Each position of the tile is a lane, and a row is one number
// for each lane. So a value of shape (edges, 64, 3) is 192 rows, and every instruction is a loop
// over contiguous lanes: vectors on the host, and neighbouring threads on a device.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/function.hpp"
#include "core/indexing.hpp"

namespace xp::detail {

enum class StreamOp : std::uint8_t {
  constant,  ///< Fills a row with the element whose bits are in its two extra words.
  uniform,   ///< Fills a row with one element of a place.
  position,  ///< Fills a row of int64 with each lane's position along the axis.
  resolve,   ///< Checks indices by a place's rule, and gives int64 with -1 where there is none.
  read,      ///< Fills rows with consecutive elements, at each lane's position or at its index.
  map,       ///< Applies an element-wise function.
  convert,   ///< Casts a row.
  choose,    ///< Reads (x, y, a, b), and gives a where the comparison of x and y holds, or else b.
  sum,       ///< Adds up terms, which follow its target as StreamTerms.
  product,   ///< Multiplies the rows that it reads by a part of a matrix.
  store,     ///< Writes rows to consecutive elements at each lane's position.
  scatter,   ///< Combines rows, times the factor in its two extra words, into consecutive elements
             ///< at the indices, which it reads last.
  total,     ///< Combines all lanes of each row into one of consecutive elements.
  outer,     ///< Adds, over all lanes, each of the first `split` rows times each of the others.
};

/// The offset of a row that is not there.
inline constexpr std::uint32_t no_offset = 0xffff'ffff;

/// This is coefficient * a * b, where b may be absent. A float takes the first half of the bits.
struct StreamTerm {
  std::uint32_t a;
  std::uint32_t b;
  std::uint32_t coefficient[2];
};

/// From `first` on, the code's words are the offsets of the rows that it reads, then those of the
/// rows that it writes, and then anything else that it needs.
struct alignas(16) StreamInstruction {
  StreamOp op;
  /// It computes in this dtype. Only `convert` and `resolve` read another, which is `source`.
  DType dtype;
  DType source = dtype;
  Function function = Function::add;
  /// A product adds to what its rows hold.
  bool accumulates = false;
  /// A device leaves it to a library call on whole blocks of rows, between two launches.
  bool is_library_call = false;
  std::uint32_t first = 0;
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  std::uint32_t place = 0;
  /// This is the first element or column that it touches, or the number of a sum's terms.
  std::uint32_t element = 0;
  /// A product of the host starts at this row of its matrix. A library call may hold several
  /// products by one matrix, each of which reads this many rows.
  std::uint32_t split = 0;
};

/// On a device, one thread runs a strand of instructions. The strands of a stage do not depend on
/// each other, and are all one launch, or all library calls.
struct StreamStage {
  std::uint32_t first_strand;
  std::uint32_t strands;
  /// This is set if all its instructions are plain ones in this float dtype.
  std::optional<DType> plain_dtype;
};

/// A plain instruction only moves or adds up rows, and a kernel for those alone needs few
/// registers.
constexpr bool is_plain(StreamOp op) {
  using enum StreamOp;
  return op == constant || op == uniform || op == read || op == convert || op == sum ||
         op == store || op == scatter;
}

/// The host's offsets are in bytes, for rows of `pitch`. A device's are in bytes for each lane,
/// since it chooses the number of lanes when it runs. On the host, an outer product has the start
/// of the scratch memory to itself.
struct StreamCode {
  std::vector<StreamInstruction> instructions;
  std::vector<std::uint32_t> words;
  /// These are the first instruction of each strand, and then the end of the last.
  std::vector<std::uint32_t> strands = {};
  std::vector<StreamStage> stages = {};
  /// The instructions before this one give the same rows in every tile.
  std::uint32_t prologue = 0;
  std::int64_t bytes_per_lane = 0;
  int lanes = 1;
  /// A row has room for this many lanes.
  int pitch = 1;
  /// The host's scratch starts with this many bytes that take part in the arithmetic before
  /// anything has written them. What comes of them is unused, but old bytes could be slow subnormal
  /// numbers.
  std::int64_t bytes_to_clear = 0;
  /// A short tile computes a whole number of these lanes, so that no loop has a remainder.
  int granule = 1;
  /// This is about the number of arithmetic operations for one lane.
  std::int64_t cost = 0;
};

/// The host's loops work on this many bytes of a row at a time.
inline constexpr int stream_strip_bytes = 128;
/// A tile of the host has at most this many lanes.
inline constexpr int most_stream_lanes = 1024;
/// A read or a write moves at most this many elements of each lane.
inline constexpr int stream_block = 16;
/// The host packs a matrix as panels of this many columns, each of which lists its rows in turn.
inline constexpr int stream_panel = 6;
/// The host pads the rows of an outer product's sums to a multiple of this many elements.
inline constexpr int stream_outer_columns = 32;

/// A device's offsets from this one on are in a thread's own memory, and not in the scratch.
inline constexpr std::uint32_t stream_own_rows = 0x8000'0000;
/// That memory has this many bytes for each lane.
inline constexpr int stream_own_bytes = 192;

/// A matrix in memory, with a row for each position or index. Its steps count elements.
struct StreamPlace {
  char* data = nullptr;
  std::int64_t step = 0;
  std::int64_t stride = 0;
  /// This is for a place that stands for a check of indices, and has no data.
  IndexRule rule = {};
};

}  // namespace xp::detail

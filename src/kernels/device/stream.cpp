// This file runs a streamed region on a device, a chunk of its axis at a time. Each stage of the
// code is one launch, with a thread for each strand and each pack of lanes, or else library calls
// on blocks of rows, for wide products and sums over the lanes. The rows that strands share lie in
// scratch memory with neighbouring lanes side by side, so every access to them is coalesced.

#include "kernels/device/interpreter.hpp"

#include <algorithm>

#include "kernels/stream.hpp"

namespace xp::detail::kernels::device {
namespace {

// A chunk's rows take at most this much, unless that would leave too few lanes to fill a device.
constexpr int64_t chunk_bytes = int64_t{256} << 20;
constexpr int64_t fewest_chunk_lanes = 2048;
constexpr int64_t most_chunk_lanes = int64_t{1} << 28;
// A chunk starts at a multiple of this many lanes, and a row has room for one, to align them.
constexpr int64_t lane_granule = 32;
constexpr int64_t warp_threads = 32;

// The places travel in closures, since a copy from the host would wait for the device.
struct SetPlaces {
  static constexpr int capacity = 16;
  DevicePlace values[capacity];
  int count;
  DevicePlace* places;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    XP_UNROLLED
    for (int k = 0; k < capacity; ++k) {
      if (k < count) places[k] = values[k];
    }
  }
};

struct StageLaunch {
  const StreamInstruction* instructions;
  const uint32_t* words;
  const uint32_t* strands;
  const DevicePlace* places;
  char* scratch;
  int32_t* fault;
  Range chunk;
  uint32_t pitch;
  // A strand has whole warps, some of whose threads may have no lanes.
  int64_t strand_threads;
  Divider by_strand_threads;
};

// `Plain` is the dtype of a plain stage, or void for any other.
template <class Plain>
struct RunStrands : StageLaunch {
  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto strand =
        static_cast<int64_t>(by_strand_threads.divide(static_cast<uint64_t>(thread)));
    const int64_t pack = thread - strand * strand_threads;
    const int64_t position = chunk.begin + pack * pack_size;
    if (position >= chunk.end) return;
    alignas(16) char own_rows[stream_own_bytes * pack_size];
    Interpreter interpreter{
        places,   fault,
        scratch,  own_rows,
        pitch,    static_cast<uint32_t>(pack),
        position, static_cast<int>(Kokkos::min(chunk.end - position, int64_t{pack_size}))};
    for (uint32_t next = strands[strand], end = strands[strand + 1]; next < end; ++next) {
      interpreter.in = instructions[next];
      interpreter.words = words + interpreter.in.first;
      if constexpr (std::is_void_v<Plain>) {
        interpreter.run();
      } else {
        interpreter.run_plain<Plain>();
      }
    }
  }
};

void launch_stage(const Executor& exec, const StreamStage& stage, const StageLaunch& run) {
  const int64_t threads = stage.strands * run.strand_threads;
  if (!stage.plain_dtype)
    return launch_on_device(exec, "xp::stream", threads, RunStrands<void>{run});
  visit_float(*stage.plain_dtype, [&]<class T>(T) {
    launch_on_device(exec, "xp::stream", threads, RunStrands<T>{run});
  });
}

Array upload_places(const Executor& exec, const std::vector<StreamOperand>& operands) {
  const Array memory = exec.allocate_bytes(operands.size() * sizeof(DevicePlace));
  for (std::size_t first = 0; first < operands.size(); first += SetPlaces::capacity) {
    SetPlaces set{{}, 0, data_of<DevicePlace>(memory) + first};
    for (; set.count < SetPlaces::capacity && first + set.count < operands.size(); ++set.count) {
      const StreamOperand& operand = operands[first + set.count];
      const Array& array = operand.array;
      set.values[set.count] =
          operand.role == StreamRole::check
              ? DevicePlace{nullptr, operand.rule.extent,
                            static_cast<int64_t>(operand.rule.negative)}
              : DevicePlace{bytes_of(array), array.strides()[0], array.strides()[1]};
    }
    launch_on_device(exec, "xp::stream::places", 1, set);
  }
  return memory;
}

Array transposed_matrix(const Array& matrix) {
  return restride(matrix, {matrix.shape()[1], matrix.shape()[0]},
                  {matrix.strides()[1], matrix.strides()[0]});
}

// One chunk's rows. A library call finds those that it reads, and those that it writes, in blocks.
struct Chunk {
  Array rows_at(const StreamInstruction& in, int64_t word, const Shape& shape) const {
    return dense_at(scratch, bytes_of(scratch) + job.code.words[in.first + word] * pitch, in.dtype,
                    shape);
  }

  Array block(const StreamInstruction& in, uint32_t word, int64_t rows) const {
    return narrow(rows_at(in, word, {rows, pitch}), 1, 0, lanes);
  }

  // The products whose inputs are evenly spaced make one call. They take whole rows, since a result
  // must be dense, and nothing uses the lanes past the end.
  void multiply(const StreamInstruction& in, const Array& matrix) const {
    const int64_t inner = in.split;
    const int64_t columns = matrix.shape()[1];
    const int64_t products = in.reads / inner;
    const auto start_of = [&](int64_t k) { return job.code.words[in.first + k * inner] * pitch; };
    for (int64_t first = 0, count = 0; first < products; first += count) {
      const int64_t spacing = first + 1 < products ? start_of(first + 1) - start_of(first) : 0;
      count = 1;
      while (spacing >= 0 && first + count < products &&
             start_of(first + count) == start_of(first) + count * spacing)
        ++count;
      const Array inputs = restride(rows_at(in, first * inner, {}), {count, inner, pitch},
                                    {count > 1 ? spacing / itemsize(in.dtype) : 0, pitch, 1});
      const Array weights =
          restride(matrix, {count, columns, inner}, {0, matrix.strides()[1], matrix.strides()[0]});
      kernels::product(exec, {rows_at(in, in.reads + first * columns, {count, columns, pitch}),
                              weights, inputs});
    }
  }

  Array outer_sums(const StreamInstruction& in) const {
    Array sums = exec.allocate({in.split, in.reads - in.split}, in.dtype);
    kernels::product(exec, {sums, block(in, 0, in.split),
                            transposed_matrix(block(in, in.split, in.reads - in.split))});
    return sums;
  }

  Array totals(const StreamInstruction& in) const {
    Array part = block(in, 0, in.reads);
    while (part.shape()[1] > 1) {
      const int64_t each = kernels::reduction_block(exec, part, 1);
      const Array shorter = exec.allocate({in.reads, ceil_div(part.shape()[1], each)}, in.dtype);
      kernels::reduce(exec, {in.function, shorter, part, 1, each, false});
      part = shorter;
    }
    return part;
  }

  void call_library(const StreamInstruction& in) const {
    const Array& place = job.operands[in.place].array;
    if (in.op == StreamOp::product) return multiply(in, place);
    const bool is_outer = in.op == StreamOp::outer;
    const Array sums = is_outer ? narrow(place, 0, in.element, in.split)
                                : transposed_matrix(narrow(place, 1, in.element, in.reads));
    kernels::map(exec, in.function, sums, sums, is_outer ? outer_sums(in) : totals(in));
  }

  const Executor& exec;
  const StreamJob& job;
  const Array& scratch;
  int64_t lanes;
  int64_t pitch;
};

}  // namespace

void stream(const Executor& exec, const StreamJob& job, const Array& uploaded, const Array& fault) {
  const StreamCode& code = job.code;
  const int64_t most_lanes = std::clamp(chunk_bytes / std::max<int64_t>(code.bytes_per_lane, 1),
                                        fewest_chunk_lanes, most_chunk_lanes);
  const int64_t pitch =
      rounded_up(ceil_div(job.length, ceil_div(job.length, most_lanes)), lane_granule);
  const Array scratch = exec.allocate_bytes(code.bytes_per_lane * pitch);
  const Array places = upload_places(exec, job.operands);
  const auto* const instructions = data_of<const StreamInstruction>(uploaded);
  const auto* const words =
      reinterpret_cast<const uint32_t*>(instructions + code.instructions.size());
  const int64_t strand_threads = rounded_up(pitch / pack_size, warp_threads);
  StageLaunch run{instructions,
                  words,
                  nullptr,
                  data_of<const DevicePlace>(places),
                  bytes_of(scratch),
                  data_of<int32_t>(fault),
                  {},
                  static_cast<uint32_t>(pitch),
                  strand_threads,
                  Divider(static_cast<uint64_t>(strand_threads))};
  for (int64_t first = 0; first < job.length; first += pitch) {
    run.chunk = {first, std::min(first + pitch, job.length)};
    const Chunk chunk{exec, job, scratch, run.chunk.size(), pitch};
    for (const StreamStage& stage : code.stages) {
      const uint32_t* const strands = &code.strands[stage.first_strand];
      if (code.instructions[strands[0]].is_library_call) {
        for (uint32_t k = 0; k < stage.strands; ++k)
          chunk.call_library(code.instructions[strands[k]]);
      } else {
        run.strands = words + code.words.size() + stage.first_strand;
        launch_stage(exec, stage, run);
      }
    }
  }
}

}  // namespace xp::detail::kernels::device

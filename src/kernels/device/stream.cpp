// This file runs a streamed region on a device, a chunk of its axis at a time. A thread interprets
// the code for one lane, and the rows lie in scratch memory with neighbouring lanes side by side,
// so every access to them is coalesced and every thread takes the same branch. Wide products and
// sums over the lanes are library calls on blocks of rows, which cut the code into a few launches.

#include "kernels/device/atomics.hpp"

#include <algorithm>

#include "core/element_functions.hpp"
#include "kernels/stream.hpp"

namespace xp::detail::kernels::device {
namespace {

// A chunk's rows take at most this much, unless that would leave too few lanes to fill a device.
constexpr int64_t chunk_bytes = int64_t{256} << 20;
constexpr int64_t fewest_chunk_lanes = 2048;
constexpr int64_t most_chunk_lanes = int64_t{1} << 20;

// The places travel in closures, since a copy from the host would wait for the device.
struct SetPlaces {
  static constexpr int capacity = 8;
  StreamPlace values[capacity];
  int count;
  StreamPlace* places;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    for (int k = 0; k < capacity; ++k) {
      if (k < count) places[k] = values[k];
    }
  }
};

// These are one lane's elements of the rows that an instruction names.
struct Lane {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T& at(uint32_t offset) const {
    return reinterpret_cast<T*>(rows + offset * lanes)[lane];
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T& row(uint32_t k) const {
    return at<T>(words[k]);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T converted(uint32_t k, DType dtype) const {
    return load_real<T>(rows + words[k] * lanes, dtype, lane);
  }

  char* rows;
  int64_t lanes;
  int64_t lane;
  const uint32_t* words;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_words(const uint32_t* words) {
  if constexpr (sizeof(T) == 8) {
    return Kokkos::bit_cast<T>(words[0] | static_cast<uint64_t>(words[1]) << 32);
  } else if constexpr (sizeof(T) == 4) {
    return Kokkos::bit_cast<T>(words[0]);
  } else {
    return static_cast<T>(words[0]);
  }
}

template <Function F, class T>
KOKKOS_FORCEINLINE_FUNCTION void try_function(const StreamInstruction& in, const Lane& lane, T a,
                                              T b, T c) {
  if constexpr (element::is_defined<F, T> && F != Function::where &&
                (std::is_floating_point_v<T> || kernel_of<F> != KernelKind::division)) {
    if (in.function == F)
      lane.row<decltype(element::apply<F>(a, b, c))>(in.reads) = element::apply<F>(a, b, c);
  }
}

template <class T>
KOKKOS_FUNCTION void map_lane(const StreamInstruction& in, const Lane& lane) {
  const auto operand = [&](uint32_t k) {
    return read_element(&lane.row<T>(k < in.reads ? k : 0), 0);
  };
  if (in.function == Function::where) {
    lane.row<T>(3) = lane.row<std::uint8_t>(0) != 0 ? operand(1) : operand(2);
    return;
  }
  const T a = operand(0);
  const T b = operand(1);
  const T c = operand(2);
#define XP_TRY(name, ...) try_function<Function::name>(in, lane, a, b, c);
  XP_ALL_FUNCTIONS(XP_TRY)
#undef XP_TRY
}

struct Interpret {
  const StreamInstruction* instructions;
  const uint32_t* words;
  const StreamPlace* places;
  char* rows;
  int32_t* fault;
  int64_t lanes;
  int64_t first;
  uint32_t begin;
  uint32_t end;

  // T may be any type of the elements' size.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void move(const StreamInstruction& in, const Lane& lane) const {
    if (in.op == StreamOp::constant) {
      lane.row<T>(0) = from_words<T>(lane.words + 1);
      return;
    }
    const StreamPlace& place = places[in.place];
    int64_t row = in.op == StreamOp::uniform ? 0 : first + lane.lane;
    if (in.op == StreamOp::read && in.reads > 0) row = lane.row<int64_t>(0);
    T* const data = reinterpret_cast<T*>(place.data);
    const int64_t start = row * place.step + in.element * place.stride;
    for (uint32_t k = 0; k < in.reads && in.op == StreamOp::store; ++k)
      data[start + k] = lane.row<T>(k);
    for (uint32_t k = 0; k < in.writes; ++k)
      lane.row<T>(in.reads + k) = row < 0 ? T{} : data[start + k * place.stride];
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void sum(const StreamInstruction& in, const Lane& lane) const {
    const auto* terms = reinterpret_cast<const StreamTerm*>(lane.words + 1);
    T total = identity<Combine::sum, T>;
    for (uint32_t k = 0; k < in.element; ++k) {
      const T scaled = from_words<T>(terms[k].coefficient) * lane.at<T>(terms[k].a);
      total += terms[k].b == no_offset ? scaled : scaled * lane.at<T>(terms[k].b);
    }
    lane.row<T>(0) = total;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const StreamInstruction& in, const Lane& lane) const {
    const StreamPlace& matrix = places[in.place];
    for (uint32_t column = 0; column < in.writes; ++column) {
      const T* weights = reinterpret_cast<const T*>(matrix.data) + column * matrix.stride;
      T total = 0;
      for (uint32_t k = 0; k < in.reads; ++k) total += weights[k * matrix.step] * lane.row<T>(k);
      lane.row<T>(in.reads + column) = total;
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void scatter(const StreamInstruction& in, const Lane& lane) const {
    const int64_t row = lane.row<int64_t>(in.reads - 1);
    if (row < 0) return;
    const StreamPlace& place = places[in.place];
    T* const to = reinterpret_cast<T*>(place.data) + row * place.step + in.element;
    for (uint32_t k = 0; k + 1 < in.reads; ++k) {
      const T value = from_words<T>(lane.words + in.reads) * lane.row<T>(k);
      if (in.function == Function::add) combine_atomically<Combine::sum>(to + k, value);
      if (in.function == Function::maximum) combine_atomically<Combine::maximum>(to + k, value);
      if (in.function == Function::minimum) combine_atomically<Combine::minimum>(to + k, value);
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void compute(const StreamInstruction& in, const Lane& lane) const {
    if (in.op == StreamOp::convert) lane.row<T>(1) = lane.converted<T>(0, in.source);
    if (in.op == StreamOp::map) map_lane<T>(in, lane);
    if constexpr (std::is_floating_point_v<T>) {
      if (in.op == StreamOp::sum) sum<T>(in, lane);
      if (in.op == StreamOp::product) multiply<T>(in, lane);
      if (in.op == StreamOp::scatter) scatter<T>(in, lane);
      if (in.op != StreamOp::choose) return;
      const T x = lane.row<T>(0);
      const T y = lane.row<T>(1);
      const bool holds =
          (in.function != Function::equal && x < y) || (in.function != Function::less && x == y);
      lane.row<T>(4) = lane.row<T>(holds ? 2 : 3);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void resolve(const StreamInstruction& in, const Lane& lane) const {
    auto index = lane.converted<int64_t>(0, in.source);
    const Target target = places[in.place].rule.resolve(index);
    if (target == Target::out_of_range) Kokkos::atomic_store(fault, 1);
    lane.row<int64_t>(1) = target == Target::found ? index : -1;
  }

  KOKKOS_FUNCTION void operator()(int64_t position) const {
    for (uint32_t next = begin; next < end; ++next) {
      const StreamInstruction& in = instructions[next];
      const Lane lane{rows, lanes, position, words + in.first};
      const bool moves = in.op == StreamOp::constant || in.op == StreamOp::uniform ||
                         in.op == StreamOp::read || in.op == StreamOp::store;
      if (in.op == StreamOp::position) {
        lane.row<int64_t>(0) = first + position;
      } else if (in.op == StreamOp::resolve) {
        resolve(in, lane);
      } else if (in.dtype == DType::float32) {
        moves ? move<float>(in, lane) : compute<float>(in, lane);
      } else if (in.dtype == DType::float64) {
        moves ? move<double>(in, lane) : compute<double>(in, lane);
      } else if (in.dtype == DType::int32) {
        moves ? move<int32_t>(in, lane) : compute<int32_t>(in, lane);
      } else if (in.dtype == DType::int64) {
        moves ? move<int64_t>(in, lane) : compute<int64_t>(in, lane);
      } else {
        moves ? move<std::uint8_t>(in, lane) : compute<bool>(in, lane);
      }
    }
  }
};

Array upload_places(const Executor& exec, const std::vector<StreamOperand>& operands) {
  const Array memory = exec.allocate({operands.size() * sizeof(StreamPlace)}, uint8);
  for (std::size_t first = 0; first < operands.size(); first += SetPlaces::capacity) {
    SetPlaces set{{}, 0, data_of<StreamPlace>(memory) + first};
    for (; set.count < SetPlaces::capacity && first + set.count < operands.size(); ++set.count) {
      const StreamOperand& operand = operands[first + set.count];
      const Array& array = operand.array;
      set.values[set.count] =
          operand.role == StreamRole::check
              ? StreamPlace{.rule = operand.rule}
              : StreamPlace{bytes_of(array), array.strides()[0], array.strides()[1]};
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
  Array block(const StreamInstruction& in, uint32_t word, int64_t rows) const {
    return dense_at(scratch, bytes_of(scratch) + job.code.words[in.first + word] * lanes, in.dtype,
                    {rows, lanes});
  }

  void call_library(const StreamInstruction& in) const {
    const Array& place = job.operands[in.place].array;
    const Array read = block(in, 0, in.reads);
    if (in.op == StreamOp::product)
      return kernels::product(exec,
                              {block(in, in.reads, in.writes), transposed_matrix(place), read});
    Array part = read;
    if (in.op == StreamOp::outer) {
      part = exec.allocate({in.split, in.reads - in.split}, in.dtype);
      kernels::product(exec, {part, narrow(read, 0, 0, in.split),
                              transposed_matrix(narrow(read, 0, in.split, in.reads - in.split))});
    }
    while (in.op == StreamOp::total && part.shape()[1] > 1) {
      const int64_t each = kernels::reduction_block(exec, part, 1);
      const Array shorter = exec.allocate({in.reads, ceil_div(part.shape()[1], each)}, in.dtype);
      kernels::reduce(exec, {in.function, shorter, part, 1, each, false});
      part = shorter;
    }
    const Array sums = in.op == StreamOp::outer
                           ? narrow(place, 0, in.element, in.split)
                           : transposed_matrix(narrow(place, 1, in.element, in.reads));
    kernels::map(exec, in.function, sums, sums, part);
  }

  const Executor& exec;
  const StreamJob& job;
  const Array& scratch;
  int64_t lanes;
};

}  // namespace

void stream(const Executor& exec, const StreamJob& job, const Array& code, const Array& fault) {
  const std::vector<StreamInstruction>& instructions = job.code.instructions;
  const int64_t most_lanes =
      std::clamp(chunk_bytes / job.code.bytes_per_lane, fewest_chunk_lanes, most_chunk_lanes);
  const int64_t chunks = ceil_div(job.length, most_lanes);
  const Array scratch =
      exec.allocate({job.code.bytes_per_lane * ceil_div(job.length, chunks)}, uint8);
  const Array places = upload_places(exec, job.operands);
  const auto* const first_instruction = data_of<const StreamInstruction>(code);
  for (int64_t number = 0; number < chunks; ++number) {
    // The rows are as long as the chunk, so that a block of them is a dense matrix.
    const Range range = share_of(job.length, chunks, number);
    Interpret interpret{first_instruction,
                        reinterpret_cast<const uint32_t*>(first_instruction + instructions.size()),
                        data_of<const StreamPlace>(places),
                        bytes_of(scratch),
                        data_of<int32_t>(fault),
                        range.size(),
                        range.begin,
                        0,
                        0};
    for (; interpret.end <= instructions.size(); ++interpret.end) {
      const bool is_last = interpret.end == instructions.size();
      if (!is_last && !instructions[interpret.end].is_library_call) continue;
      if (interpret.begin < interpret.end)
        launch_on_device(exec, "xp::stream", range.size(), interpret);
      if (!is_last)
        Chunk{exec, job, scratch, range.size()}.call_library(instructions[interpret.end]);
      interpret.begin = interpret.end + 1;
    }
  }
}

}  // namespace xp::detail::kernels::device

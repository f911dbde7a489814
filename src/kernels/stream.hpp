#pragma once

// Runs the code of a streamed region (core/stream_code.hpp) along its axis.

#include <optional>
#include <vector>

#include "core/geometry.hpp"
#include "core/stream_code.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

enum class StreamRole : std::uint8_t { read, check, matrix, store, scatter, total, outer };

/// What one of the code's places is in this run.
struct StreamOperand {
  StreamRole role;
  /// This has rank 2. What is written is dense, and what is combined into holds its initial values.
  /// The host takes a matrix as pack_for_stream gives it.
  Array array = {};
  Combine combine = Combine::sum;
  IndexRule rule = {};
  /// If a scatter's indices are known before the run, they are here, with a row for each position.
  std::optional<Array> indices = std::nullopt;
};

struct StreamJob {
  const StreamCode& code;
  int64_t length;
  std::vector<StreamOperand> operands;
};

constexpr Function function_of(Combine kind) {
  if (kind == Combine::sum) return Function::add;
  return kind == Combine::maximum ? Function::maximum : Function::minimum;
}

inline int64_t rounded_up(int64_t count, int64_t multiple) {
  return ceil_div(count, multiple) * multiple;
}

/// Shows a part of some scratch bytes as a dense array of another dtype.
inline Array dense_at(const Array& scratch, char* first, DType dtype, const Shape& shape) {
  Descriptor descriptor = ArrayAccess::descriptor(scratch);
  descriptor.data = first;
  descriptor.dtype = dtype;
  return restride(ArrayAccess::make(descriptor), shape, dense_strides(shape));
}

namespace host {
/// Returns false if an index is bad. The results are then of no use.
bool stream(const Executor& exec, const StreamJob& job);
Array pack_for_stream(const Executor& exec, const Array& matrix);
}  // namespace host

namespace device {
/// `uploaded` is the job's instructions, words and strands, as bytes that the device can read. A
/// bad index sets the int32 `fault`, and is skipped. This does not fence.
void stream(const Executor& exec, const StreamJob& job, const Array& uploaded, const Array& fault);
}  // namespace device

}  // namespace xp::detail::kernels

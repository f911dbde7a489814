#include "program/streaming/region.hpp"

#include <algorithm>
#include <span>

#include "core/runtime.hpp"
#include "kernels/shared/matrices.hpp"
#include "primitives/composition.hpp"
#include "primitives/reductions.hpp"
#include "primitives/segments.hpp"
#include "program/streaming/strands.hpp"

namespace xp::detail::program {
namespace {

using kernels::StreamRole;

// A scatter starts from its first operand, and any other sink from nothing.
bool starts_from_operand(const Graph& graph, const Place& place) {
  return place.role == StreamRole::scatter &&
         graph[place.value].as<primitives::BySegment>() == nullptr;
}

// This copies the elements only if no two strides can show them so.
Array as_matrix(const Array& array, const Place& place) {
  return reshape(place.axis == 0 ? array : moveaxis(array, place.axis, 0),
                 {array.size() / place.width, place.width});
}

Array new_result(Frame& frame, const Place& place) {
  const Call& call = frame.call();
  const Operation& operation = frame.graph()[place.value];
  const Shape shape = frame.resolved(operation.type.shape);
  if (place.role == StreamRole::store) {
    if (place.axis == 0) return call.allocate(shape, operation.type.dtype);
    const Shape others =
        joined(slice_axes(shape, 0, place.axis), slice_axes(shape, place.axis + 1, shape.size()));
    return moveaxis(call.allocate(joined({shape[place.axis]}, others), operation.type.dtype), 0,
                    place.axis);
  }
  if (starts_from_operand(frame.graph(), place))
    return dense_copy(frame[operation.operands[0]], operation.type.dtype);
  if (const auto* reduce = operation.as<primitives::Reduce>();
      reduce != nullptr && reduce->chooses) {
    primitives::require_choices(
        call.name(), frame.resolved(frame.graph()[operation.operands[0]].type.shape), reduce->axes);
  }
  Array result = call.allocate(shape, operation.type.dtype);
  kernels::fill(call, result,
                place.combine == Combine::sum
                    ? ElementBytes{}
                    : kernels::identity_element(place.combine, result.dtype()));
  return result;
}

}  // namespace

std::vector<ValueId> StreamedRegion::operands(const Graph& graph) const {
  std::vector<ValueId> values;
  for (const Place& place : rows_.places) {
    if (place.role == StreamRole::read || place.role == StreamRole::matrix)
      values.push_back(place.value);
    if (starts_from_operand(graph, place)) values.push_back(graph[place.value].operands[0]);
  }
  return values;
}

const StreamCode& StreamedRegion::code(Machine machine) const {
  const auto which = static_cast<int>(machine);
  std::call_once(has_code_[which], [&] {
    TaskGraph tasks = tasks_of(rows_, machine);
    code_[which] = machine == Machine::host ? host_code_of(tasks)
                                            : device_code_of(in_strands(std::move(tasks)));
  });
  return code_[which];
}

Array StreamedRegion::matrix_at(Frame& frame, std::size_t number) const {
  const Place& place = rows_.places[number];
  const Array& all = frame[place.value];
  const Array matrix = reshape(all, {-1, all.extent(-2), all.extent(-1)})(place.batch);
  const Array oriented = place.is_transposed ? matrix_transpose(matrix) : matrix;
  if (!frame.call().uses_device_kernels())
    return kernels::host::pack_for_stream(frame.call(), oriented);
  return kernels::blas_layout(oriented) ? oriented : dense_copy(oriented, oriented.dtype());
}

kernels::StreamOperand StreamedRegion::operand_at(Frame& frame, std::size_t number,
                                                  int64_t length) const {
  const Place& place = rows_.places[number];
  kernels::StreamOperand operand{.role = place.role, .combine = place.combine};
  if (place.role == StreamRole::check) {
    const IndexUse use = *index_use(frame.graph(), frame.graph()[place.value]);
    operand.rule = {std::max<int64_t>(frame.resolved(use.extent).code(), 0), use.negative};
  } else if (place.role == StreamRole::matrix) {
    const bool is_packed = !frame.call().uses_device_kernels() && packed_[number];
    if (length > 0) operand.array = is_packed ? *packed_[number] : matrix_at(frame, number);
  } else {
    if (place.role != StreamRole::read) frame.set(place.value, new_result(frame, place));
    operand.array = as_matrix(frame[place.value], place);
  }
  return operand;
}

const Array& StreamedRegion::code_on_device(const Call& call) const {
  std::call_once(is_uploaded_, [&] {
    const StreamCode& device = code(Machine::device);
    const std::span<const std::byte> parts[] = {std::as_bytes(std::span(device.instructions)),
                                                std::as_bytes(std::span(device.words)),
                                                std::as_bytes(std::span(device.strands))};
    const Array bytes = call.reaching(Space::host)
                            .allocate_bytes(parts[0].size() + parts[1].size() + parts[2].size());
    std::byte* next = data_of<std::byte>(bytes);
    for (const auto part : parts) next = std::ranges::copy(part, next).out;
    uploaded_ = call.allocate(bytes.shape(), bytes.dtype());
    copy_across(call, uploaded_, bytes);
    // The next user may be on another instance.
    runtime::fence(call.instance());
  });
  note_use(call, uploaded_);
  return uploaded_;
}

bool StreamedRegion::run(Frame& frame) const {
  const Call& call = frame.call();
  const Machine machine = call.uses_device_kernels() ? Machine::device : Machine::host;
  if (machine == Machine::host) {
    std::call_once(is_packed_, [&] {
      packed_.resize(rows_.places.size());
      for (std::size_t k = 0; k < packed_.size(); ++k) {
        const Place& place = rows_.places[k];
        if (place.role == StreamRole::matrix && frame.graph()[place.value].constant)
          packed_[k] = matrix_at(frame, k);
      }
    });
  }
  kernels::StreamJob job{code(machine), frame.resolved(outline_.length).code(), {}};
  if (job.length < 0)
    fail<ValueError>(call.name(), "the size ", outline_.length, " is ", job.length,
                     ", which is negative");
  job.operands.reserve(rows_.places.size());
  for (std::size_t k = 0; k < rows_.places.size(); ++k) {
    job.operands.push_back(operand_at(frame, k, job.length));
    if (const int indices = rows_.places[k].indices; indices >= 0)
      job.operands[k].indices = job.operands[indices].array;
  }
  if (job.length == 0) return true;
  if constexpr (has_device_kernels) {
    if (machine == Machine::device) {
      const bool checks = std::ranges::count(rows_.places, StreamRole::check, &Place::role) > 0;
      kernels::device::stream(call, job, code_on_device(call),
                              checks ? frame.fault_flag() : Array());
      return true;
    }
  }
  return kernels::host::stream(call, job);
}

}  // namespace xp::detail::program

#pragma once

// Launches a functor on the executor's instance. Functors are named types, as nvcc prefers.

#include "core/kokkos_spaces.hpp"

#include "core/element.hpp"
#include "kernels/tasks.hpp"

namespace xp::detail::kernels {

using DevicePolicy = Kokkos::RangePolicy<DeviceExec, Kokkos::IndexType<int64_t>>;

inline DeviceExec device_instance(const Executor& exec) {
  return instance_as<DeviceExec>(exec.instance());
}

inline DevicePolicy device_range(const Executor& exec, int64_t count) {
  return {device_instance(exec), 0, count};
}

template <class Functor>
void launch_on_device(const Executor& exec, const char* label, int64_t count,
                      const Functor& functor) {
  // Before Kokkos 5.2, a CUDA closure of 512 bytes makes the host wait.
  static_assert(sizeof(Functor) + sizeof(DevicePolicy) < 512);
  Kokkos::parallel_for(label, device_range(exec, count), functor);
}

/// For work that has one form on every back end.
template <class Functor>
void launch(const Executor& exec, const char* label, int64_t count, const Functor& functor,
            int64_t grain = default_grain) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return launch_on_device(exec, label, count, functor);
  }
  run_ranges(exec, label, count, task_count(exec, count, grain), [&](Range range) {
    const Functor local = functor;  // a copy that the stores cannot alias
    for (int64_t i = range.begin; i < range.end; ++i) local(i);
  });
}

/// On the host, for `count` items that share `work` unevenly.
template <class Functor>
void run_uneven(const Executor& exec, const char* label, int64_t count, int64_t work,
                const Functor& functor) {
  const int64_t threads = task_count(exec, std::max(work, count));
  const int64_t tasks = threads == 1 ? 1 : std::clamp<int64_t>(count, 1, 16 * threads);
  const auto run_share = [&](int64_t task) {
    const Functor local = functor;
    const Range range = share_of(count, tasks, task);
    for (int64_t i = range.begin; i < range.end; ++i) local(i);
  };
  run_tasks(exec, label, tasks, run_share, Schedule::on_demand);
}

template <class Functor>
void launch_uneven(const Executor& exec, const char* label, int64_t count, int64_t work,
                   const Functor& functor) {
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return launch_on_device(exec, label, count, functor);
  }
  run_uneven(exec, label, count, work, functor);
}

/// Reads a real element of any dtype. Every thread takes the same branch, which costs a kernel
/// that waits for memory nothing, and saves one instantiation for each dtype.
template <class To>
KOKKOS_INLINE_FUNCTION To load_real(const void* data, DType dtype, int64_t offset) {
  switch (dtype) {
    case DType::float64:
      return cast<To>(static_cast<const double*>(data)[offset]);
    case DType::float32:
      return cast<To>(static_cast<const float*>(data)[offset]);
    case DType::int64:
      return cast<To>(static_cast<const int64_t*>(data)[offset]);
    case DType::int32:
      return cast<To>(static_cast<const int32_t*>(data)[offset]);
    case DType::int16:
      return cast<To>(static_cast<const std::int16_t*>(data)[offset]);
    case DType::int8:
      return cast<To>(static_cast<const std::int8_t*>(data)[offset]);
    case DType::uint64:
      return cast<To>(static_cast<const uint64_t*>(data)[offset]);
    case DType::uint32:
      return cast<To>(static_cast<const uint32_t*>(data)[offset]);
    case DType::uint16:
      return cast<To>(static_cast<const std::uint16_t*>(data)[offset]);
    case DType::uint8:
      return cast<To>(static_cast<const std::uint8_t*>(data)[offset]);
    default:
      return cast<To>(read_element(static_cast<const bool*>(data), offset));
  }
}

/// The same for any dtype.
template <class To>
KOKKOS_INLINE_FUNCTION To load_element(const void* data, DType dtype, int64_t offset) {
  if (dtype == DType::complex64) return cast<To>(static_cast<const Complex<float>*>(data)[offset]);
  if (dtype == DType::complex128)
    return cast<To>(static_cast<const Complex<double>*>(data)[offset]);
  return load_real<To>(data, dtype, offset);
}

/// Indices of any integer dtype.
struct IndexReader {
  const void* data;
  DType dtype;

  KOKKOS_INLINE_FUNCTION int64_t operator[](int64_t offset) const {
    if (dtype == DType::int32) return static_cast<const int32_t*>(data)[offset];
    if (dtype == DType::int64) return static_cast<const int64_t*>(data)[offset];
    if (dtype == DType::uint64) return widen_index(static_cast<const uint64_t*>(data)[offset]);
    return load_real<int64_t>(data, dtype, offset);
  }
};

/// The same for a rank-1 array, by position.
struct IndexVector {
  explicit IndexVector(const Array& vector)
      : reader{vector.data(), vector.dtype()}, stride(vector.strides()[0]) {}
  /// Null gives a null reader.
  explicit IndexVector(const Array* vector) : IndexVector(vector != nullptr ? *vector : Array()) {}

  KOKKOS_INLINE_FUNCTION int64_t operator[](int64_t position) const {
    return reader[position * stride];
  }

  IndexReader reader;
  int64_t stride;
};

}  // namespace xp::detail::kernels

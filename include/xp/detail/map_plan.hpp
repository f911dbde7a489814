#pragma once

#include <cstdint>
#include <span>

#include "xp/detail/ops.hpp"

namespace xp::detail {

inline constexpr int max_map_inputs = 12;

/// A loop over the result, which is operand 0, and the broadcast inputs. It has one axis at least,
/// the innermost first.
struct MapPlan {
  Instance instance;
  bool for_gpu;
  /// How many host threads the work is worth.
  std::int64_t threads;
  std::int64_t size;
  int rank;
  std::int64_t extents[max_rank];
  std::int64_t strides[max_rank][max_map_inputs + 1];
  void* data[max_map_inputs + 1];
};

Array run_map(std::span<const Array> inputs, DType dtype, Destination destination,
              void (*launch)(const void* functor, const MapPlan& plan), const void* functor);

}  // namespace xp::detail

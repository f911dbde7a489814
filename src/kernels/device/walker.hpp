#pragma once

// This header lets a kernel with a flat range of threads walk a strided loop of any rank.

#include "kernels/shared/launch.hpp"

#include "core/loop.hpp"

namespace xp::detail::kernels::device {

/// Turns a thread's number into an offset for each operand, with neighbouring threads on
/// neighbouring elements of the loop. A GPU has no integer divider, so it multiplies by
/// reciprocals.
///
/// A Walker is most of a closure, so a kernel that needs fewer axes lowers `MostAxes`. The loop
/// must not have more than that.
template <int Operands, int MostAxes = max_loop_rank>
class Walker {
 public:
  struct Place {
    int64_t offset[Operands];
    /// This is the coordinate on the marked axis, for a kernel that needs more than offsets.
    int64_t coordinate;
  };

  explicit Walker(const Loop& loop, int marked_axis = -1)
      : rank_(static_cast<std::int8_t>(loop.rank)),
        marked_(static_cast<std::int8_t>(loop.rank - 1 - marked_axis)) {
    for (int level = 0; level < loop.rank; ++level) {
      const Axis& axis = loop.axes[loop.rank - 1 - level];
      const bool is_outermost = level + 1 == loop.rank;
      for (int operand = 0; operand < Operands; ++operand) {
        weight_[level][operand] += axis.stride[operand];
        if (!is_outermost) weight_[level + 1][operand] = -axis.stride[operand] * axis.extent;
      }
      if (!is_outermost) set_divisor(level, static_cast<uint64_t>(axis.extent));
      if (level == marked_) marked_extent_ = axis.extent;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Place operator()(int64_t position) const {
    Place place{};
    descend<0>(static_cast<uint64_t>(position), place);
    return place;
  }

 private:
  // A divisor's parts are stored apart, because an array of Dividers would be half padding, and
  // closures must stay small.
  void set_divisor(int level, uint64_t divisor) {
    const Divider divider(divisor);
    reciprocal_[level] = divider.reciprocal;
    shift_[level] = divider.shift;
  }

  // The levels are unrolled by recursion, because a run-time subscript would move the arrays to
  // local memory.
  template <int Level>
  KOKKOS_FORCEINLINE_FUNCTION void descend(uint64_t position, Place& place) const {
    for (int operand = 0; operand < Operands; ++operand) {
      // The arithmetic is unsigned, because the terms may wrap, though their sum is an offset.
      place.offset[operand] =
          static_cast<int64_t>(static_cast<uint64_t>(place.offset[operand]) +
                               position * static_cast<uint64_t>(weight_[Level][operand]));
    }
    if (Level == marked_) place.coordinate = static_cast<int64_t>(position);
    if constexpr (Level + 1 < MostAxes) {
      if (Level + 1 >= rank_) return;
      const uint64_t outer =
          (multiply_high(position, reciprocal_[Level]) + position) >> shift_[Level];
      if (Level == marked_) place.coordinate -= static_cast<int64_t>(outer) * marked_extent_;
      descend<Level + 1>(outer, place);
    }
  }

  // The innermost axis comes first. A weight is an axis's stride less what the axis inside it
  // covers, so an offset follows from the quotients alone, without remainders.
  int64_t weight_[MostAxes][Operands] = {};
  int64_t marked_extent_ = 0;
  uint64_t reciprocal_[MostAxes - 1] = {};
  std::uint8_t shift_[MostAxes - 1] = {};
  std::int8_t rank_;
  std::int8_t marked_;
};

}  // namespace xp::detail::kernels::device

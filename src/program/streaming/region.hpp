#pragma once

#include <mutex>
#include <vector>

#include "program/frame.hpp"
#include "program/streaming/tables.hpp"
#include "program/streaming/tasks.hpp"

namespace xp::detail::program {

/// Operations that run together along one axis, a tile at a time. The code for the host and that
/// for a device are each made when they are first needed.
class StreamedRegion {
 public:
  StreamedRegion(RegionOutline outline, RowGraph rows)
      : outline_(std::move(outline)), rows_(std::move(rows)) {}

  const RegionOutline& outline() const { return outline_; }
  /// Returns the values that it reads from memory.
  std::vector<ValueId> operands(const Graph& graph) const;
  const StreamCode& code(Machine machine) const;

  /// Gives the frame the region's results. Returns false if the host has met a bad index; a device
  /// notes one in the frame.
  bool run(Frame& frame) const;

 private:
  Array matrix_at(Frame& frame, std::size_t number) const;
  kernels::StreamOperand operand_at(Frame& frame, std::size_t number, int64_t length) const;
  const Array& code_on_device(const Call& call) const;

  RegionOutline outline_;
  RowGraph rows_;
  mutable std::once_flag has_code_[2];
  mutable StreamCode code_[2];
  mutable std::once_flag is_uploaded_;
  mutable Array uploaded_;
  /// Each place that is a constant matrix is packed once for the host.
  mutable std::once_flag is_packed_;
  mutable std::vector<std::optional<Array>> packed_;
};

}  // namespace xp::detail::program

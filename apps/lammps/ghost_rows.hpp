#pragma once

#include <cstdint>
#include <xp/array.hpp>

namespace xp_lammps {

/// Moves rows of an (atoms, width) array into and out of LAMMPS's buffers, which are vectors of
/// doubles that may be longer than needed. Each operand may be on the host or on the device. The
/// functions that pack return how many numbers they have written.
class GhostRows {
 public:
  GhostRows() = default;
  explicit GhostRows(xp::Array rows) : rows_(std::move(rows)) {}

  std::int64_t width() const { return rows_.extent(1); }

  int pack_owners(const xp::Array& atoms, const xp::Array& buffer) const;
  void unpack_ghosts(int first, int count, const xp::Array& buffer) const;
  int pack_ghosts(int first, int count, const xp::Array& buffer) const;
  void add_to_owners(const xp::Array& atoms, const xp::Array& buffer) const;

 private:
  int pack(const xp::Array& rows, const xp::Array& buffer) const;
  xp::Array rows_in(const xp::Array& buffer, std::int64_t count) const;

  xp::Array rows_;
};

}  // namespace xp_lammps

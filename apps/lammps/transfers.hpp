#pragma once

// A style meets arrays on both sides: LAMMPS's buffers and computes may be on the host while its
// atoms are on a device. Neither function copies what is already in place.

#include <xp/xp.hpp>

namespace xp_lammps {

inline xp::Array doubles_on_host(const xp::Array& array) {
  return xp::asarray(Kokkos::DefaultHostExecutionSpace(), array, {.dtype = xp::float64});
}

/// Returns `array` on the side of `other`.
inline xp::Array beside(const xp::Array& other, const xp::Array& array) {
  if (other.space() == array.space()) return array;
  return other.space() == xp::Space::host ? xp::asarray(Kokkos::DefaultHostExecutionSpace(), array)
                                          : xp::asarray(Kokkos::DefaultExecutionSpace(), array);
}

}  // namespace xp_lammps

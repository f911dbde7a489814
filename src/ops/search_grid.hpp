#pragma once

// The geometry of a neighbour search: from a cell and a cutoff to a grid of bins.

#include <array>
#include <vector>

#include "kernels/shared/neighbour_search.hpp"

namespace xp::detail {

using Vector3 = std::array<double, 3>;

/// Returns the grid for a system that repeats along up to three vectors. Throws a ValueError if
/// they are not finite and independent, or span so small a cell that the cutoff covers too many.
kernels::SearchGrid search_grid(const char* call, std::vector<Vector3> translations, double cutoff);

}  // namespace xp::detail

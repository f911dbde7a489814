#pragma once

// Everything but the sparse functions, which need Kokkos Kernels: see xp/sparse.hpp.

#include "xp/array.hpp"
#include "xp/as_view.hpp"
#include "xp/bincount.hpp"
#include "xp/conversion.hpp"
#include "xp/elementwise.hpp"
#include "xp/gather.hpp"
#include "xp/index_plan.hpp"
#include "xp/manipulation.hpp"
#include "xp/memory.hpp"
#include "xp/scatter.hpp"
#include "xp/scope.hpp"
#include "xp/segment.hpp"

#pragma once

// Everything but the sparse functions, which need Kokkos Kernels: see xp/sparse.hpp.

#include "xp/array.hpp"
#include "xp/as_view.hpp"
#include "xp/bincount.hpp"
#include "xp/conversion.hpp"
#include "xp/creation.hpp"
#include "xp/dlpack.hpp"
#include "xp/edge_functions.hpp"
#include "xp/elementwise.hpp"
#include "xp/gather.hpp"
#include "xp/index_plan.hpp"
#include "xp/manipulation.hpp"
#include "xp/memory.hpp"
#include "xp/neighbour_graph.hpp"
#include "xp/npy.hpp"
#include "xp/precision.hpp"
#include "xp/random.hpp"
#include "xp/scatter.hpp"
#include "xp/scope.hpp"
#include "xp/segment.hpp"

#pragma once

// All of xp but what needs Kokkos Kernels: make_graph, rows_by_length and the sparse softmax are in
// xp/sparse.hpp.
//
// The headers document the plain form of each function. An overload that takes an execution space
// instance first runs on that instance, and one that takes xp::out(y) writes into `y` and returns
// it. xp/error.hpp lists the exceptions, and those that any call may throw.

#include "xp/arithmetic.hpp"
#include "xp/array.hpp"
#include "xp/as_view.hpp"
#include "xp/attention.hpp"
#include "xp/bincount.hpp"
#include "xp/constants.hpp"
#include "xp/conversion.hpp"
#include "xp/creation.hpp"
#include "xp/custom_gradient.hpp"
#include "xp/dlpack.hpp"
#include "xp/dtype_functions.hpp"
#include "xp/edge_functions.hpp"
#include "xp/elementwise.hpp"
#include "xp/gather.hpp"
#include "xp/index_plan.hpp"
#include "xp/linalg.hpp"
#include "xp/manipulation.hpp"
#include "xp/map.hpp"
#include "xp/memory.hpp"
#include "xp/neighbour_graph.hpp"
#include "xp/network.hpp"
#include "xp/npy.hpp"
#include "xp/operators.hpp"
#include "xp/precision.hpp"
#include "xp/program.hpp"
#include "xp/random.hpp"
#include "xp/scatter.hpp"
#include "xp/scope.hpp"
#include "xp/searching.hpp"
#include "xp/segment.hpp"
#include "xp/shaping.hpp"
#include "xp/sigmoid.hpp"
#include "xp/special.hpp"
#include "xp/statistics.hpp"
#include "xp/strided_views.hpp"
#include "xp/subscript.hpp"
#include "xp/tape.hpp"

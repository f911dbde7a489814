#pragma once

// The two ways that Kokkos's documentation offers to scatter: atomics, and a ScatterView.

#include <Kokkos_ScatterView.hpp>

#include "workloads/views.hpp"

namespace xp_perf {

using Sum = Kokkos::Experimental::ScatterSum;
using Maximum = Kokkos::Experimental::ScatterMax;

template <class Target, class Body>
struct ScatterKernel {
  Target target;
  Body body;

  KOKKOS_FUNCTION void operator()(std::int64_t edge) const {
    auto access = target.access();
    body(access, edge);
  }
};

template <class Target, class ViewType, class Body>
Call scatter_through(const ViewType& destination, std::size_t edges, const Body& body,
                     const Call& prepare) {
  ScatterKernel<Target, Body> kernel{Target(destination), body};
  return [destination, edges, kernel, prepare]() mutable {
    if (prepare) prepare();
    kernel.target.reset_except(destination);
    Kokkos::parallel_for("textbook", Range(0, static_cast<std::int64_t>(edges)), kernel);
    kernel.target.contribute_into(destination);
  };
}

/// `body(access, edge)` scatters one edge. `prepare`, if any, sets the destination first.
template <class Operation, class ViewType, class Body>
void add_textbook_scatters(Workload& workload, const ViewType& destination, std::size_t edges,
                           const Body& body, const Call& prepare = Call()) {
  using Data = typename ViewType::data_type;
  using Layout = typename ViewType::array_layout;
  using Space = Kokkos::DefaultExecutionSpace;
  // Without duplicates a ScatterView is the destination itself, updated by plain atomics.
  using Atomic = Kokkos::Experimental::ScatterView<Data, Layout, Space, Operation,
                                                   Kokkos::Experimental::ScatterNonDuplicated,
                                                   Kokkos::Experimental::ScatterAtomic>;
  using Kept = Kokkos::Experimental::ScatterView<Data, Layout, Space, Operation>;
  workload.implementations["textbook_atomic"] =
      scatter_through<Atomic>(destination, edges, body, prepare);
  workload.implementations["textbook_scatter_view"] =
      scatter_through<Kept>(destination, edges, body, prepare);
}

}  // namespace xp_perf

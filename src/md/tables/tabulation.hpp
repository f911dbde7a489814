#pragma once

// Replaces the costly parts of an energy that depend only on an edge's length and types by tables.

#include "md/definition.hpp"

namespace xp::detail::md {

/// Returns the options with their defaults filled in.
TableOptions completed(const TableOptions& options, const Definition& definition);

/// Returns the energy with the tables that the definition asks for. Throws a ValueError for options
/// that are out of range, if there is nothing to tabulate, or if a table would pass its limit.
program::Graph with_tables(const Definition& definition);

}  // namespace xp::detail::md

#pragma once

// An energy function is written for a whole system. This header runs one on a part of a system: a
// few owned atoms, whose neighbours may be ghosts.

#include "md/definition.hpp"

namespace xp::detail::md {

struct Replay {
  std::vector<Array> outputs;
  /// This is the most numbers for each atom that one exchange with the ghosts has moved.
  int64_t exchange_width = 0;
};

/// Applies the operations of an energy to its inputs, which may be under capture. If `all_types` is
/// given, the inputs' atoms are the first of those, and the neighbours may be any. All work is then
/// done for the owned atoms alone. A table that is gathered by neighbour gets the ghosts' rows from
/// their owners, unless it follows from the types, and a sum by neighbour goes back to them.
Replay replayed(const Definition& definition, const program::Graph& energy,
                const std::vector<Array>& inputs, const Array* all_types);

}  // namespace xp::detail::md

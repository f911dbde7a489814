#pragma once

// The maths of se_e2_a and DPA-1 on a list of slots. A slot is a place for one neighbour of an
// atom, and DeePMD-kit also computes the empty ones.

#include <optional>

#include "md/deepmd/model.hpp"

namespace xp::detail::md::deepmd {

/// Each array has a row for each slot.
struct Slots {
  /// These are x(neighbour) - x(centre), and 0 in an empty slot.
  Array vectors;
  Array centre_types;
  /// Only DPA-1 reads these.
  Array neighbour_types;
  /// These number the slots within their group, and matter only if its statistics differ.
  Array ranks;
  /// This is unset if no slot is empty.
  std::optional<Array> filled = std::nullopt;
};

struct Embedded {
  /// R is (slots, 4), and G is (slots, width).
  Array matrix;
  Array g;
  /// This is (slots, 1): the switching function, which is 0 in an empty slot.
  Array w;
};

Array apply_layer(const Layer& layer, const Array& x);
Array apply_network(const Network& network, Array x);

/// Embeds slots of one group, before any attention.
Embedded embed(const Model& model, int group, const Network& network, const Slots& slots);

/// Returns G after the attention layers. `filled` is (atoms, width), and the slots are its entries.
Array attend(const Model& model, const Embedded& slots, const Array& filled);
/// Does the same for empty slots, which attend to nothing.
Array attend_to_nothing(const Model& model, Array g);

/// Returns the terms of R^T G, as (slots, 4, width).
Array outer_products(const Embedded& slots);

}  // namespace xp::detail::md::deepmd

#pragma once

// What a model file says around the networks: the kind of model, how it was trained, and by which
// of DeePMD-kit's back ends.

#include <optional>

#include "md/deepmd/document.hpp"
#include "md/deepmd/model.hpp"

namespace xp::detail::md::deepmd {

/// Refuses a model that is not one descriptor with one energy fitting, for that cause.
void require_plain_energy_model(const Entry& model);

/// Refuses any setting outside `model` that is not known to leave the results alone. Some terms of
/// the energy, such as a repulsive table, show only in the training settings.
void require_no_hidden_terms(const Entry& file);

/// The back end that wrote the file, if the file tells.
std::optional<Backend> backend_of(const Entry& file);

}  // namespace xp::detail::md::deepmd

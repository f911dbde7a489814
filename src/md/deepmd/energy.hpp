#pragma once

// A DeePMD model as a potential's energy function.

#include "md/definition.hpp"

namespace xp::detail::md::deepmd {

/// Reads what `dp convert-backend` writes, and captures its energy. Throws a ModelError.
Definition load_as_definition(const std::string& path, const PotentialFileOptions& options);

}  // namespace xp::detail::md::deepmd

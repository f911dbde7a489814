#pragma once

// Recognises chemical elements by their symbols and by their masses.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace xp::detail::md {

/// The case matters, because force fields call carbon CA and hydrogen HO.
bool is_element(std::string_view name);

/// Returns the symbol of an atomic number, up to lawrencium's.
std::optional<std::string_view> element_of_number(std::int64_t number);

/// Whether a model's name for a type is the symbol, or a short form of it such as OW, O2 or o.
bool may_stand_for(std::string_view name, std::string_view symbol);
bool may_stand_for_an_element(std::string_view name);

/// The symbols that a mass in daltons may stand for. A rounded mass fits more of them: 40 is argon
/// or calcium. The masses of deuterium and tritium give D or T, and also H.
std::vector<std::string_view> elements_of_mass(double mass);

}  // namespace xp::detail::md

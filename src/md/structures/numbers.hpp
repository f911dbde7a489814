#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace xp::detail::md {

/// Both parsers take a whole word, allow a leading plus and ignore the locale.
std::optional<std::int64_t> parse_integer(std::string_view word);

/// Finite values only. Fortran's D exponents are accepted.
std::optional<double> parse_real(std::string_view word);

/// Six significant digits, for messages.
std::string format_real(double value);

}  // namespace xp::detail::md

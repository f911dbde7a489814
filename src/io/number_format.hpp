#pragma once

// This header formats numbers as NumPy prints them with its default options.

#include <string>
#include <vector>

#include "xp/array.hpp"

namespace xp::detail {

/// Formats the elements of a dense host array in one common format, so that all have one width.
std::vector<std::string> format_elements(const Array& values);

/// Formats the element of a rank-0 host array in full precision.
std::string format_lone_element(const Array& value);

}  // namespace xp::detail

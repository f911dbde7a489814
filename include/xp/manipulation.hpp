#pragma once

// All the manipulation functions: those of the Array API standard, which return Arrays, and
// swapaxes, as_strided and take_first_n, which return a View for a View.

#include "xp/shaping.hpp"
#include "xp/strided_views.hpp"

#pragma once

// All the element-wise functions: those of the Array API standard, and sigmoid.

#include "xp/arithmetic.hpp"
#include "xp/sigmoid.hpp"

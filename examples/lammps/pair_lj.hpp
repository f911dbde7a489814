#pragma once

// Pair styles that were written against release 0.1 find the header here.

#include "../../apps/lammps/pair_lj.hpp"

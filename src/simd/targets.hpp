#pragma once

// This header chooses the instruction sets that the loops are compiled for. It must be included
// before any Highway header.

#include <hwy/detect_compiler_arch.h>

// The loops need a lane count known at compile time, so Arm uses NEON. The x86 sets left out would
// add nothing to them but compile time.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | XP_HWY_AVX3_VARIANTS)
#endif

// Highway numbers its x86 targets from the best down, so these are all that rank above AVX3.
#if HWY_ARCH_X86
#define XP_HWY_AVX3_VARIANTS (HWY_AVX3 - 1)
#else
#define XP_HWY_AVX3_VARIANTS 0
#endif

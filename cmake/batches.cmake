# Headers, Kokkos's above all, cost more than most files' own code, to the compiler and to clang-tidy.
# So sources are compiled a few at a time, unless XP_COMPILE_IN_BATCHES is off.
function(xp_compile_in_batches)
  set_target_properties(${ARGN} PROPERTIES
    UNITY_BUILD ${XP_COMPILE_IN_BATCHES}
    UNITY_BUILD_BATCH_SIZE 6
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

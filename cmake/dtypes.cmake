set(XP_OMIT_DTYPES "" CACHE STRING
    "Dtypes to build no kernels for, among int8, int16, uint8, uint16, uint32, uint64, complex64 and complex128")

# A bit for each, in the order of xp::DType. The library itself needs those marked "-".
set(optional_dtypes - int8 int16 - - uint8 uint16 uint32 uint64 - - complex64 complex128)
set(XP_OMITTED_DTYPES 0)
foreach(dtype IN LISTS XP_OMIT_DTYPES)
  list(FIND optional_dtypes "${dtype}" position)
  if(position LESS 1)
    message(FATAL_ERROR "XP_OMIT_DTYPES names ${dtype}, which is not a dtype that can be left out")
  endif()
  math(EXPR XP_OMITTED_DTYPES "${XP_OMITTED_DTYPES} | (1 << ${position})")
endforeach()

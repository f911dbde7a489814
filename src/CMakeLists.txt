# Most of the library never sees Kokkos, so it builds quickly and with the host compiler alone.
add_library(xp_host OBJECT
  autograd/backward.cpp
  autograd/cotangent.cpp
  autograd/custom_gradient.cpp
  autograd/graph.cpp
  autograd/pass.cpp
  autograd/recorder.cpp
  autograd/tape.cpp
  autograd/window.cpp
  core/call.cpp
  core/capture.cpp
  core/executor.cpp
  core/extent.cpp
  core/geometry.cpp
  core/loop.cpp
  core/message.cpp
  core/number.cpp
  core/placement.cpp
  core/pool.cpp
  core/precision.cpp
  core/promotion.cpp
  core/scalar.cpp
  core/size.cpp
  core/storage.cpp
  core/watch.cpp
  io/dlpack.cpp
  io/file.cpp
  io/npy.cpp
  io/npy_header.cpp
  io/number_format.cpp
  io/print.cpp
  io/safetensors.cpp
  kernels/dispatch.cpp
  kernels/host/banded_scatter.cpp
  kernels/host/copy.cpp
  kernels/host/gather.cpp
  kernels/host/map.cpp
  kernels/host/masked.cpp
  kernels/host/neighbour_search.cpp
  kernels/host/product.cpp
  kernels/host/random.cpp
  kernels/host/reduce.cpp
  kernels/host/residual_layer.cpp
  kernels/host/scatter.cpp
  kernels/host/slabs.cpp
  kernels/host/softmax.cpp
  kernels/host/sort.cpp
  kernels/host/sparse_product.cpp
  kernels/host/stream.cpp
  kernels/host/summarize.cpp
  kernels/shared/gemm.cpp
  kernels/shared/sort.cpp
  ops/assemble.cpp
  ops/comparison.cpp
  ops/conversion.cpp
  ops/creation.cpp
  ops/cumulative.cpp
  ops/edge_functions.cpp
  ops/einsum.cpp
  ops/elementwise.cpp
  ops/factorisations.cpp
  ops/fft.cpp
  ops/harmonics.cpp
  ops/indexed.cpp
  ops/linalg.cpp
  ops/neighbour_graph.cpp
  ops/neighbour_search.cpp
  ops/network.cpp
  ops/pad.cpp
  ops/products.cpp
  ops/random.cpp
  ops/rearrange.cpp
  ops/reductions.cpp
  ops/search_grid.cpp
  ops/searching.cpp
  ops/segment.cpp
  ops/segment_softmax.cpp
  ops/sequence.cpp
  ops/sparse_plan.cpp
  ops/sparse_products.cpp
  ops/sparse_rows.cpp
  ops/sparse_softmax.cpp
  ops/spline.cpp
  ops/subscript.cpp
  ops/user_map.cpp
  ops/views.cpp
  primitives/apply.cpp
  primitives/composition.cpp
  primitives/copies.cpp
  primitives/creation.cpp
  primitives/edges.cpp
  primitives/elementwise.cpp
  primitives/elimination.cpp
  primitives/factoring.cpp
  primitives/fourier.cpp
  primitives/gathers.cpp
  primitives/indices.cpp
  primitives/matrix_tools.cpp
  primitives/normalization.cpp
  primitives/operands.cpp
  primitives/partials.cpp
  primitives/products.cpp
  primitives/reductions.cpp
  primitives/row_softmax.cpp
  primitives/scans.cpp
  primitives/scatters.cpp
  primitives/searching.cpp
  primitives/segments.cpp
  primitives/sparse_products.cpp
  primitives/spectra.cpp
  primitives/subscripts.cpp
  primitives/triangular_factors.cpp
  primitives/views.cpp
  program/attribute_reader.cpp
  program/deferred_checks.cpp
  program/frame.cpp
  program/ghost_primitives.cpp
  program/graph.cpp
  program/listing.cpp
  program/load.cpp
  program/lowering.cpp
  program/operations.cpp
  program/own_primitives.cpp
  program/passes/channel_axes.cpp
  program/passes/channels.cpp
  program/passes/keeping.cpp
  program/passes/minimum_cut.cpp
  program/passes/partition.cpp
  program/passes/rewriter.cpp
  program/passes/simplify.cpp
  program/passes/ties.cpp
  program/plan.cpp
  program/program.cpp
  program/save.cpp
  program/streaming/analysis.cpp
  program/streaming/code.cpp
  program/streaming/device_code.cpp
  program/streaming/indexed_tables.cpp
  program/streaming/order.cpp
  program/streaming/product_tables.cpp
  program/streaming/region.cpp
  program/streaming/rows.cpp
  program/streaming/strands.cpp
  program/streaming/tables.cpp
  program/streaming/tasks.cpp
  program/tracer.cpp
  program/tracing.cpp
  program/view_strides.cpp
  simd/bypass.cpp
  simd/copy.cpp
  simd/gather.cpp
  simd/map.cpp
  simd/near_points.cpp
  simd/plain_map.cpp
  simd/random.cpp
  simd/reduce.cpp
  simd/scatter.cpp
  simd/small_product.cpp
  simd/softmax.cpp
  simd/sparse_product.cpp
  simd/stream.cpp
  simd/summarize.cpp
  simd/tiny_product.cpp
  simd/vector_scatter.cpp)
target_link_libraries(xp_host PRIVATE hwy::hwy nlohmann_json::nlohmann_json)
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  target_compile_options(xp_host PRIVATE --host-only)
endif()

add_library(xp
  $<TARGET_OBJECTS:xp_host>
  core/runtime.cpp
  kernels/shared/edge_sums.cpp
  kernels/shared/index_tools.cpp
  kernels/shared/line_tools.cpp
  kernels/shared/neighbour_lists.cpp
  kernels/shared/neighbour_search.cpp
  kernels/shared/sequence.cpp
  kernels/shared/small_matrices.cpp
  kernels/shared/tasks.cpp
  kernels/shared/thread_copies.cpp
  kernels/vendor/batched_factors.cpp)
if(XP_HAS_DEVICE_KERNELS)
  target_sources(xp PRIVATE
    kernels/device/elementwise.cpp
    kernels/device/gather.cpp
    kernels/device/map.cpp
    kernels/device/masked.cpp
    kernels/device/merge_sort.cpp
    kernels/device/neighbour_search.cpp
    kernels/device/neighbours.cpp
    kernels/device/normalize.cpp
    kernels/device/ordered_sum.cpp
    kernels/device/product.cpp
    kernels/device/random.cpp
    kernels/device/reduce.cpp
    kernels/device/scatter.cpp
    kernels/device/softmax.cpp
    kernels/device/sort.cpp
    kernels/device/sparse_product.cpp
    kernels/device/stream.cpp
    kernels/device/tiled_product.cpp)
endif()
if(XP_HAS_CBLAS)
  target_sources(xp_host PRIVATE kernels/vendor/cblas.cpp)
  file(CONFIGURE OUTPUT chosen_cblas.h CONTENT "#include \"${XP_CBLAS_HEADER}\"\n")
  target_include_directories(xp_host SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(xp PRIVATE ${BLAS_LIBRARIES})
endif()
if(XP_HAS_CUBLAS)
  target_sources(xp PRIVATE kernels/vendor/cublas.cpp)
  target_link_libraries(xp PRIVATE CUDA::cublas)
endif()
if(XP_HAS_LAPACK)
  target_sources(xp_host PRIVATE kernels/vendor/lapack.cpp)
  target_link_libraries(xp PRIVATE ${LAPACK_LIBRARIES})
endif()
if(XP_HAS_CUSOLVER)
  target_sources(xp PRIVATE kernels/vendor/cusolver.cpp)
  target_link_libraries(xp PRIVATE CUDA::cusolver)
endif()
if(XP_HAS_EIGEN)
  target_sources(xp_host PRIVATE kernels/vendor/eigen.cpp)
  target_include_directories(xp_host SYSTEM PRIVATE ${XP_EIGEN_INCLUDE_DIR})
  set_source_files_properties(kernels/vendor/eigen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
if(XP_HAS_FFTW)
  target_sources(xp_host PRIVATE kernels/vendor/fftw.cpp)
  target_include_directories(xp_host SYSTEM PRIVATE ${XP_FFTW_INCLUDE_DIR})
  target_link_libraries(xp PRIVATE ${XP_FFTW_DOUBLE_LIBRARY} ${XP_FFTW_FLOAT_LIBRARY})
endif()
if(XP_HAS_CUFFT)
  target_sources(xp PRIVATE kernels/vendor/cufft.cpp)
  target_link_libraries(xp PRIVATE CUDA::cufft)
endif()
if(XP_HAS_VENDOR_SORT)
  target_sources(xp PRIVATE kernels/vendor/radix_sort.cpp)
  if(Kokkos_ENABLE_HIP)
    target_link_libraries(xp PRIVATE $<BUILD_INTERFACE:roc::rocprim>)
  endif()
endif()
if(NOT XP_HAS_CBLAS)
  target_sources(xp PRIVATE kernels/vendor/kokkos_kernels.cpp)
endif()
if(XP_TAKES_GNU_OPTIONS)
  set_source_files_properties(kernels/shared/sequence.cpp PROPERTIES COMPILE_OPTIONS
    "-ffp-contract=off;$<$<CXX_COMPILER_ID:IntelLLVM>:-Wno-overriding-option>")
endif()
add_library(xp::xp ALIAS xp)
xp_compile_in_batches(xp xp_host)
# Highway includes each of these again for every instruction set.
file(GLOB vector_sources simd/*.cpp)
set_source_files_properties(${vector_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# On x86, GCC would otherwise leave the chains that this file interleaves one after another.
set_source_files_properties(simd/map.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-fschedule-insns;-fsched-pressure>")
# GCC would copy and clear shapes and loops with string instructions, which are slow to start.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(xp_host PRIVATE
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-mstringop-strategy=libcall>")
endif()
target_link_libraries(xp PUBLIC Kokkos::kokkos Kokkos::kokkoskernels PRIVATE hwy::hwy)
target_include_directories(xp INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(xp PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH "${XP_KOKKOS_RPATH}"
  INSTALL_RPATH_USE_LINK_PATH ON)

foreach(target xp xp_host)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PRIVATE XP_OMITTED_DTYPES=${XP_OMITTED_DTYPES})
  foreach(part DEVICE_KERNELS CBLAS CUBLAS VENDOR_SORT LAPACK CUSOLVER EIGEN FFTW CUFFT)
    target_compile_definitions(${target} PRIVATE XP_HAS_${part}=$<BOOL:${XP_HAS_${part}}>)
  endforeach()
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${XP_DLPACK_INCLUDE_DIR}>)
  # So that a static xp can go into a plugin.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  xp_compile_strictly(${target})
  if(XP_TAKES_GNU_OPTIONS)
    target_compile_options(${target} PRIVATE -fno-math-errno)
  endif()
endforeach()

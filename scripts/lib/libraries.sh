# shellcheck shell=bash
# Chooses between the user's Kokkos, Kokkos Kernels and DLPack and the ones in .deps/usr.
# shellcheck source=scripts/lib/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/packages.sh"
# shellcheck source=scripts/lib/cache.sh
source "$root/scripts/lib/cache.sh"

multiarch() { g++ -print-multiarch 2>/dev/null || true; }

# Prints the user's CMake package folder, or nothing. A hint that leads nowhere is an error.
own_package() {
  local folder hint
  folder=$(cmake -DNAME="$1" -DSKIP="$prefix" -DCMAKE_LIBRARY_ARCHITECTURE="$(multiarch)" \
    -P "$root/scripts/lib/find_own_package.cmake") || return
  for hint in "$1_ROOT" "$1_DIR"; do
    if [[ -z $folder && -n ${!hint:-} && $(realpath -m -- "${!hint}")/ != "$prefix"/* ]]; then
      die "$hint is ${!hint}, which holds no $1 of version 4.5 or later"
    fi
  done
  echo "$folder"
}

has_own_dlpack() {
  local header
  header=$(find_header dlpack/dlpack.h) && grep -q 'define DLPACK_MAJOR_VERSION' "$header"
}

# Exports Kokkos_DIR, KokkosKernels_DIR and CMAKE_PREFIX_PATH.
require_libraries() {
  local kokkos kernels parts=() provided
  provided=$prefix/lib/$(multiarch)/cmake
  kokkos=$(own_package Kokkos)
  kernels=$(own_package KokkosKernels)
  if [[ -n $kernels && -z $kokkos ]]; then
    die "found Kokkos Kernels in $kernels, but not the Kokkos it was built with; set Kokkos_ROOT"
  fi

  [[ -n $kokkos ]] || parts+=(kokkos)
  [[ -n $kernels ]] || parts+=(kokkos-kernels)
  has_own_dlpack || parts+=(dlpack)
  if ((${#parts[@]} > 0)); then
    "$root/scripts/lib/provision" "${parts[@]}"
  fi

  export Kokkos_DIR=${kokkos:-$provided/Kokkos}
  export KokkosKernels_DIR=${kernels:-$provided/KokkosKernels}
  export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$prefix
}

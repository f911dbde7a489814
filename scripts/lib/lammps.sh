# shellcheck shell=bash
# LAMMPS from Debian's source package. It lies in the cache, and .deps/lammps links to it.
# shellcheck source=scripts/lib/build.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/build.sh"
# shellcheck source=scripts/lib/suites.sh
source "$root/scripts/lib/suites.sh"

lammps_source=$(place_of lammps/source lammps-source)

# The folder appears only when it is whole. Of the examples, only the data files are kept.
unpack_lammps() (
  is_debian ||
    die "LAMMPS is downloaded on Debian only; docs/reference/lammps.md shows how to use your own"
  require_packages xz-utils
  lock_cache
  [[ ! -d $lammps_source ]] || return 0
  local work=$cache/unpacking
  say "Unpacking LAMMPS into $lammps_source"
  rm -rf "$work"
  mkdir -p "$work/source"
  (cd "$work" && in_suite "$work/apt" deb-src sid apt-get -qq source --download-only --tar-only lammps) >&2
  tar -xf "$work"/lammps_*.orig.tar.* -C "$work/source"
  find "$work/source/examples" -type f ! -name 'data.*' ! -name '*.data' -delete
  mv "$work/source" "$lammps_source"
  rm -rf "$work"
)

# The headers are enough to compile the plugin, and take seconds.
require_lammps_source() {
  require_packages libopenmpi-dev
  [[ -d $lammps_source ]] || unpack_lammps
  link_into_deps lammps/source "$lammps_source"
}

# Sets lammps_program to a LAMMPS with MPI and the KOKKOS and PLUGIN packages, on xp's Kokkos.
require_lammps_program() {
  require_build_dependencies openmpi-bin
  require_lammps_source
  local build options=(-S "$lammps_source/cmake" -G Ninja -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_CXX_STANDARD=20 -DBUILD_SHARED_LIBS=ON -DBUILD_MPI=ON -DBUILD_OMP=ON -DPKG_PLUGIN=ON
    -DPKG_KOKKOS=ON -DEXTERNAL_KOKKOS=ON -DKokkos_DIR="$Kokkos_DIR" -DDOWNLOAD_POTENTIALS=OFF
    -DWITH_JPEG=OFF -DWITH_PNG=OFF)
  [[ -z ${XP_LAMMPS_FLAGS:-} ]] || options+=(-DCMAKE_CXX_FLAGS_RELEASE="$XP_LAMMPS_FLAGS")
  # Each Kokkos and set of flags gets its own build, so that checkouts do not rebuild each other's.
  build=$cache/lammps-build-$(cksum <<<"${options[*]}" | cut -d' ' -f1)
  # People run and time .deps/lammps/build/lmp, so only a build with the usual flags goes by that name.
  [[ -n ${XP_LAMMPS_FLAGS:-} ]] || build=$(place_of lammps/build "${build##*/}")
  (
    lock_cache
    [[ -x $build/lmp ]] || say "Building LAMMPS in $build, once for this machine"
    # A checkout's own build folder is not named for its Kokkos, which may have changed.
    if [[ ! -f $build/build.ninja || $(cmake_cache_value "$build" Kokkos_DIR) != "$Kokkos_DIR" ]]; then
      # The build outlives this checkout, so it gets its own copy of the file.
      mkdir -p "$build" && cp "$root/scripts/lib/lammps_headers.cmake" "$build"
      cmake "${options[@]}" -DCMAKE_PROJECT_lammps_INCLUDE="$build/lammps_headers.cmake" \
        -B "$build" --log-level=WARNING
    fi
    cmake --build "$build" --target lmp
  ) >&2
  [[ -n ${XP_LAMMPS_FLAGS:-} ]] || link_into_deps lammps/build "$build"
  # shellcheck disable=SC2034  # The files that source this one read it.
  lammps_program=$build/lmp
}

# shellcheck shell=bash
# LAMMPS from Debian's source package, in .deps/lammps.
# shellcheck source=scripts/lib/build.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/build.sh"
# shellcheck source=scripts/lib/suites.sh
source "$root/scripts/lib/suites.sh"

lammps_home=$deps/lammps

# Enough to compile the plugin: seconds.
require_lammps_source() {
  local work=$lammps_home/unpacking
  require_packages libopenmpi-dev
  [[ ! -d $lammps_home/source ]] || return 0
  is_debian || die "LAMMPS is downloaded on Debian only; docs/lammps.md shows how to use your own"
  say "Unpacking LAMMPS into $lammps_home"
  rm -rf "$work"
  mkdir -p "$work/source"
  (cd "$work" && in_suite "$work/apt" deb-src sid apt-get -qq source --download-only --tar-only lammps) >&2
  tar -xf "$work"/lammps_*.orig.tar.* -C "$work/source" --exclude=./examples --exclude=examples
  mv "$work/source" "$lammps_home/source"
  rm -rf "$work"
}

# With MPI and the KOKKOS and PLUGIN packages, on the Kokkos that xp uses.
require_lammps_program() {
  require_build_dependencies openmpi-bin
  require_lammps_source
  cmake -S "$lammps_home/source/cmake" -B "$lammps_home/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=20 -DBUILD_SHARED_LIBS=ON -DBUILD_MPI=ON -DBUILD_OMP=ON -DPKG_PLUGIN=ON \
    -DPKG_KOKKOS=ON -DEXTERNAL_KOKKOS=ON -DKokkos_DIR="$Kokkos_DIR" -DDOWNLOAD_POTENTIALS=OFF \
    -DWITH_JPEG=OFF -DWITH_PNG=OFF >&2
  cmake --build "$lammps_home/build" --target lmp >&2
}

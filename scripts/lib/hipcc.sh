# shellcheck shell=bash
# hipcc from Debian's unstable suite, since that of Debian 12 and 13 is too old for Kokkos 5.
# It lies in the cache with the C library that it needs, and the system stays untouched.
# shellcheck source=scripts/lib/suites.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/suites.sh"
# shellcheck source=scripts/lib/cache.sh
source "$root/scripts/lib/cache.sh"

hip_root=$cache/hipcc

# The folder appears only when it is whole.
unpack_hipcc() (
  is_debian || die "hipcc is not on PATH, and it is downloaded on Debian only"
  lock_cache
  [[ ! -d $hip_root ]] || return 0
  local work=$cache/unpacking deb file libraries loader
  local patchelf=$work/tools/usr/bin/patchelf stage=$work/root/usr
  say "Unpacking hipcc into $hip_root"
  rm -rf "$work"
  mkdir -p "$work"
  in_suite "$work/apt" deb sid apt-get -qq -y --no-install-recommends --download-only install \
    hipcc libamdhip64-dev librocprim-dev >&2
  for deb in "$work"/apt/deb-sid/archives/*.deb; do dpkg -x "$deb" "$work/root"; done
  unpack_packages "$work" bookworm "$work/tools" patchelf

  libraries=lib/$(g++ -print-multiarch)
  loader=$(basename "$("$patchelf" --print-interpreter "$stage/bin/hipcc")")
  for file in "$stage"/bin/hipcc "$stage"/lib/llvm-*/bin/{clang,clang-offload-bundler,lld}; do
    "$patchelf" --set-interpreter "$hip_root/usr/$libraries/$loader" \
      --force-rpath --set-rpath "$hip_root/usr/$libraries" "$file"
  done
  # A library with a search path of its own would ignore the program's.
  for file in "$stage/$libraries"/lib{LLVM,clang-cpp}.so.*; do "$patchelf" --remove-rpath "$file"; done
  mv "$work/root" "$hip_root"
  rm -rf "$work"
)

# Sets hipcc to the user's own, or else to Debian's.
require_hipcc() {
  # hipcc would hand the work to nvcc on a machine that has it.
  export HIP_PLATFORM=amd
  if hipcc=$(PATH=$PATH:${ROCM_PATH:-/opt/rocm}/bin command -v hipcc); then return; fi
  [[ -d $hip_root ]] || unpack_hipcc
  # shellcheck disable=SC2034  # The files that source this one read it.
  hipcc=$hip_root/usr/bin/hipcc
  ROCM_PATH=$hip_root/usr
  HIP_CLANG_PATH=$(echo "$ROCM_PATH"/lib/llvm-*/bin)
  HIP_DEVICE_LIB_PATH=$(echo "$ROCM_PATH"/lib/llvm-*/lib/clang/*/amdgcn/bitcode)
  export ROCM_PATH HIP_PATH=$ROCM_PATH HIP_CLANG_PATH HIP_DEVICE_LIB_PATH
}

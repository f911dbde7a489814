# shellcheck shell=bash
# Other people's code is unpacked and built in a cache outside the checkout, so that a machine pays
# for it once and not each clone. Links in .deps give it the same names in every checkout.
# shellcheck source=scripts/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

cache=${XP_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-$deps}/.cache}/xp}
# Machines may share a home folder, and a binary serves only one system and processor.
system=$(system_codename)
cache=$cache/${system:-$(uname -s)}-$(uname -m)
# Paths in it are compared as text. Only Debian fills the cache, and realpath has -m there.
if is_debian; then cache=$(realpath -m -- "$cache"); fi

# place_of NAME NAME_IN_CACHE
# A checkout that holds a real folder .deps/NAME keeps using it, since programs may be linked to it.
place_of() {
  if [[ -d $deps/$1 && ! -L $deps/$1 ]]; then echo "$deps/$1"; else echo "$cache/$2"; fi
}

# link_into_deps NAME FOLDER
link_into_deps() {
  [[ ! $deps/$1 -ef $2 ]] || return 0
  mkdir -p "$(dirname -- "$deps/$1")"
  ln -sfn -- "$2" "$deps/$1"
}

# Keeps other checkouts out of the cache until the calling shell or subshell ends.
lock_cache() {
  { mkdir -p "$cache" && exec 9>"$cache/lock"; } ||
    die "cannot write to $cache; set XP_CACHE_DIR to another folder"
  flock --nonblock 9 || { say "Waiting for another build in $cache" && flock 9; }
}

# shellcheck disable=SC2034  # The files that source this one read it.
prefix=$(place_of usr usr)

# shellcheck shell=bash
# Paths and messages for every script. Messages go to stderr: stdout belongs to the program run.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
# shellcheck disable=SC2034  # The files that source this one read it.
deps=$root/.deps

say() { printf '%s\n' "$@" >&2; }

die() {
  say "error: $1" "${@:2}"
  exit 1
}

have() { command -v "$1" >/dev/null; }

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }

# Prints nothing on a system that has none.
system_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true; }

core_count() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# shellcheck shell=bash
# Finds, and on Debian installs, the system dependencies of packages.txt.
# shellcheck source=scripts/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# Prints the first copy of a header under the prefixes that CMake searches.
find_header() {
  local IFS=: candidate
  for candidate in ${CMAKE_PREFIX_PATH:-} /usr/local /usr ${HOMEBREW_PREFIX:-}; do
    if [[ -f $candidate/include/$1 ]]; then
      echo "$candidate/include/$1"
      return
    fi
  done
  return 1
}

# Prints a Python that has all the modules, named with commas between them. The one on PATH may not
# see the system's packages.
python_with() {
  local python
  for python in python3 /usr/bin/python3; do
    if "$python" -c "import $1" 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

# compiles_with COMPILER HEADER
compiles_with() { "$1" -x c++ -E - <<<"#include <$2>" >/dev/null 2>&1; }

# A probe tries what the build needs of a package, and not a command that another package may bring:
# openmpi-bin has mpicxx but no headers, and python3-minimal has python3 but half of its library.
is_installed() {
  local probe argument
  read -r _ probe argument _ < <(awk -v name="$1" '$1 == name' "$root/scripts/lib/packages.txt")
  case $probe in
    compiler) compiles_with g++ "$argument" || { ! is_debian && compiles_with "${CXX:-c++}" "$argument"; } ;;
    mpicxx) compiles_with mpicxx "$argument" ;;
    command) have "$argument" ;;
    header) find_header "$argument" >/dev/null ;;
    module) python_with "$argument" >/dev/null ;;
    dpkg) ! is_debian || [[ $(dpkg-query -Wf '${db:Status-Status}' "$argument" 2>&1) == installed ]] ;;
    *) die "$1 is not in scripts/lib/packages.txt" ;;
  esac
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    have sudo || die "packages are missing and there is no sudo. As root, run:" "  apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing $*"
  # One unreachable third-party source fails the update, yet the install can still succeed.
  "${apt[@]}" update >&2 || say "warning: apt-get update failed; trying the lists at hand"
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >&2
}

explain_install() {
  say "error: missing dependencies (by their Debian names): $*" "Install them, for example with:"
  awk -v wanted=" $* " '
    function show(command, names) { if (names) print "  " command names }
    index(wanted, " " $1 " ") { for (i = 1; i <= 6; i++) if ($i != "-") names[i] = names[i] " " $i }
    END {
      show("apt-get install", names[1]); show("dnf install", names[4])
      show("brew install", names[5]); show("spack install", names[6])
    }' "$root/scripts/lib/packages.txt" >&2
  say "Name prefixes other than /usr and /usr/local in CMAKE_PREFIX_PATH; spack load does so."
}

require_packages() {
  local name missing=()
  for name in "$@"; do
    is_installed "$name" || missing+=("$name")
  done
  if ((${#missing[@]} == 0)); then
    return
  elif is_debian; then
    apt_install "${missing[@]}"
  else
    explain_install "${missing[@]}"
    exit 1
  fi
}

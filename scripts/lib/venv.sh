# shellcheck shell=bash
# Python tools in virtual environments under .deps.
# shellcheck source=scripts/lib/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/packages.sh"

# require_venv NAME REQUIREMENT...: makes .deps/NAME. Run its tools as bin/python -m TOOL,
# which unlike their launchers survives a moved checkout.
require_venv() {
  local venv=$deps/$1
  shift
  if [[ -x $venv/bin/python && $(cat "$venv/installed" 2>/dev/null) == "$*" ]]; then
    return
  fi
  require_packages python3 python3-venv ca-certificates
  say "Installing $* into $venv"
  "$(python_with ensurepip)" -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2 ||
    die "pip could not install $*"
  echo "$*" >"$venv/installed"
}

# What builds, tests and type-checks the Python package.
require_python_venv() {
  require_venv python nanobind==3.1.0 numpy==2.2.6 pytest==9.2.0 mypy==2.5.0 \
    scikit-build-core==1.2.1 build==1.6.1 ase==3.30.0
  "$deps/python/bin/python" -c 'import os, sysconfig as s; exit(not os.path.exists(s.get_path("include") + "/Python.h"))' ||
    require_packages python3-dev
}

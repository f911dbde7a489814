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

# require_model_package NAME: makes .deps/NAME, with a package whose models xp converts. MACE needs
# an older e3nn than the others, so they cannot share one environment.
require_model_package() {
  case $1 in
    sevennet) require_venv sevennet torch==2.11.0 sevenn==0.13.0 ase==3.30.0 pytest==9.2.0 ;;
    mace) require_venv mace torch==2.11.0 mace-torch==0.3.17 ase==3.30.0 pytest==9.2.0 ;;
    deepmd) # Its cell lists need the module vesin.torch, which vesin 0.7 lacks.
      require_venv deepmd 'deepmd-kit[torch]==3.2.0' vesin==0.6.2 vesin-torch==0.6.2 ase==3.30.0 \
        pytest==9.2.0
      ;;
  esac
}

# What builds, tests and type-checks the Python package.
require_python_venv() {
  require_venv python nanobind==3.1.0 numpy==2.2.6 pytest==9.2.0 mypy==2.5.0 \
    scikit-build-core==1.2.1 build==1.6.1 ase==3.30.0
  "$deps/python/bin/python" -c 'import os, sysconfig as s; exit(not os.path.exists(s.get_path("include") + "/Python.h"))' ||
    require_packages python3-dev
}

# shellcheck shell=bash
# Downloads from other Debian suites than the system's, leaving the system untouched.
# shellcheck source=scripts/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

debian_mirror() {
  # shellcheck disable=SC2016  # apt's placeholders
  apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
    awk -v codename="$(system_codename)" '
      $2 == "main" && ($1 == codename || $1 ~ /^(old)*stable$/) {
        if (!first) first = $3
        if (!usual && $3 ~ /\/debian\/?$/) usual = $3
      }
      END { print usual ? usual : first }'
}

# in_suite FOLDER deb|deb-src SUITE APT_TOOL ARGUMENT...
# apt with its own state in FOLDER; signatures are still checked.
in_suite() {
  local state=$1/$2-$3 mirror
  local options=(-o "Dir::Etc::SourceList=$state/list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3)
  if [[ ! -d $state ]]; then
    mirror=${DEBIAN_MIRROR:-$(debian_mirror)}
    [[ -n $mirror ]] || die "apt knows no Debian mirror; set DEBIAN_MIRROR"
    mkdir -p "$state/lists/partial"
    echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >"$state/list"
    apt-get -qq "${options[@]}" --error-on=any update >&2 ||
      die "apt could not read Debian's suite $3 at $mirror." \
        "If that mirror lacks the suite or is out of date, set DEBIAN_MIRROR to another."
  fi
  "$4" "${options[@]}" "${@:5}"
}

# unpack_packages WORK_FOLDER SUITE DIRECTORY PACKAGE...
unpack_packages() {
  local deb
  mkdir -p "$1/debs" "$3"
  (cd "$1/debs" && in_suite "$1/apt" deb "$2" apt-get -qq download "${@:4}")
  for deb in "$1"/debs/*.deb; do
    dpkg -x "$deb" "$3"
    rm "$deb"
  done
}

# shellcheck shell=bash
# What the scripts share: the packages that each job needs, and configuring and building. Source it.
# Everything here prints to standard error, so that a script's standard output is its program's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

# shellcheck disable=SC2034  # The scripts that source this file use them.
{
  build_packages=(g++ cmake ninja-build libboost-dev libcli11-dev libeigen3-dev libfast-float-dev libfmt-dev
    libhowardhinnant-date-dev librandom123-dev libsleef-dev libspdlog-dev libudunits2-dev nlohmann-json3-dev rapidjson-dev
    zlib1g-dev)
  python_packages=(python3-dev python3-venv)
  test_packages=(gfortran libboost-context-dev libgmock-dev libgtest-dev libopenmpi-dev openmpi-bin)
  lint_packages=(clang-format-22 clang-tidy-22 git libclang-rt-22-dev libomp-22-dev shellcheck)
  export_packages=(libreoffice-calc-nogui octave)
  fuzz_packages=(clang-22 libclang-rt-22-dev)
}

# The packages above bring the headers of the distribution's Python. It is the base of the tests' own environment.
python=/usr/bin/python3
[[ -x $python ]] || python=python3
venv=$root/build/venv

say() { printf 'gpsr: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# What install_packages could not vouch for. It is named if configuring fails.
unconfirmed_packages=()

# Installs those of the named Debian packages that are missing. Where it cannot, the build is still tried, as the
# same libraries may have come from elsewhere.
install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    unconfirmed_packages+=("$@")
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || as_root=(sudo)
  if ((EUID == 0)) || command -v sudo >/dev/null; then
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    # One unreachable source fails the update, though the packages may be in the others.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" \
      </dev/null >/dev/null && return
  fi
  say "going on without these packages, which could not be installed: ${missing[*]}"
  unconfirmed_packages+=("${missing[@]}")
}

# conda_environment FOLDER [PACKAGE | MICROMAMBA OPTION]...
conda_environment() {
  command -v micromamba >/dev/null || die "this needs micromamba on PATH, to install packages of conda-forge"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2 ||
    die "micromamba could not install: ${*:2}"
}

# Runs a command while no other of these scripts works in the build folders.
with_build_lock() {
  mkdir -p "$root/build"
  if command -v flock >/dev/null; then flock --close "$root/build/.lock" "$@"; else "$@"; fi
}

# configure PRESET [CMAKE OPTION]...
configure() {
  local preset=$1
  shift
  (cd "$root" && with_build_lock cmake --preset "$preset" --log-level=NOTICE "$@" >/dev/null) && return
  ((${#unconfirmed_packages[@]})) || die "CMake failed. If its message names an old setting, delete build/$preset."
  die "CMake failed. Install these packages, as Debian names them, or your system's equivalents:" \
    "${unconfirmed_packages[*]}"
}

# configure_tests PRESET [CMAKE OPTION]...
# Also installs what the tests and the linters need of Python, in an environment of their own.
configure_tests() {
  local requirements=$root/scripts/lib/requirements.txt
  install_packages "${build_packages[@]}" "${test_packages[@]}" "${python_packages[@]}"
  if ! cmp --quiet "$requirements" "$venv/requirements.txt"; then
    say "installing into $venv: $(xargs <"$requirements")"
    "$python" -m venv --clear "$venv" >&2 || die "the tests need Python 3.11 or later, with its module venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements" >&2 ||
      die "pip could not install those packages. They need Python 3.11 or later."
    cp "$requirements" "$venv"
  fi
  configure "$@" -DGPSR_TESTS=ON -DGPSR_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
}

# build PRESET TARGET...
# Prints nothing when all is up to date.
build() {
  local preset=$1
  shift
  with_build_lock cmake --build "$root/build/$preset" --target "$@" 2>&1 |
    { grep --line-buffered -Ev 'Re-checking globbed directories|^ninja: no work to do' || true; } >&2 ||
    die "the build failed"
}

# cached PRESET NAME prints the value of a CMake variable.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$root/build/$1/CMakeCache.txt"; }

# prints TEXT COMMAND... fails unless the command succeeds and prints that text.
prints() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || die "${*:2} did not print $1, but: $output"
}

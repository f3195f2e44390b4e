# shellcheck shell=bash
# Shared by the scripts. All messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(
  ninja-build pkg-config
  libhwy-dev libopenblas-dev liblapacke-dev libkissfft-dev
  libcli11-dev nlohmann-json3-dev zlib1g-dev libcsv-dev libutf8proc-dev
  libmuparser-dev libpng-dev libturbojpeg0-dev libzip-dev
  gnuplot-nox dataset-fashion-mnist
)

test_packages=(libgtest-dev libgmock-dev libboost-math-dev libmpfr-dev libopenmpi-dev openmpi-bin time)

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that you have the equivalents of: $*" >&2
    return
  fi
  local missing=() package sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2 </dev/null
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Debian 12 packages neither of these, so they are the user's to install.
check_toolchain() {
  local compiler=${CXX:-c++} found
  found=$("$compiler" -dumpfullversion 2>/dev/null || true)
  if ! sort -CV <<<$'16\n'"$found"; then
    echo "Tangentia needs GCC 16, but $compiler is ${found:-missing or not GCC}; set CXX to a newer g++." >&2
    exit 1
  fi
  found=$(cmake --version 2>/dev/null | sed -n '1s/.* //p' || true)
  if ! sort -CV <<<$'4.4\n'"$found"; then
    echo "Tangentia needs CMake 4.4, but cmake is ${found:-missing}; put a newer one on the PATH." >&2
    exit 1
  fi
}
check_toolchain

# Clang would otherwise take the standard library of Debian's own GCC.
gcc_library_flag() {
  echo "--gcc-install-dir=$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")"
}

# Configures build/release, with any further CMake arguments.
configure() {
  cmake -S "$root" --preset release --log-level=WARNING "$@" >/dev/null
}

# The same, with the Python package, which build/venvs/tests can import from build/release/python.
configure_with_python() {
  install_packages python3-dev
  python_environment tests "$root/tests/python/requirements.txt"
  configure -DTANGENTIA_BUILD_PYTHON=ON -DPython_EXECUTABLE="$root/build/venvs/tests/bin/python" "$@"
}

# Builds these targets of build/release, or all. It shows its progress, and is silent if there is
# nothing to do. More jobs than cores would only take turns in the caches.
build() {
  NINJA_STATUS='[%f/%t, %e s] ' ninja -C "$root/build/release" -j "$(nproc)" "$@" |
    sed -u '/^ninja: \(Entering\|no work\)/d; /Re-checking globbed/d' >&2
}

# Brings build/release/tangentia up to date.
build_command() {
  install_packages "${build_packages[@]}"
  if [[ ! -f $root/build/release/build.ninja ]]; then
    echo "Building Tangentia, once. That takes under three minutes on two cores." >&2
    configure
  fi
  build tangentia_command
}

# Makes the virtual environment build/venvs/NAME from a requirements file, unless it is current.
python_environment() {
  local folder=$root/build/venvs/$1 requirements=$2
  cmp -s "$requirements" "$folder/requirements.txt" && return
  install_packages python3 python3-venv
  echo "Installing $requirements into $folder" >&2
  python3 -m venv "$folder"
  "$folder/bin/pip" install -q -r "$requirements" >&2
  cp "$requirements" "$folder/requirements.txt"
}

# shellcheck shell=bash
# Installers shared by the scripts in this folder. Each returns non-zero, after
# saying what to do instead, when it cannot install.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
store=$root/.tools
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# Each build that has a record on Linux, as --shell names it. `with-shells --builds` installs them.
# shellcheck disable=SC2034 # The scripts that source this file read these.
{
  shells=(bash sh dash zsh ksh mksh yash busybox fish tcsh nu pwsh)
  other_builds=(
    "bash=$store/bash-4.4.18/bin/bash"
    "bash=$store/bash-5.3/usr/bin/bash"
    "sh=$store/dash-0.5.12/usr/bin/sh"
    "sh=$store/dash-0.5.13/usr/bin/sh"
    "dash=$store/dash-0.5.12/usr/bin/dash"
    "dash=$store/dash-0.5.13/usr/bin/dash"
    "pwsh=$store/pwsh-7.5.1/powershell/pwsh"
  )
}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

# debian PROGRAM[=PACKAGE]...: installs the package of each program that is not on PATH.
debian() {
  local entry
  local -a packages=() as_root=()
  for entry; do
    have "${entry%%=*}" || packages+=("${entry#*=}")
  done
  ((${#packages[@]})) || return 0
  if ! have apt-get; then
    say "missing: ${packages[*]}. Install them with your system's package manager."
    return 1
  fi
  if ((EUID != 0)); then
    if [[ ${EXITPROOF_SUDO:-} != 1 ]]; then
      say "missing: ${packages[*]}. Run 'sudo apt-get install ${packages[*]}', or set EXITPROOF_SUDO=1."
      return 1
    fi
    as_root=(sudo)
  fi
  say "installing ${packages[*]}"
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
}

# conda_forge FOLDER ARGUMENT...: creates $store/FOLDER once, from conda-forge's packages.
conda_forge() {
  local prefix=$store/$1 client
  shift
  # The stamp comes last, so an interrupted install is redone.
  [[ -e $prefix/.installed ]] && return 0
  for client in micromamba mamba conda; do
    have "$client" || continue
    say "installing $*"
    rm -rf "$prefix"
    "$client" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 &&
      touch "$prefix/.installed"
    return
  done
  say "missing: $*. It comes from conda-forge: put micromamba, mamba or conda on PATH."
  return 1
}

# debian_build PROGRAM VERSION 'SUITE...' LIBRARY...: unpacks a program of other Debian suites into
# $store/PROGRAM-VERSION once, and links it to their libraries. The system's packages stay as they are.
debian_build() {
  local program=$1 version=$2 suites=$3 prefix=$store/$1-$2 suite package
  [[ -e $prefix/.installed ]] && return 0
  if [[ ! -e $debian_keyring ]]; then
    say "missing: $program $version. It needs apt and the package debian-archive-keyring."
    return 1
  fi
  debian patchelf || return
  say "installing $program $version"
  rm -rf "$prefix"
  mkdir -p "$prefix/apt/lists/partial" && prefix=$(realpath "$prefix") || return
  # The mirror is the one that the system uses for Debian's own packages.
  # shellcheck disable=SC2016 # apt fills this in.
  local mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$')}
  if [[ -z $mirror ]]; then
    say "missing: $program $version. Set DEBIAN_MIRROR to the address of a Debian mirror."
    return 1
  fi
  for suite in $suites; do
    echo "deb [signed-by=$debian_keyring target=Packages] $mirror $suite main"
  done >"$prefix/apt/sources.list"
  local -a apt=(apt-get -qq -o "APT::Sandbox::User=$(id -un)" -o "Dir::Cache=$prefix/apt"
    -o "Dir::Etc::SourceList=$prefix/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$prefix/apt/lists" -o Dir::State::status=/dev/null)
  "${apt[@]}" update --error-on=any >&2 || return
  (cd "$prefix/apt" && "${apt[@]}" download "$program=$version*" "${@:4}" >&2) || return
  for package in "$prefix"/apt/*.deb; do
    dpkg-deb --extract "$package" "$prefix" || return
  done
  local -a loader=("$prefix"/usr/lib/*-linux-gnu/ld-linux-*)
  patchelf --set-interpreter "${loader[0]}" --set-rpath "${loader[0]%/*}" "$prefix/usr/bin/$program" &&
    rm -r "$prefix/apt" &&
    touch "$prefix/.installed"
}

# npm_package FOLDER SPEC: unpacks one npm package into $store/FOLDER once, running none of it.
npm_package() {
  local prefix=$store/$1 archive
  [[ -e $prefix/.installed ]] && return 0
  if ! have npm; then
    say "missing: $2. It comes from npm: install Node.js."
    return 1
  fi
  say "installing $2"
  rm -rf "$prefix"
  mkdir -p "$prefix" &&
    archive=$(cd "$prefix" && npm pack --silent "$2") &&
    tar -xzf "$prefix/$archive" -C "$prefix" --strip-components=1 &&
    rm "$prefix/$archive" &&
    touch "$prefix/.installed"
}

# expose NAME PATH: puts $store/PATH in $store/bin under NAME.
expose() {
  [[ $store/bin/$1 -ef $store/$2 ]] && return 0
  mkdir -p "$store/bin" && ln -sf "../$2" "$store/bin/$1"
}

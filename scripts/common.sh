# Sourced by the other scripts. Downloads and builds are cached outside the checkout.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/ratchet-dev
mkdir -p "$CACHE"

say() { echo "==> $*" >&2; }
die() { echo "$*" >&2; exit 3; }

# Arguments: a program, then its package for apt, dnf and pacman.
require_program() {
  command -v "$1" >/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  say "Installing $2, for $1."
  if command -v apt-get >/dev/null; then
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" >/dev/null
  elif command -v dnf >/dev/null; then
    "${as_root[@]}" dnf install -y -q "$3"
  elif command -v pacman >/dev/null; then
    "${as_root[@]}" pacman -S --noconfirm --needed "$4"
  else
    die "Install $1 and run this again."
  fi
}

# Arguments: a folder, then the conda-forge packages that it should hold.
conda_prefix() {
  local prefix=$1 conda
  shift
  [ "$(cat "$prefix/installed" 2>/dev/null)" != "$*" ] || return 0
  conda=$(command -v micromamba mamba conda | head -n 1 || true)
  [ -n "$conda" ] || die "The real components come from conda-forge. Install micromamba first."
  say "Installing $*."
  rm -rf "$prefix"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/installed"
}

# Arguments: a folder, a project's folder whose locked packages it should hold, and perhaps a command
# that finishes the installation there.
npm_prefix() (
  local folder=$1 lock=$2/package-lock.json
  cmp --silent "$lock" "$folder/installed" && return
  say "Installing the npm packages of ${2#"$ROOT/"}."
  export PATH=$CACHE/nodejs/bin:$PATH
  mkdir -p "$folder"
  cd "$folder"
  cp "$2"/package*.json .
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  "${3:-true}"
  cp "$lock" installed
)

# Arguments: a folder, then the Debian packages to unpack into it. Nothing is installed.
debian_files() {
  local folder=$1 work archive
  shift
  [ ! -d "$folder" ] || return 0
  say "Fetching $* from Debian."
  work=$(mktemp -d "$folder.XXXXXX")
  [ "$(id -u)" != 0 ] || apt-get update -qq
  (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@")
  for archive in "$work"/*.deb; do dpkg --extract "$archive" "$work"; done
  mv "$work" "$folder"
}

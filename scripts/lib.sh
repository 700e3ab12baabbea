# Shared by the scripts that need more than Rust. Source it; it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that the scripts build or fetch outlive a checkout here.
TOOLS="${XDG_CACHE_HOME:-$HOME/.cache}/savekeep-tools"

# Installs the Debian packages that are missing.
need_packages() {
  local missing=() package
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -eq 0 ] && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The path of the integration tests of the crate in a folder, as `cargo test --workspace` builds them.
test_program() {
  cargo test -q --workspace --locked --no-run --message-format json |
    grep "/$1/tests/it/main.rs\"" | grep -o '"executable":"[^"]*' | cut -d'"' -f4
}

# cross_cargo TARGET COMMAND [ARGS...] runs cargo for another target.
cross_cargo() {
  local target=$1 command=$2
  shift 2
  rustup -q target add "$target"
  cargo "$command" --target "$target" "$@"
}

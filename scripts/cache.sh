# Sourced by the scripts that build environments.
#   FORESTSTOCK_CACHE=DIR   where environments are kept
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=${FORESTSTOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/foreststock}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
digest() { cksum | cut -d' ' -f1; }

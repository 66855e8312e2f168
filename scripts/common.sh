# Sourced by the other scripts: sets ROOT, and puts a working installation on PATH.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$ROOT/scripts/install.sh"
export PATH="${VENV:-$ROOT/.venv}/bin:$PATH"
export PYTHONPATH="$ROOT${PYTHONPATH:+:$PYTHONPATH}" # for `python -m preprocess...`
PLUGIN=$(procsumm user-dir)

# generate OUTPUT ARGUMENT...: run fairseq-generate; OUTPUT appears only when it is whole.
generate() {
  local output=$1
  shift
  fairseq-generate --user-dir "$PLUGIN" "$@" >"$output.partial"
  mv "$output.partial" "$output"
}

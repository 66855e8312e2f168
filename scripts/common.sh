# Sourced by the other scripts: sets ROOT, and puts a working installation on PATH.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$ROOT/scripts/install.sh"
export PATH="${VENV:-$ROOT/.venv}/bin:$PATH"
export PYTHONPATH="$ROOT${PYTHONPATH:+:$PYTHONPATH}" # for `python -m preprocess...`
PLUGIN=$(procsumm user-dir)

# logged LOG COMMAND...: keep a command's output in LOG, and show its end if the command fails.
logged() {
  local log=$1
  shift
  echo "running $1; its log is $log" >&2
  "$@" >>"$log" 2>&1 || { tail -n 20 "$log" >&2; return 1; }
}

# generate OUTPUT ARGUMENT...: run fairseq-generate; OUTPUT appears only when it is whole.
generate() {
  local output=$1
  shift
  rm -f "$output.partial"
  logged "$output.partial" fairseq-generate --user-dir "$PLUGIN" "$@"
  mv "$output.partial" "$output"
}

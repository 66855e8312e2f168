# Sourced by the other scripts: sets ROOT, and puts a working installation on PATH.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$ROOT/scripts/install.sh"
export PATH="${VENV:-$ROOT/.venv}/bin:$PATH"
export PYTHONPATH="$ROOT${PYTHONPATH:+:$PYTHONPATH}" # for `python -m preprocess...`
PLUGIN=$(procsumm user-dir)
INT8=${INT8:+--cpu-int8} # set INT8=1 on a processor without bf16

# logged LOG COMMAND...
logged() { python "$ROOT/scripts/run_logged.py" "$@"; }

# prepare_corpus CONVERTER TASK CORPUS WORK: leaves WORK/records and WORK/data, unless it did before.
prepare_corpus() {
  local records=$4/records
  [[ -d $4/data ]] && return
  python -m "preprocess.$1" "$3" "$records"
  procsumm prepare --task "$2" --destdir "$4/data" \
    --train "$records/train.jsonl" --valid "$records/valid.jsonl" --test "$records/test.jsonl"
}

# generate OUTPUT ARGUMENT...: run fairseq-generate; OUTPUT appears only when it is whole.
generate() {
  local output=$1
  shift
  rm -f "$output.partial"
  logged "$output.partial" fairseq-generate --user-dir "$PLUGIN" "$@"
  mv "$output.partial" "$output"
}

# train FOLDER UPDATES DATA ARGUMENT...: fairseq-train, resuming from FOLDER. The learning rate falls
# to zero and the last weights are used, so it needs no validation.
train() {
  mkdir -p "$1"
  logged "$1/train.log" fairseq-train "$3" --user-dir "$PLUGIN" --save-dir "$1" \
    --optimizer adam --adam-betas '(0.9, 0.99)' --clip-norm 1 --lr-scheduler polynomial_decay \
    --warmup-updates $(($2 / 20)) --total-num-update "$2" --max-update "$2" --disable-validation \
    --num-workers 0 --no-epoch-checkpoints --log-format simple --log-interval 20 "${@:4}"
}

# Sourced by the other scripts: sets ROOT, and puts a working installation on PATH.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$ROOT/scripts/install.sh"
export PATH="${VENV:-$ROOT/.venv}/bin:$PATH"
export PYTHONPATH="$ROOT${PYTHONPATH:+:$PYTHONPATH}" # for `python -m preprocess...`
PLUGIN=$(procsumm user-dir)
INT8=${INT8:+--cpu-int8} # set INT8=1 on a processor without bf16
BART_DECODING="--lenpen 1.3 --no-repeat-ngram-size 3 --max-len-b 40" # of headlines; chosen on valid

# logged LOG COMMAND...
logged() { python "$ROOT/scripts/run_logged.py" "$@"; }

# prepare_corpus CONVERTER TASK CORPUS WORK: leaves WORK/records and WORK/data, unless it did before.
prepare_corpus() {
  local records=$4/records
  [[ -d $4/data ]] && return
  python -m "preprocess.$1" "$3" "$records"
  procsumm prepare --task "$2" --destdir "$4/data" ${PREPARE_FLAGS:-} \
    --train "$records/train.jsonl" --valid "$records/valid.jsonl" --test "$records/test.jsonl"
}

# keep OUTPUT COMMAND...: what the command prints, unless OUTPUT exists. It appears only when whole.
keep() {
  [[ -f $1 ]] && return
  mkdir -p "$(dirname "$1")"
  "${@:2}" >"$1.partial"
  mv "$1.partial" "$1"
}

# generate OUTPUT ARGUMENT...: the same for the log of fairseq-generate.
generate() {
  [[ -f $1 ]] && return
  mkdir -p "$(dirname "$1")"
  rm -f "$1.partial"
  logged "$1.partial" fairseq-generate --user-dir "$PLUGIN" "${@:2}"
  mv "$1.partial" "$1"
}

# train FOLDER UPDATES DATA ARGUMENT...: fairseq-train, resuming from FOLDER. The learning rate falls
# to zero and the last weights are used, so it needs no validation. LAUNCH, such as a torchrun
# command, goes before it, and TRAIN_FLAGS after.
train() {
  [[ $(cat "$1/trained" 2>/dev/null) == "$2" ]] && return
  mkdir -p "$1"
  rm -f "$1"/test*.log
  logged "$1/train.log" ${LAUNCH:-} fairseq-train "$3" --user-dir "$PLUGIN" --save-dir "$1" \
    --optimizer adam --adam-betas '(0.9, 0.99)' --clip-norm 1 --lr-scheduler polynomial_decay \
    --warmup-updates $(($2 / 20)) --total-num-update "$2" --max-update "$2" --disable-validation \
    --num-workers 0 --no-epoch-checkpoints --save-interval-updates $(($2 / 8 + 1)) \
    --keep-interval-updates 1 --log-format simple --log-interval 20 "${@:4}" ${TRAIN_FLAGS:-}
  echo "$2" >"$1/trained"
}

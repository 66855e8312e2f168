#!/usr/bin/env bash
# A named benchmark, from raw data to a table and a page of all its systems. Resumes if rerun, and
# reuses what the training recipes have left in WORK.
# Usage: scripts/benchmark.sh psystory|wikihow|gigaword|duc2004 CORPUS [NAME=OUTPUTS...]
# See docs/benchmarks.md for BUDGET, LAUNCH and the other variables.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
NAME=${1:?name the benchmark} CORPUS=${2:?name the corpus}
BUDGET=${BUDGET:-cpu}
[[ $BUDGET =~ ^(cpu|paper)$ ]] || { echo "BUDGET is cpu or paper" >&2; exit 2; }
for outside in "${@:3}"; do
  [[ $outside == *=* && -f ${outside#*=} ]] || { echo "$outside: expected NAME=FILE" >&2; exit 2; }
done

# budget CPU PAPER
budget() { [[ $BUDGET == cpu ]] && echo "$1" || echo "$2"; }
# The models for DUC-2004 are Gigaword's.
export WORK=${WORK:-$ROOT/runs/${NAME/duc2004/gigaword}$(budget "" -paper)}
OUT=$WORK/benchmark-$NAME
BART_FLAGS="$(budget "" "--fine-tune full --lr 3e-5 --dropout 0.1 --batch-size 16 --fp16") ${TRAIN_FLAGS:-}"
names=() outputs=() scoring=()

system() { names+=("$1") outputs+=("$2"); }

# baselines VIEW TRAIN COUNT UNIT LSTM-UPDATES GENERATION-ARGUMENT...
baselines() {
  local each
  for each in lead textrank; do
    keep "$OUT/$each.txt" python -m scripts.peers.extractive $each "$TEST" "$3" "$4" --view "$1"
    system $each "$OUT/$each.txt"
  done
  "$ROOT/scripts/peers/stock_lstm.sh" "$WORK/stock-lstm" "$1" "${UPDATES:-$5}" "$2" "$TEST" \
    "$OUT/stock-lstm.log" "${@:6}"
  system stock-lstm "$OUT/stock-lstm.log"
}

psystory() {
  UPDATES=${UPDATES:-$(budget 160 2600)} BEAM=$(budget 1 4) TRAIN_FLAGS=$BART_FLAGS \
    "$ROOT/scripts/ablate_psystory.sh" "$CORPUS" plain-bart esgs >&2
  TEST=$WORK/records/test.jsonl
  system plain-bart "$WORK/ablations/plain-bart/test.log"
  system esgs "$WORK/ablations/esgs/test.log"
  baselines global "$WORK/records/train.jsonl" 3 sentences "$(budget 250 2000)" \
    --min-len 13 --max-len-b 60 --no-repeat-ngram-size 3
}

wikihow() {
  local each records=$CORPUS
  if [[ -f $CORPUS ]]; then
    records=$WORK/records
    [[ -f $records/train.jsonl ]] || python -m preprocess.wikihow "$CORPUS" "$records" >&2
  fi
  UPDATES=${UPDATES:-$(budget 100 30000)} BEAM=$(budget 1 4) PROCEDURES=$(budget 240 '$') \
    TESTED=$(budget 150 '$') TRAIN_FLAGS="$(budget "" "--max-step-tokens 256") $BART_FLAGS" \
    "$ROOT/scripts/compare_wikihow.sh" "$records" >&2
  TEST=$WORK/compare/test.jsonl
  for each in plain-bart bart-ctx esgs; do system $each "$WORK/compare/$each/test.log"; done
  baselines step "$WORK/compare/train.jsonl" 1 sentences "$(budget 150 30000)" \
    --max-len-b 40 --no-repeat-ngram-size 3
  scoring=(--view step)
}

# headline_system NAME CHECKPOINT GENERATION-ARGUMENT...
headline_system() {
  generate "$OUT/$1.log" "$DATA" --task entity_guided_summ --path "$2" --batch-size 64 \
    --max-len-b 30 "${@:3}"
  system "$1" "$OUT/$1.log"
}

# trained_bart NAME CHECKPOINT TRAINING-ARGUMENT...: prints CHECKPOINT, or else trains one.
trained_bart() {
  [[ $2 ]] || TRAIN_FLAGS=$BART_FLAGS train "$WORK/$1" "${UPDATES:-$(budget 150 240000)}" \
    "$WORK/data" --task entity_guided_summ --arch guided_bart --criterion weighted_lr \
    --label-smoothing 0.1 --lr 7e-4 --batch-size 16 $INT8 "${@:3}" || exit
  echo "${2:-$WORK/$1/checkpoint_last.pt}"
}

# headlines GIGAWORD WORDS
headlines() {
  local lstm=(--beam 5 --no-repeat-ngram-size 1) plain guided
  local sizes=$(budget "" "--embed-dim 128 --encoder-hidden-dim 256 --lr 1e-3")
  export PREPARE_FLAGS=$(budget "" "--vocab-type word --vocab-size 30000")
  UPDATES=${UPDATES:-$(budget 3000 600000)} "$ROOT/scripts/train_gigaword.sh" "$1" $sizes >&2
  UPDATES=${UPDATES:-$(budget 3400 600000)} RUN=lr_lstm_copy DECODING=$COPY_DECODING \
    "$ROOT/scripts/train_gigaword.sh" "$1" $sizes --copy-source --hide-entities 0.4 >&2
  DATA=$WORK/data
  if [[ $NAME == duc2004 ]]; then
    DATA=$OUT/data
    [[ -d $DATA ]] || {
      python -m preprocess.duc2004 "$CORPUS" "$OUT"
      procsumm prepare --task entity_guided_summ --test "$OUT/test.jsonl" --destdir "$DATA" \
        --vocab-from "$WORK/data"
    } >&2
    TEST=$OUT/test.jsonl scoring=(--preset duc2004)
  else
    TEST=$WORK/records/test.jsonl
    mkdir -p "$OUT"
    cp "$WORK/lr_lstm/test.log" "$OUT/lr-lstm.log"
    cp "$WORK/lr_lstm_copy/test.log" "$OUT/lr-lstm-copy.log"
  fi
  plain=$(trained_bart plain-bart "${PLAIN_BART:-}" --max-guides 0)
  guided=$(trained_bart guided-bart "${GUIDED_BART:-}")
  headline_system plain-bart "$plain" --beam 4 $BART_DECODING $INT8 --source-entities 0
  headline_system guided-bart "$guided" --beam 4 $BART_DECODING $INT8 --source-entities 1
  headline_system lr-lstm "$WORK/lr_lstm/checkpoint_last.pt" "${lstm[@]}"
  headline_system lr-lstm-copy "$WORK/lr_lstm_copy/checkpoint_last.pt" "${lstm[@]}" $COPY_DECODING
  baselines global "$WORK/records/train.jsonl" "$2" words "$(budget 3000 600000)" \
    --max-len-b 30 --no-repeat-ngram-size 1
}

COPY_DECODING="--lenpen 1.25"
case $NAME in
  psystory | wikihow) "$NAME" ;;
  gigaword) headlines "$CORPUS" 8 ;;
  duc2004) headlines "${GIGAWORD:?set GIGAWORD to that corpus, which the models learn from}" 14 ;;
  *) echo "no benchmark is named $NAME" >&2 && exit 2 ;;
esac
for outside in "${@:3}"; do system "${outside%%=*}" "${outside#*=}"; done
procsumm compare --ref "$TEST" --source "$TEST" --hyp "${outputs[@]}" --names "${names[@]}" \
  ${scoring[@]+"${scoring[@]}"} --format "${FORMAT:-text}" --html "$OUT/report.html"
echo "the page is $OUT/report.html" >&2

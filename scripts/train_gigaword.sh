#!/usr/bin/env bash
# The L/R LSTM on Gigaword, from the unpacked download to its test scores. Resumes if rerun.
# Usage: scripts/train_gigaword.sh CORPUS [TRAINING-ARGUMENT...]
# WORK, RUN, UPDATES and DECODING may be set. The default UPDATES suits about 40,000 pairs on two cores.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds Gigaword}
WORK=${WORK:-$ROOT/runs/gigaword}
OUT=$WORK/${RUN:-lr_lstm}
TASK=entity_guided_summ

prepare_corpus gigaword $TASK "$CORPUS" "$WORK"
train "$OUT" "${UPDATES:-3000}" "$WORK/data" --task $TASK --arch lr_lstm --embed-dim 256 \
  --encoder-hidden-dim 128 --dropout 0.2 --criterion weighted_lr --label-smoothing 0.1 \
  --lr 3e-3 --batch-size 64 "${@:2}"

# score NAME GENERATION-ARGUMENT...
score() {
  generate "$OUT/$1.log" "$WORK/data" --task $TASK --path "$OUT/checkpoint_last.pt" \
    --batch-size 64 --beam 5 --max-len-b 30 --no-repeat-ngram-size 1 ${DECODING:-} "${@:2}"
  procsumm score --hyp "$OUT/$1.log" --ref "$WORK/data/test.jsonl"
}
score test
score test-oracle --oracle-entities

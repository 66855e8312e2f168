#!/usr/bin/env bash
# The L/R LSTM on Gigaword, from the unpacked download to its test scores. Resumes if rerun.
# Usage: scripts/train_gigaword.sh CORPUS [TRAINING-ARGUMENT...]
# WORK, RUN and UPDATES may be set. The default UPDATES suits about 40,000 pairs on two cores.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds Gigaword}
WORK=${WORK:-$ROOT/runs/gigaword}
OUT=$WORK/${RUN:-lr_lstm}
UPDATES=${UPDATES:-3000}
TASK=entity_guided_summ

prepare_corpus gigaword $TASK "$CORPUS" "$WORK"
mkdir -p "$OUT"
logged "$OUT/train.log" fairseq-train "$WORK/data" --user-dir "$PLUGIN" --task $TASK \
  --arch lr_lstm --embed-dim 256 --encoder-hidden-dim 128 --dropout 0.2 \
  --criterion weighted_lr --label-smoothing 0.1 \
  --optimizer adam --adam-betas '(0.9, 0.99)' --lr 3e-3 --clip-norm 1 --batch-size 64 \
  --lr-scheduler polynomial_decay --warmup-updates $((UPDATES / 20)) \
  --total-num-update "$UPDATES" --max-update "$UPDATES" \
  --best-checkpoint-metric rouge1 --maximize-best-checkpoint-metric --eval-rouge-max-len 30 \
  --num-workers 0 --no-epoch-checkpoints --log-format simple --log-interval 100 \
  --save-dir "$OUT" "${@:2}"

# score NAME GENERATION-ARGUMENT...
score() {
  generate "$OUT/$1.log" "$WORK/data" --task $TASK --path "$OUT/checkpoint_best.pt" \
    --batch-size 64 --beam 5 --max-len-b 30 --no-repeat-ngram-size 1 "${@:2}"
  procsumm score --hyp "$OUT/$1.log" --ref "$WORK/data/test.jsonl" --source "$WORK/data/test.jsonl"
}
score test
score test-oracle --oracle-entities

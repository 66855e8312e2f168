#!/usr/bin/env bash
# ESGS in global view on PsyStory, from the unpacked download to its test scores. Resumes if rerun.
# Usage: scripts/train_psystory.sh CORPUS [TRAINING-ARGUMENT...]
# WORK, RUN and UPDATES may be set: RUN=plain scripts/train_psystory.sh CORPUS --plain-bart
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds PsyStory}
WORK=${WORK:-$ROOT/runs/psystory}
OUT=$WORK/${RUN:-esgs}
UPDATES=${UPDATES:-400}
TASK=procedural_summarization

prepare_corpus psystory $TASK "$CORPUS" "$WORK"
mkdir -p "$OUT"
# The rate falls to zero and the last weights are used, so training needs no validation.
logged "$OUT/train.log" fairseq-train "$WORK/data" --user-dir "$PLUGIN" --task $TASK \
  --view global --arch esgs_bart --criterion ce_kl_bow --label-smoothing 0.1 \
  --optimizer adam --adam-betas '(0.9, 0.99)' --lr 5e-4 --clip-norm 1 --batch-size 16 \
  --lr-scheduler polynomial_decay --warmup-updates $((UPDATES / 20)) \
  --total-num-update "$UPDATES" --max-update "$UPDATES" --disable-validation \
  --num-workers 0 --no-epoch-checkpoints --log-format simple --log-interval 20 \
  --save-dir "$OUT" "${@:2}"
generate "$OUT/test.log" "$WORK/data" --task $TASK --path "$OUT/checkpoint_last.pt" \
  --batch-size 64 --beam 4 --lenpen 3 --min-len 13 --max-len-b 60
procsumm score --hyp "$OUT/test.log" --ref "$WORK/records/test.jsonl"

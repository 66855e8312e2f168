#!/usr/bin/env bash
# ESGS in global view on PsyStory, from the unpacked download to its test scores. Resumes if rerun.
# Usage: scripts/train_psystory.sh CORPUS [TRAINING-ARGUMENT...]
# WORK, RUN, UPDATES, BEAM and INT8 may be set: RUN=plain scripts/train_psystory.sh CORPUS --plain-bart
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds PsyStory}
WORK=${WORK:-$ROOT/runs/psystory}
OUT=$WORK/${RUN:-esgs}
TASK=procedural_summarization

prepare_corpus psystory $TASK "$CORPUS" "$WORK"
train "$OUT" "${UPDATES:-400}" "$WORK/data" --task $TASK --view global --arch esgs_bart \
  --criterion ce_kl_bow --label-smoothing 0.1 --lr 5e-4 --batch-size 16 $INT8 "${@:2}"
generate "$OUT/test.log" "$WORK/data" --task $TASK --path "$OUT/checkpoint_last.pt" \
  --batch-size 64 --beam "${BEAM:-4}" --lenpen 3 --min-len 13 --max-len-b 60 $INT8
procsumm score --hyp "$OUT/test.log" --ref "$WORK/records/test.jsonl"

#!/usr/bin/env bash
# The shipped summarizers, from wikiHow records to exports and test scores. Resumes if rerun.
# Usage: scripts/train_wikihow.sh RECORDS [STAGE...]   Stages: step, global, score-step, score-global
# WORK, TRACKER, INT8, PROCEDURES, STEP_UPDATES and GLOBAL_UPDATES may be set. The defaults suit two
# cores; with more, raise the last three together.
source "$(dirname "${BASH_SOURCE[0]}")/wikihow_common.sh"
STEP_DECODING=(--min-len 5 --max-len-b 40)
GLOBAL_DECODING=(--max-len-b 40)
STAGES=("${@:2}")
[[ $# -gt 1 ]] || STAGES=(step global score-step score-global)

# Goes on from the ESGS of the comparison with BART.
stage-step() {
  local start=$WORK/compare/esgs/checkpoint_last.pt
  [[ -f $start ]] || PROCEDURES= "$ROOT/scripts/compare_wikihow.sh" "$RECORDS" esgs
  sample step "${PROCEDURES:-1100}" 75 '$'
  prepare_tracked step
  train "$WORK/step/model" "${STEP_UPDATES:-440}" "$WORK/step/data" "${ESGS[@]}" \
    --init-model "$start" --lr 7e-4 --batch-size 20 --train-step-tokens 80 --seed 2
}

stage-global() {
  python -m preprocess.titles "$WORK/step" "$WORK/global"
  prepare_tracked global
  train "$WORK/global/model" "${GLOBAL_UPDATES:-100}" "$WORK/global/data" "${ESGS[@]}" \
    --init-model "$WORK/step/model/checkpoint_last.pt" --view global --no-title \
    --lr 5e-4 --batch-size 8 --train-step-tokens 32
}

# score VIEW NAME GENERATION-ARGUMENT...
score() {
  local log=$WORK/$1/$2.log
  generate "$log" "$WORK/$1/data" --task $TASK --batch-size 64 --beam 4 \
    --path "$WORK/$1/model/checkpoint_last.pt" --check-summaries $INT8 "${@:3}"
  procsumm score --hyp "$log" --ref "$WORK/$1/test.jsonl" --view "$1"
}

stage-score-step() {
  procsumm export "$WORK/step/model/checkpoint_last.pt" "$WORK/esgs-step.safetensors" \
    "${STEP_DECODING[@]}"
  score step test "${STEP_DECODING[@]}"
  score step test-no-title "${STEP_DECODING[@]}" --model-overrides "{'no_title': True}"
}

stage-score-global() {
  procsumm export "$WORK/global/model/checkpoint_last.pt" "$WORK/esgs-global.safetensors" \
    "${GLOBAL_DECODING[@]}"
  score global test "${GLOBAL_DECODING[@]}"
}

for stage in "${STAGES[@]}"; do "stage-$stage"; done

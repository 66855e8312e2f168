#!/usr/bin/env bash
# ProcGPT on OpenPI, from the unpacked download to its export and scores. Resumes if rerun.
# Usage: scripts/train_tracker.sh CORPUS [TRAINING-ARGUMENT...]
# WORK, UPDATES and INT8 may be set.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds OpenPI}
WORK=${WORK:-$ROOT/runs/openpi}

[[ -f $WORK/records/train.jsonl ]] || python -m preprocess.openpi "$CORPUS" "$WORK/records"
train "$WORK/procgpt" "${UPDATES:-400}" "$WORK/records" --task state_tracking --arch procgpt \
  --criterion model --lr 1.5e-3 --batch-size 16 $INT8 "${@:2}"
procsumm export "$WORK/procgpt/checkpoint_last.pt" "$WORK/procgpt.safetensors"
python "$ROOT/scripts/score_states.py" "$WORK/records/test.jsonl" --tracker "$WORK/procgpt.safetensors"

#!/usr/bin/env bash
# ESGS, plain BART, two variants and the paper's five ablations on PsyStory, trained alike.
# Usage: scripts/ablate_psystory.sh CORPUS [SYSTEM...]   Finished systems are not run again.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPUS=${1:?name the folder that holds PsyStory}
export WORK=${WORK:-$ROOT/runs/psystory} UPDATES=${UPDATES:-160} BEAM=${BEAM:-1}
SYSTEMS=("${@:2}")
[[ $# -gt 1 ]] || SYSTEMS=(esgs plain-bart add-to-tokens add-to-tokens+naming
  no-state-attention no-kl-loss no-bow-loss no-entity-path no-step-path)

outputs=()
for system in "${SYSTEMS[@]}"; do
  case $system in
    esgs) flags=() ;;
    add-to-tokens+naming) flags=(--add-to-tokens --naming-weight 0.1) ;;
    *) flags=("--$system") ;;
  esac
  run=ablations/$system
  outputs+=("$WORK/$run/test.log")
  [[ -f $WORK/$run/test.log ]] ||
    RUN=$run "$ROOT/scripts/train_psystory.sh" "$CORPUS" --batch-size 8 ${flags[@]+"${flags[@]}"}
done
procsumm compare --ref "$WORK/records/test.jsonl" --hyp "${outputs[@]}" --names "${SYSTEMS[@]}"

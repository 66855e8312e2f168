#!/usr/bin/env bash
# ESGS, plain BART and BART+CTX in step view on wikiHow, with the same inputs, updates and seed.
# Usage: scripts/compare_wikihow.sh RECORDS [SYSTEM...]   Finished systems are not run again.
# WORK, UPDATES, BEAM, TRACKER and INT8 may be set, and the numbers of PROCEDURES trained and TESTED on.
source "$(dirname "${BASH_SOURCE[0]}")/wikihow_common.sh"
SYSTEMS=("${@:2}")
[[ $# -gt 1 ]] || SYSTEMS=(plain-bart bart-ctx esgs)

sample compare "${PROCEDURES:-240}" 1 "${TESTED:-150}"
prepare_tracked compare
outputs=()
for system in "${SYSTEMS[@]}"; do
  out=$WORK/compare/$system
  outputs+=("$out/test.log")
  [[ -f $out/test.log ]] && continue
  [[ $system == esgs ]] && flag= || flag=--$system
  train "$out" "${UPDATES:-100}" "$WORK/compare/data" "${ESGS[@]}" $flag \
    --lr 7e-4 --batch-size 20 --max-step-tokens 80
  generate "$out/test.log" "$WORK/compare/data" --task $TASK --path "$out/checkpoint_last.pt" \
    --batch-size 64 --beam "${BEAM:-1}" --max-len-b 40 $INT8
done
procsumm compare --ref "$WORK/compare/test.jsonl" --hyp "${outputs[@]}" --names "${SYSTEMS[@]}"

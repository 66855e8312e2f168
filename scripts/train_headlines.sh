#!/usr/bin/env bash
# The shipped guided BART and entity selector, from the corpora to test scores. Resumes if rerun.
# Usage: scripts/train_headlines.sh CORPORA [STAGE...]   Stages: selector, train, score
source "$(dirname "${BASH_SOURCE[0]}")/headlines_common.sh"
STAGES=("${@:2}")
[[ $# -gt 1 ]] || STAGES=(selector train score)
MODEL=$WORK/second/guided

stage-selector() {
  awk 'NR <= 1600 || NR % 12 == 0' "$WORK/records/train.jsonl" | sed 's/, "entities": .*/}/' \
    >"$WORK/records/selector.jsonl"
  prepare_held_out selector --valid "$WORK/records/selector.jsonl"
  python -m scripts.train_selector "$WORK/selector" "$WORK/entity-selector.json"
}

stage-train() {
  train "$WORK/guided" 800 "$WORK/data" "${GUIDED[@]}" --batch-size 32 --lr 7e-4
  prepare_mix "$WORK/second" 0:2000 16000:22000 7000:9500
  local start=(--finetune-from-model "$WORK/guided/checkpoint_last.pt")
  [[ -f $MODEL/checkpoint_last.pt ]] && start=()
  train "$MODEL" 310 "$WORK/second/data" "${GUIDED[@]}" --batch-size 32 --lr 4e-4 --seed 2 \
    ${start[@]+"${start[@]}"}
  procsumm export "$MODEL/checkpoint_last.pt" "$WORK/guided-bart.safetensors" $BART_DECODING
}

# score NAME DATA SCORING-ARGUMENT...: the model's own entities, and then the reference's.
score() {
  local oracle kinds=("" --oracle-entities)
  [[ $1 == gigaword-cased ]] && kinds=(--oracle-entities)
  for oracle in "${kinds[@]}"; do
    generate "$MODEL/test-$1$oracle.log" "$2" --task $TASK --path "$MODEL/checkpoint_last.pt" \
      --batch-size 64 --beam 4 $BART_DECODING --source-entities 1 $oracle $INT8
    procsumm score --hyp "$MODEL/test-$1$oracle.log" --ref "$2/test.jsonl" "${@:3}"
  done
}

# DUC names that corpus's folder, if you have it.
stage-score() {
  local gigaword=${GIGAWORD_WORK:-$ROOT/runs/gigaword}
  local cased=$WORK/records/gigaword-cased/test.jsonl
  keep "$MODEL/test.txt" procsumm headline --model "$WORK/guided-bart.safetensors" --input "$cased" \
    --format json
  procsumm score --hyp "$MODEL/test.txt" --ref "$cased"
  prepare_cased
  score gigaword-cased "$WORK/gigaword-cased"
  prepare_held_out news --test "$WORK/records/news/test.jsonl"
  score news "$WORK/news"
  prepare_corpus gigaword $TASK "$CORPORA/gigaword" "$gigaword"
  score gigaword "$gigaword/data"
  if [[ ${DUC:-} ]]; then
    python -m preprocess.duc2004 "$DUC" "$WORK/records/duc2004"
    prepare_held_out duc2004 --test "$WORK/records/duc2004/test.jsonl"
    score duc2004 "$WORK/duc2004" --preset duc2004
  fi
}

for stage in "${STAGES[@]}"; do "stage-$stage"; done

#!/usr/bin/env bash
# Guided BART against an equally trained plain BART under stock `fairseq-interactive --constraints`.
# Usage: scripts/compare_constraints.sh CORPORA [STAGE...]   Stages: order, oracle, absent
source "$(dirname "${BASH_SOURCE[0]}")/headlines_common.sh"
STAGES=("${@:2}")
[[ $# -gt 1 ]] || STAGES=(order oracle absent)
OUT=$WORK/compare
prepare_cased

# trained NAME TRAINING-ARGUMENT...
trained() {
  train "$OUT/$1" "${UPDATES:-150}" "$WORK/data" "${GUIDED[@]}" --batch-size 16 --lr 7e-4 "${@:2}"
}

# guided NAME RECORDS
guided() { procsumm headline --model "$OUT/$1/checkpoint_last.pt" --input "$2" --no-check; }

stock() { python -m scripts.peers.constrained "$OUT/plain/checkpoint_last.pt" "$1" --beam 4 --max-len-b 40; }

# records SPLIT ENTITIES COUNT
records() { python -m scripts.guided_records "$WORK/gigaword-cased/$1.jsonl" "$2" | sed -n "1,$3p"; }

# both NAME SPLIT ENTITIES COUNT
both() {
  trained plain --max-guides 0
  trained left_to_right
  keep "$OUT/$1.jsonl" records "${@:2}"
  keep "$OUT/$1-guided.txt" guided left_to_right "$OUT/$1.jsonl"
  keep "$OUT/$1-stock.txt" stock "$OUT/$1.jsonl"
  procsumm compare --ref "$OUT/$1.jsonl" --source "$OUT/$1.jsonl" --hyp "$OUT/$1"-{stock,guided}.txt
}

stage-order() {
  local order
  keep "$OUT/valid.jsonl" records valid reference 500
  for order in left_to_right entity_first; do
    trained $order --decoding-order $order
    keep "$OUT/$order.txt" guided $order "$OUT/valid.jsonl"
  done
  echo "ORACLE: the guiding entities come from the references"
  procsumm compare --ref "$OUT/valid.jsonl" --hyp "$OUT"/{left_to_right,entity_first}.txt
}

stage-oracle() {
  echo "ORACLE: the guiding entities come from the references"
  both oracle test reference '$'
}

# Whether an entity is merely stuck on has to be read off OUT/absent-*.txt.
stage-absent() { both absent test absent 100; }

for stage in "${STAGES[@]}"; do "stage-$stage"; done

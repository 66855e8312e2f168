# Sourced by the guided BART recipes. Their first argument holds the corpora `gigaword-cased`,
# `gigaword` and `news`, each a folder of SPLIT.source and SPLIT.target.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPORA=${1:?name the folder that holds gigaword-cased, gigaword and news}
WORK=${WORK:-$ROOT/runs/headlines}
TASK=entity_guided_summ
GUIDED=(--task $TASK --arch guided_bart --criterion weighted_lr --label-smoothing 0.1
  --valid-subset train $INT8)

# prepare_mix FOLDER RANGE RANGE RANGE: leaves FOLDER/records and FOLDER/data, unless it did before.
prepare_mix() {
  [[ -d $1/data ]] && return
  python -m preprocess.headlines "$CORPORA"/{gigaword-cased,gigaword,news} "$1/records" \
    --take "${@:2}"
  procsumm prepare --task $TASK --train "$1/records/train.jsonl" --destdir "$1/data"
}

# prepare_held_out NAME PREPARE-ARGUMENT...: WORK/NAME, unless that is done.
prepare_held_out() {
  [[ -d $WORK/$1 ]] || procsumm prepare --task $TASK --destdir "$WORK/$1" \
    --vocab-from "$WORK/data" --cache "$WORK/entities.sqlite" "${@:2}"
}

prepare_cased() {
  local records=$WORK/records/gigaword-cased
  prepare_held_out gigaword-cased --valid "$records/valid.jsonl" --test "$records/test.jsonl"
}

prepare_mix "$WORK" 0:2000 0:17000 0:7000

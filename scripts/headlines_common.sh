# Sourced by the guided BART recipes. Their first argument holds the corpora `gigaword-cased`,
# `gigaword` and `news`, each a folder of SPLIT.source and SPLIT.target.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
CORPORA=${1:?name the folder that holds gigaword-cased, gigaword and news}
WORK=${WORK:-$ROOT/runs/headlines}
TASK=entity_guided_summ
GUIDED=("$WORK/data" --task $TASK --arch guided_bart --criterion weighted_lr --label-smoothing 0.1
  --valid-subset train --lr 7e-4 $INT8)

if [[ ! -d $WORK/data ]]; then
  python -m preprocess.headlines "$CORPORA"/{gigaword-cased,gigaword,news} "$WORK/records" \
    --most 2000 17000 7000
  procsumm prepare --task $TASK --train "$WORK/records/train.jsonl" --destdir "$WORK/data"
fi

# prepare_held_out NAME PREPARE-ARGUMENT...: WORK/NAME, unless that is done.
prepare_held_out() {
  [[ -d $WORK/$1 ]] || procsumm prepare --task $TASK --destdir "$WORK/$1" \
    --vocab-from "$WORK/data" --cache "$WORK/entities.sqlite" "${@:2}"
}

prepare_cased() {
  local records=$WORK/records/gigaword-cased
  prepare_held_out gigaword-cased --valid "$records/valid.jsonl" --test "$records/test.jsonl"
}

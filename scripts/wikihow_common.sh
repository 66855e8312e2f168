# Sourced by the wikiHow recipes, whose first argument is a folder of records in random order.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
RECORDS=${1:?name the folder of wikiHow records: SPLIT.jsonl, gzipped or not}
WORK=${WORK:-$ROOT/runs/wikihow}
TASK=procedural_summarization
ESGS=(--task $TASK --arch esgs_bart --criterion ce_kl_bow --label-smoothing 0.1 $INT8)

# sample NAME TRAIN VALID TEST: the first so many procedures of each split, in WORK/NAME.
sample() {
  local folder=$WORK/$1 split
  mkdir -p "$folder"
  for split in train valid test; do
    shift
    gzip -cdf "$RECORDS/$split".jsonl* | sed -n "1,$1p" >"$folder/$split.jsonl"
  done
}

# prepare_tracked NAME: WORK/NAME to WORK/NAME/data, unless that is done. No step is tracked twice.
prepare_tracked() {
  local folder=$WORK/$1
  [[ -d $folder/data ]] || logged "$folder/prepare.log" procsumm prepare --task $TASK \
    --destdir "$folder/data" --cache "$WORK/states.sqlite" --tracker "${TRACKER:-procgpt}" \
    --max-states 3 --train "$folder/train.jsonl" --valid "$folder/valid.jsonl" \
    --test "$folder/test.jsonl"
}

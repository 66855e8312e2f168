#!/usr/bin/env bash
# Time and peak memory of `prepare` (entities given) and of the start of training, on a large file.
# Usage: scripts/benchmark_scale.sh [PAIRS]    (default: 3800000; needs 0.6 kB of disk a pair)
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
PAIRS=${1:-3800000}
SAMPLES=$ROOT/examples/headlines
OUT=$(mktemp -d)
trap 'rm -r "$OUT"' EXIT

# The samples over and over, with a dateline that brings them to Gigaword's length.
awk -v pairs="$PAIRS" '{ line[NR] = $0 } END { for (n = 0; n < pairs; n++) {
  copy = line[n % NR + 1]
  sub(/"text": "/, "&Report " n " from the evening desk, as corrected after the second edition went out: ", copy)
  print copy } }' "$SAMPLES/train.jsonl" >"$OUT/train.jsonl"
logged "$OUT/log" procsumm prepare --task entity_guided_summ --destdir "$OUT/data" \
  --train "$OUT/train.jsonl" --valid "$SAMPLES/valid.jsonl"
logged "$OUT/log" fairseq-train "$OUT/data" --user-dir "$PLUGIN" --task entity_guided_summ \
  --arch lr_lstm --criterion weighted_lr --optimizer adam --lr 1e-3 --batch-size 64 \
  --max-update 20 --num-workers 0 --save-dir "$OUT/model"

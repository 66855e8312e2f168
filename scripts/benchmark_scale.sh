#!/usr/bin/env bash
# Time and peak memory of `prepare` (entities given) and of the start of training, on a large file.
# Usage: scripts/benchmark_scale.sh [PAIRS]    (default: 3800000; needs 0.6 kB of disk a pair)
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
PAIRS=${1:-3800000}
SAMPLES=$ROOT/examples/headlines
OUT=$(mktemp -d)
trap 'rm -r "$OUT"' EXIT

# The samples over and over, with a dateline that brings them to Gigaword's length.
python - "$SAMPLES/train.jsonl" "$PAIRS" >"$OUT/train.jsonl" <<'PYTHON'
import itertools, sys
with open(sys.argv[1], encoding="utf-8") as lines, open(1, "w", encoding="utf-8") as out:
    for number, line in zip(range(int(sys.argv[2])), itertools.cycle(lines)):
        dateline = f"Report {number} from the evening desk, as corrected after the second edition: "
        out.write(line.replace('"text": "', '"text": "' + dateline, 1))
PYTHON
logged "$OUT/log" procsumm prepare --task entity_guided_summ --destdir "$OUT/data" \
  --train "$OUT/train.jsonl" --valid "$SAMPLES/valid.jsonl"
logged "$OUT/log" fairseq-train "$OUT/data" --user-dir "$PLUGIN" --task entity_guided_summ \
  --arch lr_lstm --criterion weighted_lr --optimizer adam --lr 1e-3 --batch-size 64 \
  --max-update 20 --num-workers 0 --save-dir "$OUT/model"

#!/usr/bin/env bash
# How the time and peak memory of `procsumm` grow with ten times the input, on the shipped models.
# Usage: scripts/benchmark_growth.sh [procedure] [procedures] [headlines]
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
OUT=$(mktemp -d)
trap 'rm -r "$OUT"' EXIT

# lines SAMPLES COUNT: their texts over and over, numbered so that no two are alike.
lines() {
  python - "$ROOT/examples/$1/train.jsonl" "$2" <<'PYTHON'
import itertools, json, sys
with open(sys.argv[1], encoding="utf-8") as file, open(1, "w", encoding="utf-8") as out:
    texts = [each["text"] for record in map(json.loads, file) for each in record.get("steps", [record])]
    for number, text in zip(range(1, 1 + int(sys.argv[2])), itertools.cycle(texts)):
        print(f"{number}. {text} ({number})", file=out)
PYTHON
}

procedure() {
  for count in 100 1000; do
    echo "one procedure of $count bare steps" >&2
    lines procedures $count >"$OUT/steps.md"
    logged "$OUT/log" procsumm summarize "$OUT/steps.md"
  done
}

procedures() {
  for count in 1000 10000; do
    echo "$count steps in procedures of ten, with two states each, greedily" >&2
    lines procedures $count | python -c '
import json, sys
def step(text):
    words = text.split()
    states = [{"entity": name, "before": words[0], "after": words[-1]} for name in words[2:4]]
    return {"text": " ".join(words), "states": states}
for steps in zip(*[map(step, sys.stdin)] * 10):
    print(json.dumps({"steps": steps}))' >"$OUT/steps.jsonl"
    logged "$OUT/log" procsumm summarize "$OUT/steps.jsonl" --beam 1
  done
}

headlines() {
  for count in 1000 10000; do
    echo "$count headlines with an entity, greedily" >&2
    lines headlines $count >"$OUT/news.txt"
    logged "$OUT/log" procsumm headline --input "$OUT/news.txt" --entity Oslo --beam 1
  done
}

for part in ${@:-procedure procedures headlines}; do "$part"; done

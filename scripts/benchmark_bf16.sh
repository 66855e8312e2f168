#!/usr/bin/env bash
# ESGS's training speed in fp32 and under bf16 autocast, on the same batches.
# Usage: scripts/benchmark_bf16.sh PREPARED-FOLDER [TRAINING-ARGUMENT...]    (UPDATES may be set)
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
DATA=${1:?name a folder prepared for procedural_summarization}
UPDATES=${UPDATES:-11}
OUT=$(mktemp -d)
trap 'rm -r "$OUT"' EXIT

python -c 'from fairseq_procsumm.modules.autocast import cpu_has_bf16 as has
print("this processor", "has" if has() else "only emulates", "bf16")'
for mode in never always; do
  logged "$OUT/$mode.log" fairseq-train "$DATA" --user-dir "$PLUGIN" --cpu --cpu-bf16 $mode \
    --task procedural_summarization --arch esgs_bart --criterion ce_kl_bow \
    --optimizer adam --lr 5e-4 --batch-size 16 --max-update "$UPDATES" --num-workers 0 \
    --disable-validation --no-save --save-dir "$OUT" --log-format json --log-interval 1 "${@:2}"
  # fairseq gives no rate for the first update, which also warms up.
  grep -F '| train_inner |' "$OUT/$mode.log" | tail -n +2 | python -c '
import json, statistics, sys
rates = [float(json.loads(line[line.index("{") :])["wps"]) for line in sys.stdin]
print(f"--cpu-bf16 {sys.argv[1]}: median {statistics.median(rates):.1f} summary tokens a second",
      f"({min(rates):.1f} to {max(rates):.1f})")' $mode
done

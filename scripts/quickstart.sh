#!/usr/bin/env bash
# Runs the shipped models on a runbook and a sentence. Then prepares the samples in examples/, and
# trains, generates and scores both systems.
# Usage: scripts/quickstart.sh [FOLDER]    (default: runs/quickstart)
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
OUT=${1:-$ROOT/runs/quickstart}

# demo SAMPLES TASK UPDATES TRAINING-ARGUMENT...
demo() {
  local samples=$ROOT/examples/$1 work=$OUT/$1 task=$2 updates=$3
  shift 3
  procsumm prepare --task "$task" --destdir "$work/data" --overwrite \
    --train "$samples/train.jsonl" --valid "$samples/valid.jsonl" --test "$samples/test.jsonl"
  rm -f "$work/model/checkpoint_last.pt" "$work/test.log"
  logged "$work/train.log" fairseq-train "$work/data" --user-dir "$PLUGIN" --task "$task" "$@" \
    --optimizer adam --clip-norm 1 --num-workers 0 --lr-scheduler polynomial_decay \
    --max-update "$updates" --total-num-update "$updates" --warmup-updates $((updates / 10)) \
    --validate-interval "$updates" --save-interval "$updates" --no-epoch-checkpoints \
    --save-dir "$work/model"
  generate "$work/test.log" "$work/data" --task "$task" --path "$work/model/checkpoint_last.pt" \
    --beam 4 --max-len-b 30 --no-repeat-ngram-size 3
  echo
  grep -E '^[SD]-' "$work/test.log" | sort -s -t- -k2,2n |
    awk -F'\t' '/^S/ { print "source:  " $2 } /^D/ { print "summary: " $3 "\n" }'
  procsumm score --hyp "$work/test.log" --ref "$samples/test.jsonl" --source "$samples/test.jsonl"
}

echo "== The shipped ESGS, without training: procsumm summarize examples/restore-database.md"
procsumm summarize "$ROOT/examples/restore-database.md"

echo
echo "== The shipped guided BART: procsumm headline TEXT --entity Oslo --entity recall"
procsumm headline --entity Oslo --entity recall \
  "Quillon said on Monday that it will recall 40,000 kettles sold in Oslo after reports of burns."

echo
echo "== ESGS: training goes on from the shipped weights, on 28 steps"
demo procedures procedural_summarization 10 --init-model esgs-step \
  --arch esgs_bart --criterion ce_kl_bow --lr 2e-4 --batch-size 8

echo
echo "== L/R LSTM: a headline around an entity that training never saw"
demo headlines entity_guided_summ 300 \
  --arch lr_lstm --criterion weighted_lr --lr 4e-3 --batch-size 16 \
  --encoder-hidden-dim 64 --decoder-hidden-dim 128

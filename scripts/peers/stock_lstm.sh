#!/usr/bin/env bash
# Stock fairseq's attention LSTM, at the size of the L/R LSTM's recipe. Resumes if rerun.
# Usage: scripts/peers/stock_lstm.sh OUT VIEW UPDATES TRAIN TEST LOG [GENERATION-ARGUMENT...]
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
OUT=$1 VIEW=$2 UPDATES=$3 TRAIN=$4 TEST=$5 LOG=$6
PAIR=(--source-lang source --target-lang target)
mkdir -p "$OUT"

# binarize SPLIT RECORDS PREPROCESS-ARGUMENT...
binarize() {
  python -m scripts.peers.subwords "$2" "$OUT/$1" "$OUT/sentencepiece.model" --view "$VIEW"
  rm -rf "$OUT/$1-data"
  logged "$OUT/preprocess.log" fairseq-preprocess "${PAIR[@]}" "--$1pref" "$OUT/$1" \
    --destdir "$OUT/$1-data" --joined-dictionary "${@:3}"
}

[[ -f $LOG ]] && exit
[[ -f $OUT/train.log ]] || binarize train "$TRAIN"
train "$OUT" "$UPDATES" "$OUT/train-data" --task translation "${PAIR[@]}" --valid-subset train \
  --arch lstm --encoder-bidirectional --encoder-hidden-size 128 --decoder-hidden-size 256 \
  --{encoder-embed,decoder-embed,decoder-out-embed}-dim=256 --share-all-embeddings \
  --dropout 0.2 --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
  --lr 3e-3 --batch-size 64
binarize test "$TEST" --srcdict "$OUT/train-data/dict.source.txt"
generate "$LOG" "$OUT/test-data" --path "$OUT/checkpoint_last.pt" --post-process sentencepiece \
  --batch-size 64 --beam 5 "${@:7}"

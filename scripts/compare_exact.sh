#!/usr/bin/env bash
# What the int8 path costs in ROUGE: the shipped models with and without --exact. Resumes if rerun.
# Usage: scripts/compare_exact.sh PROCEDURES ARTICLES   Both are records with references.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
PROCEDURES=${1:?name a file of procedures} ARTICLES=${2:?name a file of articles}
WORK=${WORK:-$ROOT/runs/exact}

# both NAME REFERENCES PROCSUMM-ARGUMENT...
both() {
  keep "$WORK/$1/exact.jsonl" procsumm "${@:3}" "$2" --format json --exact
  keep "$WORK/$1/int8.jsonl" procsumm "${@:3}" "$2" --format json
  procsumm compare --hyp "$WORK/$1"/{exact,int8}.jsonl --ref "$2"
}

both steps "$PROCEDURES" summarize
both headlines "$ARTICLES" headline --input

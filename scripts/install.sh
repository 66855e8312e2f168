#!/usr/bin/env bash
# Builds .venv in the checkout (or $VENV) with the tested versions. Does nothing when up to date.
# PYTHON names the interpreter. A torch that is already in the environment is kept if it fits.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
VENV=${VENV:-$PWD/.venv}
wanted=$({ pwd; cat setup.py constraints.txt procsumm_fairseq_compat.pth; } | cksum)
[[ $(cat "$VENV/installed" 2>/dev/null) == "$wanted" ]] && exit

supported() {
  "$1" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null
}

if [[ ! -x $VENV/bin/pip ]]; then
  for python in ${PYTHON:-python3 python3.12 python3.11 python3.10} ""; do
    [[ -n $python ]] || { echo "needs Python 3.10 to 3.12; name one in PYTHON" >&2; exit 1; }
    supported "$python" && break
  done
  "$python" -m venv "$VENV"
fi

install() { "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2; }
echo "installing into $VENV; fairseq compiles, which takes a few minutes" >&2
install pip==23.2.1 # 24.1 and later reject the metadata of omegaconf 2.0, which fairseq needs
install --constraint constraints.txt torch
install --constraint constraints.txt --editable '.[dev,stopwords]'
echo "$wanted" >"$VENV/installed"

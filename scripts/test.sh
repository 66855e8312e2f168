#!/usr/bin/env bash
# Installs what is missing, then runs ruff, mypy and pytest. Arguments go to pytest.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$ROOT"
ruff check .
ruff format --check .
mypy
pytest --numprocesses auto --maxprocesses 4 --dist worksteal "$@"

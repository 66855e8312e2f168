"""The flags of the commands that run a trained model."""

import argparse
from pathlib import Path
from typing import Any

_MODEL_OPTIONS = ("model", "bart", "beam", "nbest", "max_words", "check", "device", "exact")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--max-words", type=_positive, metavar="N", help="the longest summary")
    add("--nbest", type=_positive, metavar="N", help="give up to N - 1 alternatives too")
    add = parser.add_argument_group("the model").add_argument
    add("--model", metavar="PATH", help="a checkpoint or an exported model (the shipped one)")
    add("--bart", metavar="MODEL", help="hub name or folder of the model's base model")
    add("--beam", type=_positive, metavar="N", help="beam size (4)")
    add("--device", help="such as cpu or cuda:1 (a GPU if there is one)")
    add("--exact", action="store_true", help="on a CPU, summarize in fp32 and not in int8; slower")
    add(
        "--no-check",
        dest="check",
        action="store_false",
        help="take the search's best summary without checking it against the source",
    )


def given_options(arguments: argparse.Namespace, *more: str) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in (*_MODEL_OPTIONS, *more)}
    return {name: value for name, value in values.items() if value is not None}


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("must be a whole number from 1 to 1000")
    return int(text)

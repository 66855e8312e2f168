"""Make records for global view: each procedure's title becomes the summary to learn."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Procedure, read_json_lines
from preprocess.splits import corpus_parser, first_present, write_splits


def titled(path: Path) -> Iterator[Procedure]:
    def parse(value: object) -> Procedure:
        procedure = Procedure.from_json(value)
        if not procedure.title:
            raise InputError('the procedure has no "title"')
        return replace(procedure, title=None, summary=procedure.title)  # a target is no input

    return read_json_lines(path, parse)


def convert(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    paths = {name: first_present(folder, f"{name}.jsonl") for name in ("train", "valid", "test")}
    if not any(paths.values()):
        raise InputError(f"{folder} has no train.jsonl, valid.jsonl or test.jsonl")
    if folder.resolve() == arguments.destination.resolve():
        raise InputError("the destination must be another folder")
    write_splits({name: titled(p) for name, p in paths.items() if p}, arguments.destination)


if __name__ == "__main__":
    sys.exit(run_command("titles", lambda: convert(corpus_parser(__doc__).parse_args())))

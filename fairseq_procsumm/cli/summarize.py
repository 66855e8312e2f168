"""Summarize the procedures in files of records with a trained model."""

import argparse
import sys
from pathlib import Path

from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW
from fairseq_procsumm.records import Procedure, json_line, read_records
from fairseq_procsumm.text import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="JSON Lines records")
    add("--model", required=True, metavar="PATH", help="a checkpoint or an exported model")
    add("--view", choices=[STEP_VIEW, GLOBAL_VIEW], help="refuse a model of the other view")
    add("--bart", metavar="MODEL", help="the base model's hub name or folder, if it has moved")
    add("--beam", type=int, default=4, metavar="N", help="beam size (4)")
    add("--format", choices=["text", "json"], default="text")


def run(arguments: argparse.Namespace) -> None:
    procedures = [each for path in arguments.files for each in read_records(path, Procedure)]

    from tqdm import tqdm

    from fairseq_procsumm import ProcedureSummarizer

    options = {name: getattr(arguments, name) for name in ("view", "bart", "beam")}
    summarizer = ProcedureSummarizer.load(arguments.model, **options)
    done = summarizer.stream(procedures)
    progress = tqdm(done, total=len(procedures), unit=" procedures", leave=False, disable=None)
    for number, procedure in enumerate(progress):
        if arguments.format == "json":
            text = json_line(procedure.to_json())
        else:
            text = "\n" * bool(number) + _outline(procedure, summarizer.view)
        progress.write(text, file=sys.stdout, end="")


def _outline(procedure: Procedure, view: str) -> str:
    lines = [one_line(procedure.title)] if procedure.title else []
    if view == STEP_VIEW:
        lines += [f"{number}. {step.summary}" for number, step in enumerate(procedure.steps, 1)]
    else:
        lines.append(procedure.summary or "")
    return "".join(f"{line}\n" for line in lines)

"""Summarize the procedures in Markdown, HTML, text, CSV or JSON Lines files."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_procsumm.cli.model_options import add_model_arguments, given_options
from fairseq_procsumm.cli.start_up import lasting_objects
from fairseq_procsumm.cli.tracker_options import TRACKER_OPTIONS, add_tracker_arguments
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW
from fairseq_procsumm.records import Procedure, json_line

if TYPE_CHECKING:
    from fairseq_procsumm.documents.reading import Document

Summarized = Iterable[tuple["Document", Iterable[Procedure]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="files, folders, or - for standard input",
    )
    add("--view", choices=[STEP_VIEW, GLOBAL_VIEW], help="a summary a step (step), or of the whole")
    add("--format", choices=["text", "json", "markdown", "html"], default="text")
    add(
        "--input-format",
        choices=["markdown", "html", "text", "table", "records"],
        help="by default a file's name says, or else its content",
    )
    add_model_arguments(parser)
    add_tracker_arguments(parser.add_argument_group("entity states"))


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from fairseq_procsumm.cli.output import results

    documents, failures = _read(arguments)
    if documents:
        with lasting_objects():
            from fairseq_procsumm import ProcedureSummarizer

        summarizer = ProcedureSummarizer.load(**given_options(arguments, "view", *TRACKER_OPTIONS))
        total = sum(document.steps for document in documents)
        progress = tqdm(total=total, unit=" steps", leave=False, disable=None)

        def summarized(document: "Document") -> Iterator[Procedure]:
            for procedure in summarizer.stream(document.procedures):
                progress.update(len(procedure.steps))
                yield procedure

        with progress, results(arguments.output) as write:
            done = ((document, summarized(document)) for document in documents)
            for text in _formatted(done, arguments, summarizer.view == STEP_VIEW, len(documents)):
                write(text)
    if failures:
        raise InputError("\nprocsumm: error: ".join(failures))


def _read(arguments: argparse.Namespace) -> tuple[list["Document"], list[str]]:
    from fairseq_procsumm.documents.reading import document_paths, read_document
    from fairseq_procsumm.files import STANDARD_INPUT

    if not arguments.files and sys.stdin.isatty():
        raise InputError("name a file or a folder, or pipe a document in")
    documents, failures, paths = [], [], []
    for given in arguments.files or [STANDARD_INPUT]:
        try:
            paths += document_paths(given)
        except InputError as error:
            failures.append(str(error))
    for path in paths:
        try:
            documents.append(read_document(path, kind=arguments.input_format))
        except InputError as error:
            failures.append(str(error))
    output = arguments.output
    if output and output.exists() and any(p.exists() and p.samefile(output) for p in paths):
        keeps_all = arguments.format == "markdown" and all(d.markdown for d in documents)
        if len(paths) > 1 or not keeps_all:
            raise InputError(f"{output} is also an input; only Markdown can be summarized in place")
    return documents, failures


def _formatted(
    done: Summarized, arguments: argparse.Namespace, by_step: bool, files: int
) -> Iterator[str]:
    from fairseq_procsumm.documents.writing import markdown, outline
    from fairseq_procsumm.text import printable

    if arguments.format == "html":
        from fairseq_procsumm.documents.page import page

        yield page([each for _, procedures in done for each in procedures], by_step=by_step)
        return
    is_terminal = arguments.output is None and sys.stdout.isatty()
    width, gap = shutil.get_terminal_size().columns if is_terminal else None, ""
    for document, procedures in done:
        if arguments.format == "json":
            yield from (json_line(each.to_json()) for each in procedures)
        elif arguments.format == "markdown":
            yield gap + markdown(document, list(procedures), by_step=by_step)
            gap = "\n\n"
        else:
            heading = f"==> {printable(document.name)} <==\n" * (files > 1)
            for procedure in procedures:
                yield gap + heading + outline(procedure, by_step=by_step, width=width)
                gap, heading = "\n", ""

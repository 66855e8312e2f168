"""Compare systems on the same references, with paired significance tests against the first."""

import argparse
import json
from pathlib import Path

from fairseq_procsumm.cli.scoring_options import FILE_KINDS, add_scoring_arguments, evaluate_files
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import atomic_writer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--hyp",
        required=True,
        nargs="+",
        action="extend",
        type=Path,
        metavar="FILE",
        help=f"a file for each system: {FILE_KINDS}",
    )
    add("--names", nargs="+", metavar="NAME", help="what to call the systems (their file names)")
    add_scoring_arguments(parser)
    add("--format", choices=["text", "json", "markdown", "latex"], default="text")
    add("--html", type=Path, metavar="FILE", help="also write a page with charts and examples")


def run(arguments: argparse.Namespace) -> None:
    if arguments.names and len(arguments.names) != len(arguments.hyp):
        raise InputError(f"{len(arguments.names)} --names for {len(arguments.hyp)} --hyp files")
    inputs = filter(None, [*arguments.hyp, *arguments.ref, arguments.source])
    if arguments.html and arguments.html.resolve() in map(Path.resolve, inputs):
        raise InputError(f"--html would replace the input {arguments.html}")
    evaluation = evaluate_files(arguments, arguments.hyp, arguments.names)

    from fairseq_procsumm.evaluation.comparison_page import comparison_page
    from fairseq_procsumm.evaluation.reports import comparison_json, comparison_table

    if arguments.format == "json":
        print(json.dumps(comparison_json(evaluation)))
    else:
        print(comparison_table(evaluation, arguments.format))
    if arguments.html:
        with atomic_writer(arguments.html) as file:
            file.write(comparison_page(evaluation))

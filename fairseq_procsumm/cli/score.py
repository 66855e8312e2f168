"""Score one system's summaries: ROUGE and BLEU, with intervals and a signature."""

import argparse
import json
from pathlib import Path

from fairseq_procsumm.cli.scoring_options import FILE_KINDS, add_scoring_arguments, evaluate_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hyp", required=True, type=Path, metavar="FILE", help=FILE_KINDS)
    add_scoring_arguments(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text")


def run(arguments: argparse.Namespace) -> None:
    evaluation = evaluate_files(arguments, [arguments.hyp])

    from fairseq_procsumm.evaluation.reports import score_json, score_text

    is_json = arguments.format == "json"
    print(json.dumps(score_json(evaluation)) if is_json else score_text(evaluation))

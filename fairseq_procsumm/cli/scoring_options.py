"""The arguments that `score` and `compare` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_procsumm.annotation.named_entities import AUTO
from fairseq_procsumm.evaluation.presets import DEFAULT_PRESET, PRESETS
from fairseq_procsumm.hub import BERT_BASE
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW

if TYPE_CHECKING:
    from fairseq_procsumm.evaluation.scoring import Evaluation

FILE_KINDS = "plain lines, records, or a fairseq-generate log"


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--ref",
        required=True,
        nargs="+",
        action="extend",
        type=Path,
        metavar="FILE",
        help=f"references, a file for each set: {FILE_KINDS}",
    )
    add(
        "--source",
        type=Path,
        metavar="FILE",
        help="the inputs; adds unsupported numbers and, for records or a prepared SPLIT.jsonl, "
        "the inclusion of guiding entities",
    )
    add("--preset", choices=list(PRESETS), default=DEFAULT_PRESET, help="ROUGE's options")
    add("--view", choices=[STEP_VIEW, GLOBAL_VIEW], help="which summaries of procedures to read")
    add(
        "--entities",
        nargs="?",
        const=AUTO,
        metavar="MODEL",
        help="add the entity metrics, by BERT NER or by this tagger",
    )
    add(
        "--train-data",
        type=Path,
        metavar="DIR",
        help="the prepared training folder, to tell seen entities from novel; implies --entities",
    )
    add(
        "--bert-reo",
        nargs="?",
        const=BERT_BASE,
        metavar="MODEL",
        help=f"add relevance, extraness and omission, by {BERT_BASE} or by this model",
    )


def evaluate_files(
    arguments: argparse.Namespace, hypotheses: Sequence[Path], names: Sequence[str] | None = None
) -> "Evaluation":
    from fairseq_procsumm.evaluation.corpus import read_corpus

    corpus = read_corpus(
        hypotheses, arguments.ref, source=arguments.source, view=arguments.view, names=names
    )

    from fairseq_procsumm.evaluation.scoring import ScoreOptions, evaluate

    options = ScoreOptions(
        preset=arguments.preset,
        ner_model=arguments.entities or (AUTO if arguments.train_data else None),
        train_data=arguments.train_data,
        bert_reo=arguments.bert_reo,
    )
    return evaluate(corpus, options)

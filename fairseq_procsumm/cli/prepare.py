"""Turn records, or line-aligned source and target files, into a folder for fairseq."""

import argparse
import re
from pathlib import Path

from fairseq_procsumm.cli.tracker_options import TRACKER_OPTIONS, add_tracker_arguments
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.hub import BART_BASE
from fairseq_procsumm.names import HEADLINE_TASK, PROCEDURE_TASK

_SPLITS = ("train", "valid", "test")
_VOCABULARY_OPTIONS = ("vocab_type", "vocab_size", "entity_vocab_size")
_TASK_OPTIONS = {
    PROCEDURE_TASK: ("bart", *TRACKER_OPTIONS, "min_entities", "shard", "cache"),
    HEADLINE_TASK: (*_VOCABULARY_OPTIONS, "vocab_from", "ner_model", "cache"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", required=True, choices=list(_TASK_OPTIONS))
    for split in _SPLITS:
        parser.add_argument(
            f"--{split}",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="JSON Lines records; or SOURCE TARGET; or X, for X.source and X.target",
        )
    parser.add_argument("--destdir", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace a prepared folder")
    parser.add_argument(
        "--cache", type=Path, metavar="FILE", help="keep found states or entities for later runs"
    )

    group = parser.add_argument_group(PROCEDURE_TASK)
    add_tracker_arguments(group)
    add = group.add_argument
    add("--min-entities", type=int, metavar="N", help="leave out training procedures with fewer")
    add(
        "--shard",
        type=_shard,
        metavar="I/N",
        help="only track this share of the procedures; then run once more without --shard",
    )
    add("--bart", metavar="MODEL", help=f"hub name or folder, for its tokenizer ({BART_BASE})")

    add = parser.add_argument_group(HEADLINE_TASK).add_argument
    add("--vocab-type", choices=["bpe", "unigram", "word"], help="sentencepiece model (bpe)")
    add("--vocab-size", type=int, metavar="N", help="the most pieces to learn (8000)")
    add("--entity-vocab-size", type=int, metavar="N", help="the most entities to embed (30000)")
    add("--vocab-from", type=Path, metavar="DIR", help="reuse a prepared folder's vocabularies")
    add(
        "--ner-model",
        metavar="MODEL",
        help="hub name or folder of a BERT tagger; 'none' finds no entities; 'auto', the default, "
        "takes dslim/bert-base-NER, or its -uncased twin for lower-cased text",
    )


def _shard(text: str) -> dict[str, int]:
    shard, shards = map(int, text.split("/")) if re.fullmatch(r"\d+/\d+", text) else (0, 0)
    if not 1 <= shard <= shards:
        raise argparse.ArgumentTypeError("write it as in 2/4: the second of four shards")
    return {"shard": shard, "shards": shards}


def run(arguments: argparse.Namespace) -> None:
    options = _task_options(arguments)
    if not any(getattr(arguments, split) for split in _SPLITS):
        raise InputError("give at least one of --train, --valid and --test")

    from fairseq_procsumm.preparation.articles import ArticleOptions, prepare_articles
    from fairseq_procsumm.preparation.procedures import (
        ProcedureOptions,
        prepare_procedures,
        track_shard,
    )
    from fairseq_procsumm.preparation.sources import SplitSource

    sources = [
        SplitSource.find(split, paths) for split in _SPLITS if (paths := getattr(arguments, split))
    ]
    destination, overwrite = arguments.destdir, arguments.overwrite
    if shard := options.pop("shard", None):
        print(track_shard(sources, destination, ProcedureOptions(**options), **shard))
        return
    if arguments.task == PROCEDURE_TASK:
        tracking = ProcedureOptions(**options)
        manifest = prepare_procedures(sources, destination, tracking, overwrite=overwrite)
    else:
        chosen = ArticleOptions(**options)
        manifest = prepare_articles(sources, destination, chosen, overwrite=overwrite)
    counts = ", ".join(f"{count:,} {split}" for split, count in manifest.splits.items())
    print(f"{destination}: {counts}")


def _task_options(arguments: argparse.Namespace) -> dict:
    """The options that were given. One that would have no effect is an error."""
    given = {
        name: value
        for names in _TASK_OPTIONS.values()
        for name in names
        if (value := getattr(arguments, name)) is not None
    }
    for name in given:
        flag = "--" + name.replace("_", "-")
        if name not in _TASK_OPTIONS[arguments.task]:
            raise InputError(f"{flag} does not apply to --task {arguments.task}")
        if name in _VOCABULARY_OPTIONS and "vocab_from" in given:
            raise InputError(f"{flag} cannot be combined with --vocab-from")
    return given

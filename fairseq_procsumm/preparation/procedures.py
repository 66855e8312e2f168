"""Prepares procedures: finds their missing states, and stores them with their lengths in tokens."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fairseq_procsumm.annotation.cache import AnnotationCache
from fairseq_procsumm.data.prepared import NO_SUMMARY, Manifest, Row, write_split
from fairseq_procsumm.data.tokenizers import BartTokenizer, Tokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.hub import BART_BASE
from fairseq_procsumm.names import PROCEDURE_TASK
from fairseq_procsumm.preparation.sources import TRAIN, SplitSource, require_records
from fairseq_procsumm.preparation.staging import check_destination, staged, work_folder
from fairseq_procsumm.records import Procedure
from fairseq_procsumm.text import loose_key
from fairseq_procsumm.tracking.states import StateFinder, TrackerOptions

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ProcedureOptions(TrackerOptions):
    bart: str = BART_BASE
    min_entities: int = 0
    cache: Path | None = None


def prepare_procedures(
    sources: Sequence[SplitSource],
    destination: Path,
    options: ProcedureOptions,
    *,
    overwrite: bool = False,
) -> Manifest:
    check_destination(destination, overwrite=overwrite)
    totals = _checked_totals(sources)
    tokenizer = BartTokenizer.from_pretrained(options.bart)
    work = work_folder(destination)
    with (
        staged(destination, overwrite=overwrite) as draft,
        closing(AnnotationCache(options.cache or work / "annotations.sqlite")) as cache,
    ):
        for shard in sorted(work.glob("shard-*.sqlite")):
            cache.absorb(shard)
        finder, kept = StateFinder(options, cache), {}
        for source in sources:
            procedures = finder.stream(source.records(Procedure, total=totals[source.name]))
            if source.name == TRAIN and options.min_entities:
                procedures = _with_enough_entities(procedures, options.min_entities)
            rows = (_measured(each, tokenizer) for each in procedures)
            kept[source.name] = write_split(draft, source.name, rows)
        finder.report()
        (draft / tokenizer.file_name).write_bytes(tokenizer.serialized)
        manifest = Manifest(PROCEDURE_TASK, tokenizer.file_name, kept)
        manifest.write(draft)
    return manifest


def track_shard(
    sources: Sequence[SplitSource],
    destination: Path,
    options: ProcedureOptions,
    *,
    shard: int,
    shards: int,
) -> Path:
    """Track every `shards`-th procedure, into a file that `prepare_procedures` takes over."""
    totals = _checked_totals(sources)
    work_folder(destination).mkdir(parents=True, exist_ok=True)
    path = options.cache or work_folder(destination) / f"shard-{shard}-of-{shards}.sqlite"
    every = chain.from_iterable(s.records(Procedure, total=totals[s.name]) for s in sources)
    with closing(AnnotationCache(path)) as cache:
        for _ in StateFinder(options, cache).stream(islice(every, shard - 1, None, shards)):
            pass
    return path


def _checked_totals(sources: Sequence[SplitSource]) -> dict[str, int]:
    """Every line is checked before the slow work starts."""
    return {s.name: require_records(s, sum(1 for _ in s.records(Procedure))) for s in sources}


def _with_enough_entities(procedures: Iterator[Procedure], least: int) -> Iterator[Procedure]:
    total = kept = 0
    for procedure in procedures:
        total += 1
        states = (state for step in procedure.steps for state in step.states or ())
        if len({loose_key(state.entity) for state in states}) >= least:
            kept += 1
            yield procedure
    if not kept:
        raise InputError(f"no training procedure has {least} entities; lower --min-entities")
    if kept < total:
        logger.warning(f"--min-entities left out {total - kept:,} of {total:,} training procedures")


def _measured(procedure: Procedure, tokenizer: Tokenizer) -> Row:
    def summary_length(summary: str | None) -> int:
        return len(tokenizer.encode(summary)) if summary else NO_SUMMARY

    return {"record": procedure.to_json()}, {
        "steps": [len(procedure.steps)],
        "title": [len(tokenizer.encode(procedure.title or ""))],
        "summary": [summary_length(procedure.summary)],
        "step_text": [len(tokenizer.encode(step.text)) for step in procedure.steps],
        "step_summary": [summary_length(step.summary) for step in procedure.steps],
    }

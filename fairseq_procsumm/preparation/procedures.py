"""Prepares procedures: stores them with their lengths in BART's tokens."""

import logging
from collections.abc import Sequence
from pathlib import Path

from fairseq_procsumm.data.prepared import NO_SUMMARY, Manifest, Row, write_split
from fairseq_procsumm.data.tokenizers import BartTokenizer, Tokenizer
from fairseq_procsumm.hub import BART_BASE
from fairseq_procsumm.names import PROCEDURE_TASK
from fairseq_procsumm.preparation.sources import SplitSource, require_records
from fairseq_procsumm.preparation.staging import check_destination, staged
from fairseq_procsumm.records import Procedure

logger = logging.getLogger(__name__)


def prepare_procedures(
    sources: Sequence[SplitSource],
    destination: Path,
    *,
    bart: str = BART_BASE,
    overwrite: bool = False,
) -> Manifest:
    check_destination(destination, overwrite=overwrite)
    totals = {source.name: _check(source) for source in sources}
    tokenizer = BartTokenizer.from_pretrained(bart)
    with staged(destination, overwrite=overwrite) as draft:
        for source in sources:
            procedures = source.records(Procedure, total=totals[source.name])
            write_split(draft, source.name, (_measured(each, tokenizer) for each in procedures))
        (draft / tokenizer.file_name).write_bytes(tokenizer.serialized)
        manifest = Manifest(PROCEDURE_TASK, tokenizer.file_name, totals)
        manifest.write(draft)
    return manifest


def _check(source: SplitSource) -> int:
    count = stateless = 0
    for procedure in source.records(Procedure):
        count += 1
        stateless += sum(step.states is None for step in procedure.steps)
    if stateless:
        logger.warning(
            f'{source.name}: {stateless:,} steps have no "states", '
            "so only step-to-step edges reach them"
        )
    return require_records(source, count)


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

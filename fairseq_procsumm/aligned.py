"""Reads line-aligned source and target files as records."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import read_lines
from fairseq_procsumm.records import Article, Json, Procedure, Record


def read_pairs(source: Path, target: Path | None) -> Iterator[tuple[int, str, str | None]]:
    """(line number, source, target). Blank lines keep their place, except at the very end."""
    lines = zip_longest(read_lines(source), read_lines(target) if target else ())
    done = 0
    for number, (text, summary) in enumerate(lines, 1):
        if not (text or "").strip() and not (summary or "").strip():
            continue
        if target and (text is None or summary is None):
            counts = [sum(1 for _ in read_lines(path)) for path in (source, target)]
            raise InputError(
                f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}; "
                "line n of one must answer line n of the other"
            )
        for blank in range(done + 1, number):
            yield blank, "", "" if target else None
        yield number, text.strip(), summary.strip() if target else None
        done = number


def procedure_fields(text: str, summary: str | None = None) -> Json:
    """Tabs separate steps. A target is the whole summary, or with tabs one summary a step."""
    steps = text.split("\t")
    if summary is None:
        return {"steps": steps}
    summaries = summary.split("\t")
    if len(summaries) not in (1, len(steps)):
        raise InputError(f"{len(steps)} tab-separated steps but {len(summaries)} summaries")
    fields: Json = {"steps": steps, "summary": summary if len(summaries) == 1 else None}
    if len(summaries) == len(steps):
        pairs = zip(steps, summaries, strict=True)
        fields["steps"] = [{"text": step, "summary": short} for step, short in pairs]
    return fields


def read_aligned(
    source: Path, target: Path | None, kind: type[Record], *, for_training: bool = False
) -> Iterator[Record]:
    """Records whose `id` is their line number.

    A blank line is an empty article, so that output n answers line n. It is no procedure and no
    training pair.
    """
    for number, text, summary in read_pairs(source, target):
        if not text and not summary and (for_training or kind is Procedure):
            continue
        with located(f"{source}, line {number}"):
            if for_training and not (text and summary):
                empty = "target" if text else "source"
                raise InputError(f"the {empty} is empty and the other is not; are they aligned?")
            plain = {"text": text, "summary": summary}
            fields = plain if kind is Article else procedure_fields(text, summary)
            record = kind.from_json({"id": number, **fields})
        yield record

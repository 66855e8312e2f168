"""Lines up systems' outputs with their references and sources."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.generation_log import HYPOTHESIS, REFERENCE, SOURCE
from fairseq_procsumm.evaluation.text_files import Item, TextFile
from fairseq_procsumm.evaluation.words import words
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW

logger = logging.getLogger(__name__)

MAX_SUMMARY_WORDS = 3_000  # ROUGE-L takes the square of this


@dataclass(frozen=True)
class System:
    name: str
    outputs: list[str]
    oracle: bool = False  # generation was given the references' entities

    @property
    def label(self) -> str:
        return f"{self.name} (oracle)" if self.oracle else self.name


@dataclass(frozen=True)
class Corpus:
    systems: list[System]
    references: list[tuple[str, ...]]
    sources: list[str] | None = None
    rows: list[ArticleRow] | None = None  # where the sources are articles' records


def read_corpus(
    hypotheses: Sequence[Path],
    references: Sequence[Path],
    *,
    source: Path | None = None,
    view: str | None = None,
    names: Sequence[str] | None = None,
) -> Corpus:
    outputs = [TextFile.read(path, HYPOTHESIS) for path in hypotheses]
    targets = [TextFile.read(path, REFERENCE) for path in references]
    files = [*outputs, *targets, *([TextFile.read(source, SOURCE)] if source else [])]
    columns = _aligned(files, view)
    summaries = len(outputs) + len(targets)
    for file, items in zip(files[:summaries], columns, strict=False):
        _check_lengths(file, items)
    _check_ids(files, columns)

    wanted = [
        tuple(text for item in items for text in (item.text or "", *item.more_references))
        for items in zip(*columns[len(outputs) : summaries], strict=True)
    ]
    if empty := sum(not "".join(own).strip() for own in wanted):
        logger.warning(f"{empty:,} of {len(wanted):,} samples have no reference, and score 0")
    systems = [
        System(name, [item.text or "" for item in items], file.oracle)
        for name, file, items in zip(names or _names(hypotheses), outputs, columns, strict=False)
    ]
    if source is None:
        return Corpus(systems, wanted)
    rows = [item.row for item in columns[-1] if item.row]
    return Corpus(systems, wanted, [item.text or "" for item in columns[-1]], rows or None)


def _aligned(files: Sequence[TextFile], view: str | None) -> list[list[Item]]:
    """Without `view`, procedures are read in the only view that gives every file one length."""
    views = [view] if view else [STEP_VIEW, GLOBAL_VIEW]
    readings = {each: _trimmed([file.items(each) for file in files]) for each in views}
    fitting = [columns for columns in readings.values() if len(set(map(len, columns))) == 1]
    if len(fitting) == 2 and fitting[0] != fitting[1] and all(each[0] for each in fitting):
        raise InputError("the records have both step and whole summaries; choose with --view")
    if fitting := [columns for columns in fitting if columns[0]]:
        return fitting[0]
    counts = "; ".join(f"{file.path} has {_count(file, views)}" for file in files)
    if not any(items for columns in readings.values() for items in columns):
        raise InputError(f"nothing to score: {counts}")
    raise InputError(f"the files do not line up: {counts}")


def _trimmed(columns: list[list[Item]]) -> list[list[Item]]:
    """Blank lines keep their place, except those after the last text of every file."""
    end = max(
        (place for items in columns for place, item in enumerate(items, 1) if _is_filled(item)),
        default=0,
    )
    return [items[:end] for items in columns]


def _is_filled(item: Item) -> bool:
    return item != Item(item.text) or item.text is None or bool(item.text.strip())


def _count(file: TextFile, views: Sequence[str]) -> str:
    if not {STEP_VIEW, GLOBAL_VIEW} & set(file.by_view):
        return f"{len(file.items(views[0])):,} {file.noun}"
    return " and ".join(f"{len(file.items(view)):,} in {view} view" for view in views)


def _check_lengths(file: TextFile, items: Sequence[Item]) -> None:
    for number, item in enumerate(items, 1):
        for text in (item.text or "", *item.more_references):
            if len(text) > MAX_SUMMARY_WORDS and len(words(text)) > MAX_SUMMARY_WORDS:
                raise InputError(
                    f"{file.path}: summary {number} is longer than {MAX_SUMMARY_WORDS:,} words"
                )


def _check_ids(files: Sequence[TextFile], columns: Sequence[list[Item]]) -> None:
    """Files may number their records differently, but an id that they share must be in step."""
    named = [(f, [item.id for item in items]) for f, items in zip(files, columns, strict=True)]
    named = [(file, ids) for file, ids in named if any(each is not None for each in ids)]
    for file, ids in named[1:]:
        first, expected = named[0]
        known = set(expected) - {None}
        for number, (own, other) in enumerate(zip(ids, expected, strict=True), 1):
            if own != other and own in known:
                raise InputError(
                    f"summary {number} has the id {other!r} in {first.path} but {own!r} in "
                    f"{file.path}; put the records in one order"
                )


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest of these that tells the files apart."""
    for names in ([p.stem for p in paths], [p.name for p in paths], [p.parent.name for p in paths]):
        if len(set(names)) == len(paths) and all(names):
            return names
    return [str(path) for path in paths]

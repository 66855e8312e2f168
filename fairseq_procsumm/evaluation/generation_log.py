"""Reads the output of `fairseq-generate` and `fairseq-interactive`, which is not in input order."""

import re
from collections.abc import Sequence

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import ORACLE_MARK

SOURCE, REFERENCE, HYPOTHESIS = "S", "T", "D"
_NOUNS = {SOURCE: "sources", REFERENCE: "references", HYPOTHESIS: "outputs"}
_ENTRY = re.compile(r"([STHD])-(\d{1,12})(?:\t|$)(.*)")
_LOG_LINE = re.compile(r"[STHD]-\d+\t|[\d-]+ [\d:]+ \| INFO \| fairseq")


def is_log(lines: Sequence[str]) -> bool:
    return any(_LOG_LINE.match(line) for line in lines)


def is_oracle(lines: Sequence[str]) -> bool:
    entries = filter(None, map(_ENTRY.fullmatch, lines))
    return any(entry[1] == SOURCE and entry[3].startswith(ORACLE_MARK) for entry in entries)


def log_entries(lines: Sequence[str], kind: str) -> dict[int, str]:
    """The text of each id's S-, T- or best D- line. Shards may be joined in any order."""
    found: dict[str, dict[int, str]] = {letter: {} for letter in "STHD"}
    for number, line in enumerate(lines, 1):
        if not (entry := _ENTRY.fullmatch(line)):
            continue
        letter, sample, text = entry[1], int(entry[2]), entry[3]
        if letter in (SOURCE, REFERENCE) and sample in found[letter]:
            raise InputError(f"line {number}: id {sample} comes twice; is this more than one run?")
        if letter == SOURCE:
            text = text.removeprefix(ORACLE_MARK).strip()
        elif letter != REFERENCE:
            text = text.partition("\t")[2]  # after the score
        found[letter].setdefault(sample, text)
    # A log may have been filtered down to its H- lines.
    entries = found[kind] or (found["H"] if kind == HYPOTHESIS else {})
    if not entries:
        raise InputError(f"the log has no {_NOUNS[kind]} ({kind}- lines)")
    count = 1 + max(sample for each in found.values() for sample in each)
    if len(entries) < count:
        first = next(sample for sample in range(count) if sample not in entries)
        raise InputError(
            f"the log has {_NOUNS[kind]} for {len(entries):,} of {count:,} ids, and none for id "
            f"{first}; was the run cut short, or is a shard missing?"
        )
    return entries

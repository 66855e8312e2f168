"""Convert wikiHow (Koupaee and Wang 2018): wikihowSep.csv or wikihowAll.csv.

All methods of a title go to one split. Those that have an empty step, or that cannot be cut into
steps with certainty, are listed in DESTINATION/rejected.jsonl.
"""

import argparse
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import atomic_writer
from fairseq_procsumm.records import Procedure, json_line, read_records
from preprocess.splits import write_splits
from preprocess.wikihow_csv import Method, read_methods


def title_key(title: str) -> str:
    """Equal for the methods of one page, and for its address in OpenPI."""
    words = re.sub(r"^how to ", "", title.strip().casefold())
    return re.sub(r"[\W_]", "", words).rstrip("0123456789")


def page_title(title: str, titles: set[str]) -> str:
    """Without the method's number, if other titles show that the last digits are one."""
    for digits in (1, 2):
        page, number = title[:-digits], title[-digits:]
        if re.fullmatch("[1-9][0-9]?", number):
            numbers = range(1, max(int(number), 2) + 1)
            if all(f"{page}{each}" in titles for each in numbers):
                return page
    return title


def split_of(title: str, *, held_out: float) -> str:
    place = zlib.crc32(title_key(title).encode()) / 2**32
    return "test" if place < held_out else "valid" if place < 2 * held_out else "train"


def procedure(method: Method, title: str, *, summary: str | None) -> Procedure:
    return Procedure.from_json(
        {
            "id": f"line-{method.line}",
            "title": None if summary == "title" else title,  # a target must not be an input
            "summary": {"title": title, "overview": method.overview}.get(summary or "") or None,
            "steps": [{"text": text, "summary": short} for text, short in method.steps],
            **({"part": method.part} if method.part else {}),
        }
    )


def convert(
    file: Path,
    destination: Path,
    *,
    summary: str | None = None,
    held_out: float = 0.01,
    exclude: Sequence[Path] = (),
) -> None:
    if not 0 < held_out < 0.5:
        raise InputError("--held-out must be between 0 and 0.5")
    others = (record for path in exclude for record in read_records(path, Procedure))
    excluded = {title_key(record.title) for record in others if record.title}
    titles: set[str] = set()
    rejected: dict[int, dict] = {}
    has_overview = False
    for method in read_methods(file):
        titles.add(method.title)
        has_overview |= bool(method.overview)
        is_excluded = title_key(method.title) in excluded
        if cause := "its title is in --exclude" if is_excluded else method.fault:
            rejected[method.line] = {"line": method.line, "title": method.title, "cause": cause}
    if summary == "overview" and not has_overview:
        raise InputError(f"{file} has no overviews; wikihowSep.csv does")

    def procedures(split: str) -> Iterator[Procedure]:
        for method in read_methods(file):
            if method.line not in rejected and split_of(method.title, held_out=held_out) == split:
                with located(f"{file}, line {method.line}"):
                    record = procedure(method, page_title(method.title, titles), summary=summary)
                yield record

    write_splits({split: procedures(split) for split in ("train", "valid", "test")}, destination)
    with atomic_writer(destination / "rejected.jsonl") as report:
        report.writelines(map(json_line, rejected.values()))
    for cause, count in Counter(each["cause"] for each in rejected.values()).items():
        print(f"rejected.jsonl: {count:,} methods, because {cause}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="wikihowSep.csv or wikihowAll.csv")
    add("destination", type=Path, help="the folder for SPLIT.jsonl")
    add("--summary", choices=["title", "overview"], help="the target of global view (none)")
    add("--held-out", type=float, default=0.01, help="valid's share of the titles, and test's")
    add("--exclude", nargs="+", type=Path, default=[], help="leave out these records' titles")
    return run_command("wikihow", lambda: convert(**vars(parser.parse_args())))


if __name__ == "__main__":
    sys.exit(main())

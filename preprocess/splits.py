"""Writes a corpus's splits, and reports the inputs that they share."""

import argparse
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import atomic_writer
from fairseq_procsumm.records import Article, Procedure, json_line
from fairseq_procsumm.text import one_line

AnyRecord = Article | Procedure


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the unpacked download")
    parser.add_argument("destination", type=Path, help="the folder for SPLIT.jsonl")
    return parser


def first_present(folder: Path, *names: str) -> Path | None:
    """The first of `names` in `folder`, gzipped or not."""
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def input_key(record: AnyRecord) -> bytes:
    """Equal for two records whose inputs differ only in spacing or letter case."""
    text = record.text if isinstance(record, Article) else " ".join(s.text for s in record.steps)
    return hashlib.blake2b(one_line(text).casefold().encode(), digest_size=12).digest()


def write_splits(
    splits: Mapping[str, Iterable[AnyRecord]], destination: Path, *, drop_overlap: bool = False
) -> None:
    """Write every split or none. Only train ever loses records, and only if asked."""
    keys: dict[str, set[bytes]] = {}
    report = []
    with ExitStack() as files:
        for name in sorted(splits, key=lambda name: name == "train"):  # train last
            held_out = set().union(*keys.values()) if drop_overlap and name == "train" else set()
            file = files.enter_context(atomic_writer(destination / f"{name}.jsonl"))
            keys[name], kept, dropped = set(), 0, 0
            for record in splits[name]:
                if (key := input_key(record)) in held_out:
                    dropped += 1
                    continue
                keys[name].add(key)
                file.write(json_line(record.to_json()))
                kept += 1
            if not kept:
                raise InputError(f"the {name} split has no records")
            removed = f", after removing {dropped:,} that are in other splits" if dropped else ""
            report.append(f"{name}: {kept:,} records{removed}")
    print("\n".join([*report, *_overlaps(keys)]))


def _overlaps(keys: Mapping[str, set[bytes]]) -> Iterator[str]:
    for one, other in combinations(keys, 2):
        yield f"overlap of {one} and {other}: {len(keys[one] & keys[other]):,} distinct inputs"

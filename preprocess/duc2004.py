"""Convert DUC-2004 task 1: 500 test sentences with four references each.

Reads `sumdata/DUC2004` (input.txt, task1_ref0.txt to 3) or test.source with test.target0 to 3.
A record's `summary` is the first reference and its `references` are all four.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from fairseq_procsumm.aligned import read_pairs
from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Article, read_records
from preprocess.splits import corpus_parser, first_present, input_key, write_splits

_REFERENCES = 4
_LAYOUTS = {
    "DUC2004/input.txt": "DUC2004/task1_ref{}.txt",
    "input.txt": "task1_ref{}.txt",
    "test.source": "test.target{}",
}


def articles(folder: Path) -> Iterator[Article]:
    name = next((name for name in _LAYOUTS if first_present(folder, name)), None)
    if name is None:
        raise InputError(f"{folder} has none of {', '.join(_LAYOUTS)}")

    def path(file: str) -> Path:
        return first_present(folder, file) or folder / file

    targets = [path(_LAYOUTS[name].format(number)) for number in range(_REFERENCES)]
    for pairs in zip(*(list(read_pairs(path(name), target)) for target in targets), strict=True):
        number, text, _ = pairs[0]
        references = [summary for _, _, summary in pairs]
        yield Article(text, f"test-{number}", references[0], extra={"references": references})


def convert(folder: Path, destination: Path, *, train: Path | None = None) -> None:
    test = list(articles(folder))
    write_splits({"test": test}, destination)
    if train is not None:
        keys = set(map(_masked_key, test))
        shared = {key for key in map(_masked_key, read_records(train, Article)) if key in keys}
        print(f"overlap of test and {train}: {len(shared):,} distinct inputs")


def _masked_key(article: Article) -> bytes:
    return input_key(Article(re.sub(r"\d", "#", article.text)))  # as Gigaword writes digits


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument("--train", type=Path, help="training records to check for overlap")
    return run_command("duc2004", lambda: convert(**vars(parser.parse_args())))


if __name__ == "__main__":
    sys.exit(main())

"""Convert Gigaword in the form of Rush et al. 2015.

Reads the `sumdata` download, the `org_data` one (SPLIT.src.txt, SPLIT.tgt.txt), or SPLIT.source
and SPLIT.target. The files write a masked word as <unk> or as UNK; records always have UNK.
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from fairseq_procsumm.aligned import read_pairs
from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Article
from preprocess.splits import corpus_parser, first_present, write_splits

logger = logging.getLogger(__name__)

_SUMDATA = {
    "train": ("train/train.article.txt", "train/train.title.txt"),
    "valid": ("train/valid.article.filter.txt", "train/valid.title.filter.txt"),
    "test": ("Giga/input.txt", "Giga/task1_ref0.txt"),
}


def articles(split: str, source: Path, target: Path) -> Iterator[Article]:
    """Valid and test keep every line, noise included, since published scores count them all."""
    empty = 0
    for number, text, summary in read_pairs(source, target):
        if split == "train" and not (text and summary):
            empty += 1
            continue
        text, summary = (side.replace("<unk>", "UNK") for side in (text, summary or ""))
        yield Article(text, f"{split}-{number}", summary)
    if empty:
        logger.warning(f"left out {empty:,} training pairs with an empty side")


def convert(folder: Path, destination: Path, *, drop_overlap: bool = False) -> None:
    splits = {}
    for split, distributed in _SUMDATA.items():
        stem = "dev" if split == "valid" else split
        layouts = [
            distributed,
            (f"{stem}.src.txt", f"{stem}.tgt.txt"),
            (f"{split}.source", f"{split}.target"),
        ]
        for source_name, target_name in layouts:
            if source := first_present(folder, source_name):
                target = first_present(folder, target_name) or folder / target_name
                splits[split] = articles(split, source, target)
                break
        else:
            logger.warning(f"no {split} split: none of {', '.join(name for name, _ in layouts)}")
    if not splits:
        raise InputError(f"{folder} holds no Gigaword files")
    write_splits(splits, destination, drop_overlap=drop_overlap)


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.add_argument(
        "--drop-overlap", action="store_true", help="remove from train the inputs of other splits"
    )
    return run_command("gigaword", lambda: convert(**vars(parser.parse_args())))


if __name__ == "__main__":
    sys.exit(main())

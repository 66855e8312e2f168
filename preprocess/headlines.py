"""Mix headline corpora into training records of one style, for guided BART.

Each corpus is a folder of SPLIT.source and SPLIT.target. Texts become untokenised and cased, and
training headlines sentence case. Valid and test go to a folder for each corpus, with every line.
"""

import argparse
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairseq_procsumm.aligned import read_pairs
from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.data.tokenizers import BartTokenizer
from fairseq_procsumm.hub import BART_BASE
from fairseq_procsumm.records import Article, Entity
from preprocess.headline_style import Recaser, capitalized, detokenized, unmasked
from preprocess.splits import write_splits

_SAMPLE = 1_000
_MIN_SUPPORT = 0.4  # a headline with fewer of its words in the text teaches invention
_LEFT_LOWER_CASE = 0.1  # of a lower-cased corpus, so that the model can read such text too
_NAME = re.compile(r"\b[A-Z][\w.]*\w\.?(?:[ -][A-Z][\w.]*\w\.?)*")
_UNUSABLE = re.compile(r"UNK|<unk>|[{}]|\.\.\.$|\b(?:of|to|in|for|the|an?|and|with|at|as|by|s)\W*$")

Pair = tuple[str, str]


@dataclass(frozen=True)
class Corpus:
    folder: Path

    def pairs(self, split: str) -> list[Pair]:
        source, target = (self.folder / f"{split}.{side}" for side in ("source", "target"))
        pairs = [(text, summary or "") for _, text, summary in read_pairs(source, target)]
        if sum(text.endswith(" .") for text, _ in pairs[:_SAMPLE]) * 2 > len(pairs[:_SAMPLE]):
            return [(detokenized(text), detokenized(summary)) for text, summary in pairs]
        return pairs


def _key(text: str) -> str:
    """Equal for a text and its lower-cased, masked copy."""
    return re.sub("[^a-z]", "", text.lower())[:60]


def _support(text: str, headline: str) -> float:
    ours, theirs = (re.findall(r"(\w{3,4})\w*", side.lower()) for side in (headline, text))
    return sum(start in theirs for start in ours) / max(len(ours), 1)


def _is_lower_cased(text: str) -> bool:
    return text.replace("UNK", "").islower()


def _lost_punctuation(text: str, headline: str) -> bool:
    """Much of Gigaword has lost its headlines' commas: "india hungary sign pact official says"."""
    joined = (f" {one} {other} " for one, other in re.findall(r"(\w+)(?:,| and) (?=(\w+))", text))
    is_attributed = re.fullmatch(r"[^,:]* (?:says?|says( \S+){1,2})", headline)
    return bool(is_attributed) or any(pair in f" {headline} " for pair in joined)


def lessons(pairs: list[Pair], recaser: Recaser, draw: random.Random) -> Iterator[Article]:
    for text, headline in draw.sample(pairs, len(pairs)):
        if _UNUSABLE.search(headline) or _support(text, headline) < _MIN_SUPPORT:
            continue
        if _is_lower_cased(text):
            if _lost_punctuation(text, headline):
                continue
            if draw.random() < _LEFT_LOWER_CASE:
                yield Article(text, None, headline, ())
                continue
            if "UNK" in text or not (numbered := unmasked(text, headline, draw)):
                continue
            text, headline = capitalized(recaser.text(numbered[0])), numbered[1]
        headline = recaser.headline(headline, text)
        names = tuple(map(Entity, dict.fromkeys(_NAME.findall(headline))))[:4]
        yield Article(text, None, capitalized(headline), names)


def convert(
    folders: list[Path], destination: Path, *, bart: str, take: list[slice] | None = None
) -> None:
    corpora, draw = list(map(Corpus, folders)), random.Random(0)
    held_out = [{split: each.pairs(split) for split in ("valid", "test")} for each in corpora]
    training = [corpus.pairs("train") for corpus in corpora]
    cased = (text for pairs in training for text, _ in pairs if not _is_lower_cased(text))
    recaser = Recaser(cased, BartTokenizer.from_pretrained(bart))
    seen = {_key(text) for splits in held_out for pairs in splits.values() for text, _ in pairs}
    train: list[Article] = []
    for pairs, part in zip(training, take or [slice(None)] * len(folders), strict=True):
        fresh = [pair for pair in pairs if _key(pair[0]) not in seen]
        seen.update(_key(text) for text, _ in fresh)
        train += islice(lessons(fresh, recaser, draw), part.start, part.stop)
    write_splits({"train": train}, destination)
    for corpus, splits in zip(corpora, held_out, strict=True):
        records = {
            split: [
                Article(text, f"{split}-{n}", summary) for n, (text, summary) in enumerate(pairs, 1)
            ]
            for split, pairs in splits.items()
        }
        write_splits(records, destination / corpus.folder.name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="the first wins where they overlap")
    parser.add_argument("destination", type=Path, help="the folder for train.jsonl")
    parser.add_argument(
        "--take",
        type=lambda text: slice(*map(int, text.split(":", 1))),
        nargs="+",
        metavar="FROM:TO",
        help="which of each corpus's shuffled training pairs (all)",
    )
    parser.add_argument("--bart", default=BART_BASE, help="its vocabulary helps to tell names")
    arguments = parser.parse_args()
    if arguments.take and len(arguments.take) != len(arguments.folders):
        parser.error("--take needs one range for each corpus")
    return run_command("headlines", lambda: convert(**vars(arguments)))


if __name__ == "__main__":
    sys.exit(main())

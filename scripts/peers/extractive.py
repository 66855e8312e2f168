"""The baselines that need no training: print a summary for each input, one a line."""

import argparse
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from fairseq_procsumm.evaluation.words import words
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW
from fairseq_procsumm.records import Article, parse_record, read_json_lines
from fairseq_procsumm.text import one_line, split_sentences

_DAMPING = 0.85
_SHORT_WORD = 3  # stands in for TextRank's part-of-speech filter


def pairs(records: Path, view: str) -> Iterator[tuple[str, str]]:
    """Each sample's text and reference, in the order of fairseq's ids."""
    for record in read_json_lines(records, parse_record):
        if isinstance(record, Article):
            yield record.text, record.summary or ""
        elif view == STEP_VIEW:
            yield from ((step.text, step.summary or "") for step in record.steps)
        else:
            yield "\n".join(step.text for step in record.steps), record.summary or ""


def ranks(weights: np.ndarray) -> np.ndarray:
    """The fixed point of weighted PageRank (Mihalcea and Tarau 2004)."""
    shares = weights / np.maximum(weights.sum(1, keepdims=True), 1e-12)
    size = len(weights)
    return np.linalg.solve(np.eye(size) - _DAMPING * shares.T, np.full(size, 1 - _DAMPING))


def _in_order(items: list[str], scores: np.ndarray, count: int) -> str:
    best = np.argsort(-scores.round(9), kind="stable")[:count]
    return " ".join(items[place] for place in sorted(best))


def central_sentences(text: str, count: int) -> str:
    sentences = split_sentences(text)
    bags = [set(words(sentence)) for sentence in sentences]
    weights = np.zeros((len(bags), len(bags)))
    for one, other in np.ndindex(weights.shape):
        if one != other and (shared := len(bags[one] & bags[other])):
            weights[one, other] = shared / max(np.log(len(bags[one]) * len(bags[other])), 1)
    return _in_order(sentences, ranks(weights), count)


def central_words(text: str, count: int) -> str:
    """For a text of one sentence. Neighbouring words are linked."""
    kept = [word for word in words(text) if len(word) > _SHORT_WORD]
    places = {word: place for place, word in enumerate(dict.fromkeys(kept))}
    weights = np.zeros((len(places), len(places)))
    for one, other in pairwise(map(places.__getitem__, kept)):
        weights[one, other] = weights[other, one] = one != other
    return _in_order(list(places), ranks(weights), count)


SYSTEMS = {
    ("lead", "words"): lambda text, count: " ".join(text.split()[:count]),
    ("lead", "sentences"): lambda text, count: " ".join(split_sentences(text)[:count]),
    ("textrank", "words"): central_words,
    ("textrank", "sentences"): central_sentences,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=["lead", "textrank"])
    parser.add_argument("records", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("unit", choices=["words", "sentences"])
    parser.add_argument("--view", choices=[STEP_VIEW, GLOBAL_VIEW], default=GLOBAL_VIEW)
    arguments = parser.parse_args()
    for text, _ in pairs(arguments.records, arguments.view):
        print(one_line(SYSTEMS[arguments.system, arguments.unit](text, arguments.count)))


if __name__ == "__main__":
    main()

"""Where systems differ: by kind of input, and example by example."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from fairseq_procsumm.evaluation.content import novel_only
from fairseq_procsumm.evaluation.rouge import stem
from fairseq_procsumm.evaluation.scoring import Evaluation
from fairseq_procsumm.evaluation.words import WORD, words
from fairseq_procsumm.text import find_phrase

Groups = dict[str, list[int]]  # the samples under each heading


class Run(NamedTuple):
    """Characters that are marked alike."""

    text: str
    is_entity: bool
    is_unsupported: bool


def by_source_length(sources: list[str]) -> Groups:
    """Up to four groups of about equal size. Equal lengths stay together."""
    lengths = np.array([len(words(source)) for source in sources])
    quarter = np.searchsorted(np.quantile(lengths, [0.25, 0.5, 0.75]), lengths)
    groups = (np.flatnonzero(quarter == each) for each in np.unique(quarter))
    return {f"{lengths[g].min()} to {lengths[g].max()} words": g.tolist() for g in groups}


def by_novelty(evaluation: Evaluation) -> Groups:
    wanted, seen = evaluation.reference_entities, evaluation.seen_entities
    if wanted is None or seen is None:
        return {}
    groups: Groups = {"No entity": [], "Seen entities only": [], "A novel entity": []}
    for sample, (own, novel) in enumerate(zip(wanted, novel_only(wanted, seen), strict=True)):
        groups[list(groups)[bool(own) + bool(novel)]].append(sample)
    return {heading: samples for heading, samples in groups.items() if samples}


def most_different(evaluation: Evaluation, *, count: int) -> list[int]:
    """The samples with the widest gap in ROUGE-1 between two systems."""
    rouge = np.array([scores.measures["rouge1"].statistics[:, 0] for scores in evaluation.scores])
    gaps = np.ptp(rouge, axis=0)
    return [int(sample) for sample in np.argsort(-gaps, kind="stable")[:count] if gaps[sample]]


def marked(text: str, entities: list[str], source: str | None) -> list[Run]:
    """`text` in runs. A word is unsupported if the source has no word with its stem."""
    in_entity, unsupported = np.zeros((2, len(text)), dtype=bool)
    for entity in set(entities):
        end = 0
        while (start := find_phrase(entity, text, start=end)) is not None:
            end = start + len(entity)
            in_entity[start:end] = True
    if source is not None:
        known = set(map(stem, words(source)))
        for word in WORD.finditer(text):
            unsupported[word.start() : word.end()] = not set(map(stem, words(word[0]))) <= known
    characters = zip(text, in_entity.tolist(), unsupported.tolist(), strict=True)
    return [
        Run("".join(character for character, *_ in run), *marks)
        for marks, run in groupby(characters, key=lambda each: each[1:])
    ]

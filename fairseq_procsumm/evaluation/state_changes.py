"""OpenPI's metric for the state changes found in steps (Tandon et al. 2020)."""

import math
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from nltk.stem.porter import PorterStemmer

from fairseq_procsumm.evaluation.measure import Measure
from fairseq_procsumm.records import Step

Words = tuple[str, ...]
Match = Callable[[Words, Words], float]  # of a prediction and a gold change

_TEMPLATE_WORDS = frozenset({"of", "was", "is", "before", "and", "after", "afterwards"})
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_RECALL_WEIGHT = 1.2**2
_stem = lru_cache(maxsize=1 << 16)(PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).stem)


def changes(step: Step) -> list[str]:
    """A step's states as OpenPI's sentences, less the template's words."""
    described = (
        f"{state.extra.get('attribute', '')} {state.entity} {state.before} {state.after}"
        for state in step.states or ()
    )
    return [*described, *step.extra.get("other_changes", ())]


def content_words(change: str) -> Words:
    words = change.lower().translate(_NO_PUNCTUATION).split()
    return tuple(_stem(word) for word in words if word not in _TEMPLATE_WORDS)


def exact(predicted: Words, gold: Words) -> float:
    return float(predicted == gold)


def bleu_2(predicted: Words, gold: Words) -> float:
    precisions = []
    for size in (1, 2):
        own, other = (
            Counter(words[start : start + size] for start in range(len(words) - size + 1))
            for words in (predicted, gold)
        )
        precisions.append((own & other).total() / max(own.total(), 1))
    brevity = math.exp(min(1 - len(gold) / max(len(predicted), 1), 0))
    return brevity * math.sqrt(math.prod(precisions))


def rouge_l(predicted: Words, gold: Words) -> float:
    common = [0] * (len(gold) + 1)  # the longest common subsequence with each start of `gold`
    for word in predicted:
        above = common.copy()
        for end, other in enumerate(gold, 1):
            common[end] = above[end - 1] + 1 if word == other else max(above[end], common[end - 1])
    weighted_length = _RECALL_WEIGHT * len(gold) + len(predicted)
    return (1 + _RECALL_WEIGHT) * common[-1] / weighted_length if common[-1] else 0.0


MATCHES: dict[str, Match] = {"exact": exact, "bleu": bleu_2, "rouge": rouge_l}


def step_scores(predicted: Step, gold: Step, match: Match) -> tuple[float, float, float]:
    """Precision, recall and F1. Each change is credited with its best match on the other side."""
    found = [content_words(change) for change in dict.fromkeys(changes(predicted))]
    wanted = [content_words(change) for change in changes(gold)]
    if not found or not wanted:
        return float(not found), float(not wanted), float(not found and not wanted)
    table = [[match(one, other) for other in wanted] for one in found]
    precision = sum(map(max, table)) / len(found)
    recall = sum(map(max, zip(*table, strict=True))) / len(wanted)
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def score_states(
    predicted: Sequence[Step], gold: Sequence[Step], match: Match
) -> dict[str, Measure]:
    """Each is a mean over steps, on a scale of 0 to 100."""
    rows = [step_scores(*pair, match) for pair in zip(predicted, gold, strict=True)]
    columns = zip(("precision", "recall", "f1"), zip(*rows, strict=True), strict=True)
    return {name: Measure.mean(values, scale=100.0) for name, values in columns}

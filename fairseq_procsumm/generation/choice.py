"""Puts first, among the search's hypotheses, one that a reader would not object to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_procsumm.evaluation.doubts import CUT_OFF, Source
from fairseq_procsumm.evaluation.words import words
from fairseq_procsumm.text import one_line

REPEATS_NEIGHBOUR = "it is the same as the step before"
_SHORT_STEP_WORDS = 8
_QUOTED_WORDS = 25
# A question, or a sentence that leans on an earlier one, cannot stand for its step.
_ASIDE = re.compile(
    r"^(?:this|these|that|those|they|it|there|one|any|the)\b(?!.*\bnot\b)|\?$", re.I
)


class Choice(NamedTuple):
    text: str
    doubts: tuple[str, ...]
    rank: int | None  # in the search; None for the source's own words


@dataclass(frozen=True)
class Chooser:
    by_step: bool
    max_words: int | None = None

    def __call__(
        self, title: str | None, texts: Sequence[str], found: Sequence[Sequence[Choice]]
    ) -> Iterator[list[Choice]]:
        """texts, found: the source and the hypotheses of each summary of one procedure."""
        previous_text, previous = "", ""
        for text, hypotheses in zip(texts, found, strict=True):
            taken = [] if words(text) == words(previous_text) else words(previous)
            ranked = self._ranked(Source(text, title), hypotheses, taken)
            previous_text, previous = text, ranked[0].text
            yield ranked

    def _ranked(self, source: Source, found: Sequence[Choice], taken: list[str]) -> list[Choice]:
        def checked(choice: Choice) -> Choice:
            kept = choice.text.split()[: self.max_words]
            is_cut = len(kept) < len(choice.text.split())
            text = " ".join(kept) if is_cut else choice.text
            doubts = [*choice.doubts, *source.doubts(text, whole=not self.by_step)]
            doubts += [CUT_OFF] * is_cut + [REPEATS_NEIGHBOUR] * bool(
                taken and words(text) == taken
            )
            return Choice(text, tuple(dict.fromkeys(doubts)), choice.rank)

        ranked = sorted(map(checked, found), key=lambda choice: len(choice.doubts))
        if not self.by_step:
            return ranked
        whole = one_line(" ".join(source.sentences))
        quote = None
        if len(whole.split()) <= min(_SHORT_STEP_WORDS, self.max_words or _SHORT_STEP_WORDS):
            quote = Choice(whole, (), None)
        elif ranked[0].doubts:
            sentence = source.lost_prohibition(ranked[0].text) or source.sentences[0]
            quote = checked(Choice(sentence, (), None))
            if quote.doubts or len(sentence.split()) > _QUOTED_WORDS or _ASIDE.search(sentence):
                quote = None
        return ranked if quote is None else [quote, *(c for c in ranked if c.text != quote.text)]

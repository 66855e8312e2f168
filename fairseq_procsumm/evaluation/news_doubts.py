"""The checks of a summary, for headlines, which shorten names and give scores."""

import regex

from fairseq_procsumm.evaluation.doubts import Source

_SCORE = regex.compile(r"\b\d+-\d+\b")
_CAPITALIZED = regex.compile(r"\b\p{Lu}\p{L}*")
_NATION_ENDING = regex.compile(r"(?<=\p{L}{4})(?:i?an|ese|ish|i?a|[eiy])$")


class NewsSource(Source):
    def __init__(self, text: str, entities: str = "") -> None:
        super().__init__(text, entities)
        names = _CAPITALIZED.findall(self._text)
        self._initials = "".join(name if name.isupper() else name[0] for name in names)
        self._places = {_NATION_ENDING.sub("", name) for name in names}
        self._scores = set(_SCORE.findall(regex.sub(r" ?[-–] ?| to ", "-", self._text)))

    def _unsupported(self, summary: str) -> list[str]:
        lacking = (each for each in super()._unsupported(summary) if not self._implies(each[1:-1]))
        return [*lacking, *(f'"{s}"' for s in _SCORE.findall(summary) if s not in self._scores)]

    def _implies(self, name: str) -> bool:
        """As "European Union" does "EU", and "Iraqi" does "Iraq"."""
        letters = name.replace(".", "")
        if letters.isalpha() and letters.isupper():
            return letters in self._initials
        return _NATION_ENDING.sub("", name) in self._places

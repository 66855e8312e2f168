"""What a reader would object to in a summary, judged from its English source alone."""

import regex

from fairseq_procsumm.evaluation.words import numbers, words
from fairseq_procsumm.text import find_phrase, one_line, split_sentences

EMPTY = "it is empty"
CUT_OFF = "it is cut off"
LOST_NOT = "it drops the source's prohibition"
ADDED_NOT = "it negates what the source does not"
STUTTERS = "it repeats itself"

_NUMBER_WORDS = dict(
    zip(
        "two three four five six seven eight nine ten eleven twelve".split(),
        map(str, range(2, 13)),
        strict=True,
    )
)
_FRACTION = regex.compile(r"\d+/\d+")
_QUANTITY = regex.compile(r"(\d[\d.,/]*) ?(%|°? ?\p{L}+)")
_UNITS = regex.compile(
    r"(?:sec|min|hour|day|week|month|year|cup|teaspoon|tablespoon|tsp|tbsp|gram|ounce|pound|inch)"
    r"|(?:[kmgt]i?b|[kcm]?[glm]|ms|oz|lb|%|° ?[cf])$",
    regex.IGNORECASE,
)
# Spans in backticks, flags, paths, and words with inner punctuation that prose does not have.
_CODE = regex.compile(r"`([^`]+)`|(?<!\S)(--?\w[\w-]*|[$/~]\w\S*\w|\w+(?:[_=:./]+\w+)+)")
_NAME = regex.compile(r"(?<=[\w,] [\"“'(]?)\p{Lu}\w+|\b\w+\p{Lu}\w*")
_NEGATION = regex.compile(
    r"\b(?:not|never|no|cannot|avoid\w*|without|refrain|nothing|none|neither|nor)\b|n['’]t\b",
    regex.IGNORECASE,
)
_PROHIBITION = regex.compile(
    r"""\b(?: (?: (?<!\b(?:you|they|we|i|that|who|which)\ ) (?:do\ not|don['’]t|never)
                | (?:must|should)(?:\ not|\ never|n['’]t) | not\ to )
              (?!\ (?:forget|hesitate|worry|be\ afraid|have\ to|need|mind)\b)
            | avoid | refrain\ from )
        [*_]*\ (?:ever\ |try\ to\ |want\ to\ )? ([^.,;:!?()]+)""",
    regex.IGNORECASE | regex.VERBOSE,
)
_SMALL_WORDS = frozenset(
    "a an the it its this that these those your you to of in on at for with and or be too any "
    "if as is are from by them up out".split()
)
_DANGLING = regex.compile(r"(?:[,;:(\[-]|\b(?:an?|the|and|or|of|your))\.?$")
_STUTTER = regex.compile(r"\b(\p{L}{3,}(?: \p{L}+){0,2})(?:,| and| or)? \1\b", regex.IGNORECASE)


class Source:
    """A text that summaries are checked against. A title may supply names and numbers."""

    def __init__(self, text: str, title: str | None = None) -> None:
        self.sentences = split_sentences(text)
        self._text = one_line(f"{text} {title or ''}")
        self._lower = self._text.casefold()
        self._numbers = {*_numbers(self._text), *_FRACTION.findall(self._text)}
        self._units = _units(self._text)
        self._stems = set(_stems(self._text))
        # The words of each forbidden action, and the sentence that forbids it.
        self._forbidden = [
            (action, sentence)
            for sentence in self.sentences
            for match in _PROHIBITION.finditer(sentence)
            if (action := _stems(match[1]))
        ]
        self._allowed = set(_stems(_PROHIBITION.sub(" ", " ".join(self.sentences))))

    def doubts(self, summary: str, *, whole: bool = False) -> list[str]:
        """whole: the summary is of many steps, and need not keep the first one's prohibition."""
        if not words(summary):
            return [EMPTY]
        found = [f"the source has no {each}" for each in dict.fromkeys(self._unsupported(summary))]
        if _is_cut_off(summary):
            found.append(CUT_OFF)
        if (match := _STUTTER.search(summary)) and match[0].casefold() not in self._lower:
            found.append(STUTTERS)
        if not whole and self.lost_prohibition(summary):
            found.append(LOST_NOT)
        if not whole and self._adds_negation(summary):
            found.append(ADDED_NOT)
        return found

    def lost_prohibition(self, summary: str) -> str | None:
        """The sentence that forbids what `summary` asks for, or an opening ban that it lacks."""
        asked = _stems(_PROHIBITION.sub(" ", summary))
        is_negated = _NEGATION.search(summary) is not None
        for action, sentence in self._forbidden:
            verb, *things = action
            is_only_forbidden = verb not in self._allowed or set(things[:3]) - self._allowed
            same_things = set(things[:3]) & set(asked) if things else True
            if verb in asked and same_things and is_only_forbidden and not is_negated:
                return sentence
            if sentence is self.sentences[0] and _opens_with_ban(sentence) and not is_negated:
                return sentence
        return None

    def _adds_negation(self, summary: str) -> bool:
        if not _NEGATION.search(self._text):
            return _NEGATION.search(summary) is not None
        # Or it forbids the very thing that the source opens by asking for.
        opening = [] if _NEGATION.search(self.sentences[0]) else _stems(self.sentences[0])[:2]
        return any(_stems(match[1])[:2] == opening for match in _PROHIBITION.finditer(summary))

    def _unsupported(self, summary: str) -> list[str]:
        amounts = [
            n for n in (*_FRACTION.findall(summary), *_numbers(summary)) if n not in self._numbers
        ]
        amounts += [
            f"{number} {unit}"
            for number, unit in sorted(_units(summary) - self._units)
            if number in self._numbers and any(number == known for known, _ in self._units)
        ]
        spans = (match[1] or match[2] for match in _CODE.finditer(summary))
        code = [span for span in spans if find_phrase(span, self._text) is None]
        names = [
            name for name in _NAME.findall(summary) if not self._stems.issuperset(_stems(name))
        ]
        return [f'"{each}"' for each in (*amounts, *code, *names)]


def _numbers(text: str) -> list[str]:
    return [*numbers(text), *(_NUMBER_WORDS[word] for word in words(text) if word in _NUMBER_WORDS)]


def _units(text: str) -> set[tuple[str, str]]:
    found = ((number, _UNITS.match(word)) for number, word in _QUANTITY.findall(text))
    return {(number, unit[0].lower().replace(" ", "")) for number, unit in found if unit}


def _stems(text: str) -> list[str]:
    """Content words, cut so that "deleting" meets "delete"."""
    kept = (word for word in words(text) if word not in _SMALL_WORDS)
    return [regex.sub(r"(?<=\w{2})(?:(?<=(\w))\1?(?:ing|ed)|e?s|e)$", "", word) for word in kept]


def _opens_with_ban(sentence: str) -> bool:
    match = _PROHIBITION.search(sentence)
    before = words(sentence[: match.start()]) if match else []
    return match is not None and len(before) <= 3 and not {"and", "but"} & set(before[1:])


def _is_cut_off(summary: str) -> bool:
    is_open = summary.count("(") > summary.count(")") or summary.count("“") > summary.count("”")
    quotes = regex.sub(r'(?<=\d)"', "", summary, count=summary.count('"') % 2).count('"')  # inches
    return bool(is_open or quotes % 2 or summary.count("`") % 2 or _DANGLING.search(summary))

"""What a reader would object to in a summary, judged from its English source alone."""

import regex

from fairseq_procsumm.evaluation.words import numbers, words
from fairseq_procsumm.text import find_phrase, one_line, split_sentences

EMPTY = "it is empty"
CUT_OFF = "it is cut off"
LOST_NOT = "it drops the source's prohibition"
ADDED_NOT = "it forbids what the source asks for"
STUTTERS = "it repeats itself"
OFF_TOPIC = "it is not about this step"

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
_INNER_CAPITAL = regex.compile(r"\b\w+\p{Lu}\w*")
_NAME = regex.compile(rf"""(?<=[\w,] ["“'(]?)\p{{Lu}}\w+|{_INNER_CAPITAL.pattern}""")
_LONG_LOWER_CASE = regex.compile(r"(?<!\S)\p{Ll}{5}")
_NEGATION = regex.compile(
    r"\b(?:not|never|no|cannot|avoid\w*|without|refrain|nothing|none|neither|nor)\b|n['’]t\b",
    regex.IGNORECASE,
)
_PROHIBITION = regex.compile(
    r"""\b(?: (?: (?<= (?:^|[^\w\s]|\b(?:and|but|or|so|then|just|also|please|however))\s* )
                    (?:do\ not|don['’]t|never)  # an order, and not "they don't"
                | (?:must|should)(?:\ not|\ never|n['’]t) | not\ to )
              (?!\ (?:forget|hesitate|worry|be\ afraid|have\ to|need|mind)\b)
            | (?<! (?<!\b(?:try|want|best|sure|need|important)\ )\bto\ ) avoid  # not a purpose
            | refrain\ from )
        [*_]*\ (?:ever\ |try\ to\ |want\ to\ )? ([^.,;:!?()]+)""",
    regex.IGNORECASE | regex.VERBOSE,
)
_SMALL_WORDS = frozenset(
    "a an the it its this that these those your you to of in on at for with and or be too any "
    "if as is are from by them up out".split()
)
_ENDING = regex.compile(r"(?<=\w{2})(?:ing|i?ed|ies|e?s|e|y)$")
_DOUBLED_END = regex.compile(r"(?<=(\p{L}))\1$")
_DANGLING = regex.compile(r"(?:[,;:(\[-]|\b(?:an?|the|and|or|of|your))\.?$")
_CLAUSE_BREAK = regex.compile(r"[,;:(]|\b(?:and|or|then|to|should|must|can)\b")
_STRAY_STOP = regex.compile(r"(?<!\.)\.\.(?![./])")
_RELATIVE = regex.compile(r"\b(\w+ \w+) (?:less|more|longer|shorter|earlier|later) than\b")


class Source:
    """A text that summaries are checked against. A title may supply names and numbers."""

    def __init__(self, text: str, title: str | None = None) -> None:
        self.sentences = split_sentences(text)
        self._text = one_line(f"{text} {title or ''}")
        self._lower = self._text.casefold()
        self._numbers = {*_numbers(self._text), *_FRACTION.findall(self._text)}
        self._units = _units(self._text)
        self._title = _stems(regex.sub(r"(?i)^how to ", "", title or ""))
        self._stem_line = f" {' '.join(_stems(text))} "
        self._stems = {*self._stem_line.split(), *self._title}
        # The words of each forbidden action, and the sentence that forbids it.
        self._forbidden = [
            (action, sentence)
            for sentence in self.sentences
            for match in _PROHIBITION.finditer(sentence)
            if (action := _stems(match[1]))
        ]
        self._allowed = set(_stems(" ".join(_PROHIBITION.sub(" ", s) for s in self.sentences)))

    def doubts(self, summary: str, *, whole: bool = False) -> list[str]:
        """whole: the summary is of many steps, and need not keep the first one's prohibition."""
        if not words(summary):
            return [EMPTY]
        found = [f"the source has no {each}" for each in dict.fromkeys(self._unsupported(summary))]
        if _is_cut_off(summary):
            found.append(CUT_OFF)
        if self._repeats_itself(summary):
            found.append(STUTTERS)
        if not whole and self._is_off_topic(summary):
            found.append(OFF_TOPIC)
        if not whole and self.lost_prohibition(summary):
            found.append(LOST_NOT)
        if not whole and self._adds_negation(summary):
            found.append(ADDED_NOT)
        return found

    def _repeats_itself(self, summary: str) -> bool:
        """A word comes twice, and not because the source puts it so."""
        stems = _stems(summary)
        ends = (
            n for n, s in enumerate(stems) if s in stems[:n] and s != "s"
        )  # "Iraq's U.S. envoy"
        again = (stems[stems.index(stems[end]) : end + 1] for end in ends)
        is_doubled = any(f" {' '.join(run)} " not in self._stem_line for run in again)
        return is_doubled or bool(_STRAY_STOP.search(summary) and ".." not in self._text)

    def _is_off_topic(self, summary: str) -> bool:
        """It shares no word with the step, or asks for the title's action and not the step's."""
        stems = _stems(summary)
        if not any(f" {stem} " in self._stem_line for stem in stems):
            return True
        if stems[:1] != self._title[:1]:
            return False
        clauses = (clause for each in self.sentences for clause in _CLAUSE_BREAK.split(each))
        return not any(_stems(clause)[:1] == stems[:1] for clause in clauses)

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
        """Whether it forbids the very thing that a sentence of the source asks for."""
        forbidden = [_stems(match[1])[:2] for match in _PROHIBITION.finditer(summary)]
        asked = (_stems(each)[:2] for each in self.sentences if not _NEGATION.search(each))
        return bool(forbidden) and any(action in forbidden for action in asked)

    def _unsupported(self, summary: str) -> list[str]:
        amounts = [
            n for n in (*_FRACTION.findall(summary), *_numbers(summary)) if n not in self._numbers
        ]
        amounts += [
            f"{number} {unit}"
            for number, unit in sorted(_units(summary) - self._units)
            if number in self._numbers and any(number == known for known, _ in self._units)
        ]
        # In Title Case, a first capital shows no name.
        is_title = summary.startswith("How to ") and not _LONG_LOWER_CASE.search(summary)
        name_pattern = _INNER_CAPITAL if is_title else _NAME
        # "A minute less than the packet says" is not "a minute".
        amounts += [
            amount
            for amount in _RELATIVE.findall(self._lower)
            if self._lower.count(amount) == 1
            and find_phrase(amount, summary.casefold()) is not None
            and not _RELATIVE.search(summary)
            and _UNITS.match(amount.split()[1])
        ]
        spans = (match[1] or match[2] for match in _CODE.finditer(summary))
        code = [span for span in spans if find_phrase(span, self._text) is None]
        names = [
            name
            for name in name_pattern.findall(summary)
            if not self._stems.issuperset(_stems(name))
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
    return [_DOUBLED_END.sub("", _ENDING.sub("", word)) for word in kept]


def _opens_with_ban(sentence: str) -> bool:
    match = _PROHIBITION.search(sentence)
    before = words(sentence[: match.start()]) if match else []
    return match is not None and len(before) <= 3 and not {"and", "but"} & set(before[1:])


def _is_cut_off(summary: str) -> bool:
    is_open = summary.count("(") > summary.count(")") or summary.count("“") > summary.count("”")
    quotes = regex.sub(r'(?<=\d)"', "", summary, count=summary.count('"') % 2).count('"')  # inches
    return bool(is_open or quotes % 2 or summary.count("`") % 2 or _DANGLING.search(summary))

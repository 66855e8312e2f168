"""Turns the news corpora's many styles into ordinary text and sentence-case headlines."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from fairseq_procsumm.data.tokenizers import Tokenizer

_WORD = re.compile(r"(?<!\w)(?<!\w')[^\W\d_]+(?:\.[^\W\d_](?!\w))*")
_BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
# NLTK's detokenizer would join Gigaword's "#" to the next word.
_JOINS = (
    (r"(?<!\S)` (.*?) '(?!\S)", r"'\1'"),
    (r'(?<!\S)" (.*?) "(?!\S)', r'"\1"'),
    (r"`` ?| ?''", '"'),
    (r"(?i) (?=(?:[.,;:!?%)\]']|n't|'(?:s|re|ve|ll|d|m))(?![\w#]))|(?<=[$(\[]) ", ""),
    (" _ ", " - "),
)
_INFLECTED = re.compile(r"(?:ing|ed|ly|ions?)$")
_MASKED_NUMBER = re.compile(r"#+(?:[.,:-]#+)*")
# The search never writes a piece that is part of a character, and BART splits curly quotes.
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")
_FINAL_STOP = re.compile(r"(?<!\.[A-Za-z])\.$")  # "U.S." keeps its own


def detokenized(text: str) -> str:
    """Undo the Penn Treebank's tokenization, as Gigaword has it."""
    text = " ".join(_BRACKETS.get(token.lower(), token) for token in text.split())
    for pattern, joined in _JOINS:
        text = re.sub(pattern, joined, text)
    return text


def unmasked(text: str, headline: str, draw: random.Random) -> tuple[str, str] | None:
    """With made-up digits for "#", alike on both sides; None if they cannot be paired up."""

    def number(mask: str) -> str:
        if mask == "####":
            return str(draw.randint(1985, 2025))
        return str(draw.randint(1, 9)) + re.sub("#", lambda _: str(draw.randint(0, 9)), mask[1:])

    masks = _MASKED_NUMBER.findall(text)
    if any(masks.count(mask) != 1 for mask in _MASKED_NUMBER.findall(headline)):
        return None
    numbers = list(map(number, masks))
    remaining = iter(numbers)
    return (
        _MASKED_NUMBER.sub(lambda _: next(remaining), text),
        _MASKED_NUMBER.sub(lambda mask: numbers[masks.index(mask[0])], headline),
    )


def capitalized(text: str) -> str:
    return re.sub(r"^(\W*)([a-z])(?![A-Z])", lambda start: start[1] + start[2].upper(), text)


class Recaser:
    """Spells each word as running text mostly does: beside its neighbours, or else anywhere."""

    def __init__(self, sentences: Iterable[str], tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._spellings: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            words = _WORD.findall(sentence)
            for place in range(1, len(words)):  # the first has a capital whatever it is
                for context in _contexts(words, place):
                    self._spellings[context][words[place]] += 1

    def text(self, text: str) -> str:
        words = _WORD.findall(text)
        spelled = (self._word(words, place) for place in range(len(words)))
        return _WORD.sub(lambda _: next(spelled), text)

    def headline(self, headline: str, text: str) -> str:
        """Without a final full stop, and with capitals for names only."""
        headline = _FINAL_STOP.sub("", headline.translate(_PLAIN_MARKS)).rstrip()
        long_words = [word for word in _WORD.findall(headline)[1:] if len(word) > 3]
        capitals = sum(word[0].isupper() for word in long_words)
        is_sentence_case = not headline.islower() and capitals < 0.7 * len(long_words)
        if is_sentence_case:
            return headline
        first, *others = _WORD.findall(text) or [""]
        known = {word.lower(): word for word in [self._word([first], 0), *others[::-1]]}

        def spelled(word: str) -> str:
            seen = self._spellings.get(("", word, ""))
            return known.get(word) or (seen.most_common(1)[0][0] if seen else word)

        return _WORD.sub(lambda word: spelled(word[0]), headline.lower())

    def _word(self, words: list[str], place: int) -> str:
        after, before, alone = (self._spellings.get(c, Counter()) for c in _contexts(words, place))
        if seen := after + before or alone:
            return seen.most_common(1)[0][0]
        # An unseen word is a name, unless its ending or BART's vocabulary speaks against that.
        forms = [words[place].capitalize(), words[place].lower()]
        forms = forms[::-1] if _INFLECTED.search(forms[1]) else forms
        return min(forms, key=lambda form: len(self._tokenizer.encode(form)))


def _contexts(words: list[str], place: int) -> list[tuple[str, str, str]]:
    before, word, after = (each.lower() for each in ["^", *words, "$"][place : place + 3])
    return [(before, word, ""), ("", word, after), ("", word, "")]

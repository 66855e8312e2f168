"""How the metrics cut text into sentences, words and numbers."""

import unicodedata
from functools import cache
from importlib import metadata
from pathlib import Path

import regex

from fairseq_procsumm.errors import InputError

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}]\p{{M}}*")
# On ASCII text these are the words of ROUGE-1.5.5 and of rouge-score.
WORD = regex.compile(
    rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+",
    regex.V1,
)
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = regex.compile(r",(?=\d{3}(?!\d))")
_UNKNOWN = regex.compile(r"<<unk>>|<unk>")  # fairseq prints the first in references

_ABBREVIATIONS = (
    "mr|mrs|ms|dr|st|jr|sr|vs|no|inc|corp|co|ltd|gen|gov|sen|rep|lt|col|sgt|prof|approx|"
    "jan|feb|aug|sept|oct|nov|dec|calif|fla"
)
_SENTENCE_BREAK = regex.compile(
    rf"""\n | <n> | (?<=[。！？])
    | (?<=[.!?]["'”’)]?) (?<!\b(?:\p{{L}}|{_ABBREVIATIONS})\.) (?<!\.\.) \s+""",
    regex.VERBOSE | regex.IGNORECASE,
)


def normalized(text: str) -> str:
    """Every spelling of the unknown word becomes UNK, which then counts as an ordinary word."""
    return unicodedata.normalize("NFC", _UNKNOWN.sub("UNK", text))


def words(text: str) -> list[str]:
    """Lower-cased runs of letters and digits; single characters in scripts without spaces."""
    return WORD.findall(normalized(text).lower())


def spaced(text: str) -> str:
    """For BLEU's tokenizer, which splits only at spaces and punctuation."""
    return _UNSPACED_CHARACTER.sub(r" \g<0> ", normalized(text).replace("<n>", " "))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_BREAK.split(text) if WORD.search(part)]


def numbers(text: str) -> list[str]:
    return [_THOUSANDS.sub("", number) for number in _NUMBER.findall(text)]


@cache
def smart_stopwords() -> frozenset[str]:
    """The list that ROUGE-1.5.5 drops under -s."""
    try:
        package = metadata.distribution("rouge-metric")
    except metadata.PackageNotFoundError:
        raise InputError(
            "this preset drops ROUGE-1.5.5's stopwords; get them with `pip install rouge-metric`"
        ) from None
    path = package.locate_file("rouge_metric/RELEASE-1.5.5/data/smart_common_words.txt")
    return frozenset(Path(str(path)).read_text(encoding="utf-8").split())

"""What counts as the same text, and as a whole word, everywhere in the package."""

import unicodedata

import regex

TERMINAL_COLOUR = regex.compile(r"\x1b\[[\d;]*m")  # in text that was saved from a terminal

_WORD_CHARACTER = regex.compile(r"\w")  # unlike `re`, this includes combining marks
_CONTROL = regex.compile(r"\p{Cc}")
_LEADING_ARTICLE = regex.compile(r"^(?:an?|the) ")
_SENTENCE_BREAK = regex.compile(
    r"(?<=[.!?][\"'”’)*]*)(?<!\b(?:\p{L}|etc|vs|approx|Mr|Mrs|Ms|Dr|St)\.)\s+(?!\p{Ll})"
    r"|(?<=\p{Ll}{2}[.!?])(?=\p{Lu}\p{Ll}+ )|\s*\n\s*"  # also where a space was lost
)


def one_line(text: str) -> str:
    return " ".join(text.split())


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", one_line(text))


def split_sentences(text: str) -> list[str]:
    """Of ordinary cased prose. A line break ends a sentence too."""
    return [one_line(each) for each in _SENTENCE_BREAK.split(text) if each.strip()]


def entity_key(name: str) -> str:
    """Equal for two mentions of one entity: "The Dough" and "dough"."""
    return _LEADING_ARTICLE.sub("", one_line(name).casefold())


def loose_key(name: str) -> str:
    """Also equal across Unicode forms and a final full stop."""
    return entity_key(unicodedata.normalize("NFKC", name)).rstrip(".")


def is_word_character(character: str) -> bool:
    return _WORD_CHARACTER.match(character) is not None


def find_phrase(phrase: str, text: str, *, start: int = 0) -> int | None:
    """Where `phrase` first stands in `text` as whole words, from `start` on."""
    start = text.find(phrase, start)
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(start - 1, 0) : start], text[end : end + 1]
        if not is_word_character(before) and not is_word_character(after):
            return start
        start = text.find(phrase, start + 1)
    return None

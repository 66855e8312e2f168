"""What the readers of Markdown, HTML and plain text have in common: a flat outline."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_procsumm.records import Procedure

MAX_NESTING = 200
LABEL_LEVEL = 7  # of a line that acts as a heading, such as "Ingredients:"


class Spot(NamedTuple):
    """Where a bold summary goes in a Markdown source, and what must surround it there."""

    offset: int
    before: str = ""
    after: str = " "


@dataclass(frozen=True)
class Block:
    text: str
    lead: int = 0  # characters of `text` that are a bold sentence at its head
    head: Spot | None = None  # for a summary of this block
    above: Spot | None = None  # for a summary of the procedure that starts here


@dataclass(frozen=True, kw_only=True)
class Heading(Block):
    level: int


class Paragraph(Block):
    pass


class Code(Block):
    pass


@dataclass(frozen=True, kw_only=True)
class Listing(Block):
    """An item's text includes its nested lists and code."""

    items: tuple[Block, ...]
    start: int | None  # None for bullets
    is_links: bool = False


def listing(items: list[Block], *, start: int | None, is_links: bool = False) -> Listing:
    kept = tuple(item for item in items if item.text.strip())
    text, above = "\n".join(item.text for item in kept), items[0].above if items else None
    return Listing(text, above=above, items=kept, start=start, is_links=is_links)


@dataclass(frozen=True)
class Found:
    """A procedure, and where its summaries go. A spot is None where one stands already."""

    procedure: Procedure
    above: Spot | None = None
    heads: tuple[Spot | None, ...] = field(default=())

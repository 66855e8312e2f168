"""Decides which parts of an outline a reader would take for steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import regex

from fairseq_procsumm.documents.blocks import (
    LABEL_LEVEL,
    Block,
    Code,
    Found,
    Heading,
    Listing,
    Paragraph,
)
from fairseq_procsumm.records import Procedure


def _heading_of(names: str, rest: str = "") -> regex.Pattern:
    return regex.compile(rf"[\W\d]*(?:the )?(?:{names}){rest}\W*", regex.IGNORECASE)


_STEPS = _heading_of(
    "(?:cooking |step.by.step )?(?:steps|directions|instructions|method|procedure)|preparation|"
    "process|how|how to(?: make it| do it)?|runbook|playbook|checklist|recipe|what to do|"
    "mitigation|diagnosis|remediation|resolution",
    r"(?: ?\(.*\))?",
)
_SUPPLIES = _heading_of(
    r"(?:\w+ )?ingredients?(?: for .*| list)?|equipment|tools|materials|supplies|utensils|"
    "(?:what|things) you(?:'ll|’ll| will)? need|you(?:'ll|’ll| will) need|shopping list|"
    "prerequisites|requirements|(?:table of )?contents|toc|on this page|navigation",
    r"(?: ?\(.*\))?",
)
_ASIDES = _heading_of(
    "comments?|reviews?|responses|replies|references|(?:foot)?notes(?:(?:,| and| &) .*)?|sources|"
    r"see also|related(?: \w+)?|further reading|(?:external )?links|tips|variations|"
    "nutrition(?: facts| information)?|faqs?|changelog|authors?|contributors",
    r"(?: ?\(\d+\))?",
)
_STEP_LABEL = regex.compile(r"\W*step\s*#?(\d{1,5})(?: of \d+)?\b(?!\.\d)[\s.:)–—-]*", regex.I)
_NUMBERED_HEADING = regex.compile(r"(\d{1,5})[.):]\s+")
_FACT = regex.compile(r"\W*(?:[\d½¼¾⅓⅔].*|[\w ]{1,24}: *\S+(?: \S+){0,3})")  # "2 eggs", "Serves: 4"
_TITLE_WORDS = 16


@dataclass
class _Draft:
    title: str | None
    opening: int  # the index of its first block
    steps: list[list[Block]] = field(default_factory=list)
    next_number: int | None = None
    is_certain: bool = True

    def found(self, blocks: Sequence[Block]) -> Found:
        texts = ("\n".join(filter(None, (block.text for block in step))) for step in self.steps)
        kept = [(text, step) for text, step in zip(texts, self.steps, strict=True) if text.strip()]
        procedure = Procedure.from_json({"title": self.title, "steps": [text for text, _ in kept]})
        nearby = blocks[max(self.opening - 1, 0) : self.opening + 1]
        is_summarized = any(block.lead == len(block.text) > 0 for block in nearby)
        heads = tuple(None if _has_lead(step) else step[0].head for _, step in kept)
        return Found(procedure, None if is_summarized else blocks[self.opening].above, heads)


def _has_lead(step: list[Block]) -> bool:
    return any(block.lead for block in step[: 1 + isinstance(step[0], Heading)])


def find_procedures(
    blocks: Sequence[Block],
    title: str | None,
    *,
    with_bullets: bool = True,
    by_paragraph: bool = False,
) -> list[Found]:
    """Numbered steps, and whatever stands under a heading such as "Directions".

    Failing those, bulleted lists; failing those too and with `by_paragraph`, every paragraph.
    """
    blocks = list(map(_label_as_heading, blocks))
    sections = list(_sections(blocks))
    drafts = list(_labelled_steps(blocks, sections, title))
    taken = {id(block) for draft in drafts for step in draft.steps for block in step}
    taken |= {id(blocks[draft.opening]) for draft in drafts}
    drafts += _listed_steps(blocks, sections, title, taken)
    if not any(draft.is_certain for draft in drafts):
        named = list(_paragraph_steps(blocks, sections, title, anywhere=False))
        anywhere = by_paragraph and not drafts and not named
        drafts += _paragraph_steps(blocks, sections, title, anywhere=True) if anywhere else named
    drafts = [draft for draft in drafts if any(b.text.strip() for s in draft.steps for b in s)]
    chosen = [draft for draft in drafts if draft.is_certain] or drafts * with_bullets
    return [draft.found(blocks) for draft in sorted(chosen, key=lambda draft: draft.opening)]


def is_section_name(line: str) -> bool:
    """Such as "Ingredients:"; but a wrapped line may be the lone word "ingredients"."""
    is_label = len(line) < 60 and line[-1:] != "." and (line[:1].isupper() or line[-1:] == ":")
    return is_label and any(kind.fullmatch(line) for kind in (_STEPS, _SUPPLIES, _ASIDES))


def _label_as_heading(block: Block) -> Block:
    if isinstance(block, Paragraph) and is_section_name(block.text):
        return Heading(block.text, level=LABEL_LEVEL)
    return block


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[Heading, ...]]:
    """The headings that each block stands under, outermost first."""
    path: tuple[Heading, ...] = ()
    for block in blocks:
        if isinstance(block, Heading):
            path = tuple(each for each in path if each.level < block.level)
        yield path
        if isinstance(block, Heading):
            path += (block,)


def _kind(path: Sequence[Heading]) -> regex.Pattern | None:
    """By the innermost heading that says anything."""
    kinds = (_STEPS, _SUPPLIES, _ASIDES)
    said = ((k, h) for h in reversed(path) for k in kinds if k.fullmatch(h.text[:200]))
    # A document that is titled "Notes" is no aside.
    return next((kind for kind, heading in said if kind is not _ASIDES or heading.level > 1), None)


def _title(path: Sequence[Heading], title: str | None) -> str | None:
    own = [each.text for each in path if _kind([each]) is None and each.text]
    return own[-1] if own and len(own[-1].split()) <= _TITLE_WORDS else title


def _step_label(block: Block, *, bare_numbers: bool) -> tuple[int, Block] | None:
    """The number of a "Step 3" heading or paragraph, and the block without that label."""
    is_heading = isinstance(block, Heading)
    if is_heading or isinstance(block, Paragraph):
        for start in (0, block.lead):
            match = _STEP_LABEL.match(block.text, start)
            if match := match or (
                is_heading and bare_numbers and _NUMBERED_HEADING.match(block.text)
            ):
                lead = block.lead if start else 0
                return int(match[1]), replace(block, text=block.text[match.end() :], lead=lead)
    return None


def _labelled_steps(
    blocks: list[Block], sections: Sequence[tuple[Heading, ...]], title: str | None
) -> Iterator[_Draft]:
    # "1. Scope", "2. Procedure" are chapters, if one of them has a chapter's name.
    numbered = [b for b in blocks if isinstance(b, Heading) and _NUMBERED_HEADING.match(b.text)]
    bare_numbers = len(numbered) > 1 and not any(_kind([each]) for each in numbered)
    draft, level = None, None
    for index, (block, path) in enumerate(zip(blocks, sections, strict=True)):
        own_level = block.level if isinstance(block, Heading) else LABEL_LEVEL + 1
        label = _step_label(block, bare_numbers=bare_numbers)
        if label and (level is None or own_level <= level) and _kind(path) is not _ASIDES:
            if draft is None or label[0] < (draft.next_number or 0) - (level is not None):
                yield from filter(None, [draft])
                draft = _Draft(_title(path, title), index)
            draft.steps.append([label[1]])
            draft.next_number, level = label[0] + 1, own_level
        elif draft and level and not (isinstance(block, Heading) and own_level <= level):
            draft.steps[-1].append(block)
        else:
            level = None
    yield from filter(None, [draft])


def _listed_steps(
    blocks: Sequence[Block],
    sections: Sequence[tuple[Heading, ...]],
    title: str | None,
    taken: set[int],
) -> list[_Draft]:
    drafts: list[_Draft] = []
    between: list[Block] = []  # since the last list of steps
    supplied: set[int] = set()  # the headings of supplies whose list has been seen
    for index, (block, path) in enumerate(zip(blocks, sections, strict=True)):
        if id(block) in taken:
            continue
        kind = _kind(path)
        if isinstance(block, Listing) and kind is _SUPPLIES:
            # Numbered steps may follow the ingredients without a heading of their own.
            kind = None if id(path[-1]) in supplied and block.start is not None else kind
            supplied.add(id(path[-1]))
        last = drafts[-1] if drafts else None
        if not isinstance(block, Listing) or not _holds_steps(block, kind):
            if last and not between and isinstance(block, Code):
                last.steps[-1].append(block)  # its writer did not indent it
            else:
                between.append(block)
            continue
        has_heading = any(isinstance(each, Heading) for each in between)
        if last and last.next_number and block.start is None and not has_heading:
            if not between:  # details of the step above
                last.steps[-1].append(block)
            else:
                between.append(block)
            continue
        is_adjacent = not between and last and (last.next_number is None) == (block.start is None)
        if last and (is_adjacent or (block.start and block.start == last.next_number)):
            last.steps[-1] += [] if has_heading else between
        else:
            is_certain = block.start is not None or (kind is _STEPS and _kind(path[-1:]) is _STEPS)
            drafts.append(last := _Draft(_title(path, title), index, is_certain=is_certain))
        last.steps += [[item] for item in block.items]
        last.next_number = None if block.start is None else block.start + len(block.items)
        between = []
    return drafts


def _holds_steps(block: Listing, kind: regex.Pattern | None) -> bool:
    if not block.items or block.is_links or kind in (_SUPPLIES, _ASIDES):
        return False
    texts = [item.text[item.lead :] or item.text for item in block.items]
    facts = sum(len(text) < 80 and _FACT.fullmatch(text) is not None for text in texts)
    return kind is _STEPS or 2 * facts <= len(texts)


def _paragraph_steps(
    blocks: Sequence[Block],
    sections: Sequence[tuple[Heading, ...]],
    title: str | None,
    *,
    anywhere: bool,
) -> Iterator[_Draft]:
    draft, section = None, None
    for index, (block, path) in enumerate(zip(blocks, sections, strict=True)):
        if isinstance(block, Heading) or _kind(path) not in (_STEPS, None if anywhere else _STEPS):
            continue
        if draft is None or path != section:
            yield from filter(None, [draft])
            draft, section = _Draft(_title(path, title), index), path
        if isinstance(block, Paragraph) or not draft.steps:
            draft.steps.append([])
        draft.steps[-1].append(block)
    yield from filter(None, [draft])

"""Reads Markdown into an outline that remembers where summaries can go."""

import re
from collections.abc import Iterator
from itertools import accumulate

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fairseq_procsumm.documents.blocks import (
    MAX_NESTING,
    Block,
    Code,
    Found,
    Heading,
    Paragraph,
    Spot,
    listing,
)
from fairseq_procsumm.documents.html_blocks import text_of_markup
from fairseq_procsumm.documents.steps import find_procedures
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.text import TERMINAL_COLOUR, one_line

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=[\w\"'#])(.*?\n)(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_TITLE_FIELD = re.compile(r"^title[ \t]*[:=](.*)", re.I | re.M)
_MARKER = re.compile(r"[ \t>]*(?:\d+[.)]|[-+*]) ?")
_COLOURED_MARKER = re.compile(r"^[ \t>]*(?:\x1b\[[\d;]*m)+[ \t]*(?:\d+[.)]|[-+*]|#+)[ \x1b]", re.M)
_CHECKBOX = re.compile(r"\[[ xX]\] +")


def read_markdown(source: str) -> list[Found]:
    # Text that was pasted from a page has no-break spaces, after which "1." would start no list.
    lines = _LINE.findall(source.replace("\N{NO-BREAK SPACE}", " "))
    plain = "\n".join(line.rstrip("\r\n") for line in lines).removeprefix("\ufeff")
    if coloured := _COLOURED_MARKER.search(plain):  # a summary could not be placed after it
        number = plain.count("\n", 0, coloured.start()) + 1
        raise InputError(f"line {number}: a terminal's colour code; pass --input-format text")
    plain, title = TERMINAL_COLOUR.sub("", plain), None
    if (front := _FRONT_MATTER.match(plain)) and re.search(r"^\S+ *[:=]", front[2], re.M):
        plain = "\n" * front[0].count("\n") + plain[front.end() :]
        title = _front_matter_title(front[2])
    # Past its own limit the parser drops text silently, so that limit lies beyond ours.
    tokens = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 4}).parse(plain)
    inner = (child for token in tokens for child in (token, *(token.children or ())))
    if any(token.level > MAX_NESTING for token in inner):
        raise InputError(f"nested more than {MAX_NESTING} deep")
    blocks = list(_Outliner(lines).blocks(SyntaxTreeNode(tokens)))
    return find_procedures(blocks, title)


def _front_matter_title(fields: str) -> str | None:
    """Only the one value is parsed: TOML's strings are YAML's too."""
    value = match[1].strip() if (match := _TITLE_FIELD.search(fields)) else ""
    try:
        return one_line(yaml.safe_load(value) if value.startswith(("'", '"')) else value) or None
    except (yaml.YAMLError, AttributeError):
        return value


class _Outliner:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._starts = [0, *accumulate(map(len, lines))]
        self._starts[0] = int(bool(lines) and lines[0].startswith("\ufeff"))
        first = lines[0] if lines else ""
        self._newline = first[len(first.rstrip("\r\n")) :] or "\n"

    def blocks(self, parent: SyntaxTreeNode) -> Iterator[Block]:
        for node in parent.children:
            text, above = _text(node), self._own_paragraph(_line(node))
            if node.type == "heading":
                below = self._own_paragraph(_line(node, 1), after_heading=True)
                yield Heading(text, 0, below, above, level=int(node.tag[1]))
            elif node.type.endswith("_list"):
                items = [Block(_text(i), _lead(i), self._head(i), above) for i in node.children]
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                yield listing(items, start=start, is_links=all(map(_is_link, node.children)))
            elif node.type == "paragraph" and text:
                yield Paragraph(text, _lead(node), self._head(node), above)
            elif text:
                kind = Code if node.type in ("fence", "code_block") else Block
                yield kind(text, 0, above, above)

    def _own_paragraph(self, line: int, *, after_heading: bool = False) -> Spot:
        previous = self._lines[line - 1] if line else "\n"
        is_ended = previous.endswith(("\r", "\n"))
        needs_break = not is_ended or (previous.strip() != "" and not after_heading)
        return Spot(self._starts[line], self._newline * needs_break, self._newline * 2)

    def _head(self, node: SyntaxTreeNode) -> Spot:
        first = _first_leaf(node)
        number = _line(first)
        line, start = self._lines[number], self._starts[number + 1] - len(self._lines[number])
        if first.type == "inline":
            opening = first.content.partition("\n")[0].strip()
            column = max(line.rfind(opening), 0)
            box = _CHECKBOX.match(line, column)
            return Spot(start + (box.end() if box else column))
        # The item opens with code, which must keep a line of its own.
        marker = _MARKER.match(line) if number == _line(node) else None
        column = marker.end() if marker else len(line) - len(line.lstrip())
        gap = self._newline * (1 if first.type == "fence" else 2)
        return Spot(start + column, "", gap + re.sub(r"[^\s>]", " ", line[:column]))


def _line(node: SyntaxTreeNode, end: int = 0) -> int:
    return (node.map or (0, 0))[end]


def _first_leaf(node: SyntaxTreeNode) -> SyntaxTreeNode:
    while node.children and node.type != "inline":
        node = node.children[0]
    return node


def _inline_parts(node: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    """Of the first paragraph, less empty text and a task list's box."""
    parts = _first_leaf(node).children
    return [p for p in parts if p.type != "text" or _CHECKBOX.sub("", p.content).strip(" .")]


def _lead(node: SyntaxTreeNode) -> int:
    parts = _inline_parts(node)
    bold = _inline_text(parts[0]).strip() if parts and parts[0].type == "strong" else ""
    is_label = re.fullmatch(r"step \d+\.", bold, re.I)
    return len(bold) if bold.endswith((".", "!", "?")) and not is_label else 0


def _is_link(item: SyntaxTreeNode) -> bool:
    return [part.type for part in _inline_parts(item)] == ["link"]


def _text(node: SyntaxTreeNode) -> str:
    if node.type == "inline":
        text = one_line(_inline_text(node))
        return text[box.end() :] if (box := _CHECKBOX.match(text)) else text
    if node.type in ("fence", "code_block"):
        return node.content.strip("\n")
    if node.type == "html_block":
        return text_of_markup(node.content)
    return "\n".join(filter(None, map(_text, node.children)))


def _inline_text(node: SyntaxTreeNode) -> str:
    if node.type == "code_inline":
        return f"`{node.content}`"
    if node.type == "html_inline":
        # What looks like a tag is often a placeholder, as in: delete <pod>.
        is_markup = re.match(
            r"<!--|</?(?:a|b|br|code|em|i|img|kbd|span|strong|su[bp])\b", node.content
        )
        return " " * node.content.startswith("<br") if is_markup else node.content
    if node.type.endswith("break"):
        return " "
    if node.type == "text":
        return node.content
    return "" if node.type == "image" else "".join(map(_inline_text, node.children))

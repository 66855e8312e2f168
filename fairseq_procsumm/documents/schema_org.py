"""schema.org's HowTo and Recipe, as JSON-LD or as microdata."""

import json
import logging
import re
from collections.abc import Iterator
from typing import Any

from fairseq_procsumm.documents.blocks import MAX_NESTING, Listing
from fairseq_procsumm.documents.html_blocks import Element, outline, parse_html, text_of
from fairseq_procsumm.documents.plain_text import split_steps
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Json, Procedure
from fairseq_procsumm.text import one_line

logger = logging.getLogger(__name__)

_STEP_FIELDS = ("step", "steps", "recipeInstructions")
_BLOCK_MARKUP = re.compile(r"<(?:p|li|br|div)\b", re.IGNORECASE)
_MARKUP = re.compile(r"</\w+>|<br\b|&#?\w+;", re.IGNORECASE)


def declared_procedures(root: Element) -> list[Procedure]:
    """Pages often say the same in both ways, so microdata counts only without JSON-LD."""
    microdata = (
        _item(each) for each in root.xpath("//*[@itemscope][not(ancestor::*[@itemscope])]")
    )
    for values in (_json_ld(root), microdata):
        procedures = {}
        for thing in (thing for value in values for thing in _things(value, 0)):
            if steps := _steps_of(thing):
                fields = {"title": one_line(_text(thing.get("name"))) or None, "steps": steps}
                procedures[json.dumps(fields)] = Procedure.from_json(fields)
        if procedures:
            return list(procedures.values())
    return []


def _json_ld(root: Element) -> Iterator[Any]:
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            source = script.text or ""
            try:
                yield json.loads(source, strict=False)
            except RecursionError:
                raise InputError(f"its JSON-LD is nested more than {MAX_NESTING} deep") from None
            except ValueError as error:
                if any(f'"{name}"' in source for name in _STEP_FIELDS):
                    logger.warning(f"the page's JSON-LD is broken ({error}); reading its text")


def _item(scope: Element) -> Json:
    """Microdata in JSON-LD's shape. A value that is no item stays an element."""
    item: Json = {"@type": scope.get("itemtype", "").split()}
    waiting = list(reversed(scope))
    while waiting:
        element = waiting.pop()
        is_scope = element.get("itemscope") is not None
        value = _item(element) if is_scope else element.get("content", element)
        for name in element.get("itemprop", "@graph" * is_scope).split():
            item.setdefault(name, []).append(value)
        waiting += [] if is_scope else reversed(element)
    return item | {"@element": scope}


def _many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _is(thing: Any, *kinds: str) -> bool:
    types = _many(thing.get("@type")) if isinstance(thing, dict) else []
    return any(re.split("[/:#]", str(each))[-1].lower() in kinds for each in types)


def _things(value: Any, depth: int) -> Iterator[Json]:
    """Every HowTo and Recipe, wherever it stands."""
    if depth > MAX_NESTING:
        raise InputError(f"its JSON-LD is nested more than {MAX_NESTING} deep")
    if _is(value, "howto", "recipe"):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _things(each, depth + 1)


def _steps_of(thing: Json) -> list[Json]:
    values = next((_many(thing[name]) for name in _STEP_FIELDS if thing.get(name)), [])
    if len(values) == 1 and not isinstance(values[0], dict | list):
        return [{"text": text} for text in _split(values[0])]
    return list(_steps(values, None))


def _steps(values: list[Any], section: str | None) -> Iterator[Json]:
    for value in _in_position(values):
        if isinstance(value, list):
            yield from _steps(value, section)
        elif _is(value, "howtosection", "itemlist") and value.get("itemListElement"):
            name = one_line(_text(value.get("name"))) or section
            yield from _steps(_many(value["itemListElement"]), name)
        elif text := _text(value):
            yield {"text": text} | ({"section": section} if section else {})


def _in_position(values: list[Any]) -> list[Any]:
    places = [_text(each.get("position")) if isinstance(each, dict) else "" for each in values]
    if len(set(places)) < len(places) or not all(re.fullmatch(r"\d{1,9}", p) for p in places):
        return values
    return [values[index] for index in sorted(range(len(values)), key=lambda i: int(places[i]))]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, _in_position(value))))
    if isinstance(value, dict):
        names = ("text", "itemListElement", "item", "description", "@value", "@element", "name")
        return next(filter(None, (_text(value.get(name)) for name in names)), "")
    if value is None or isinstance(value, str | int | float):
        text = "" if value is None else str(value).strip()
        if not _MARKUP.search(text):
            return text
        value = parse_html(text if _BLOCK_MARKUP.search(text) else text.replace("\n", "<br>"))
    return "" if value is None else text_of(value)


def _split(value: Any) -> list[str]:
    """All the steps in one string or element."""
    element = parse_html(value) if isinstance(value, str) and _BLOCK_MARKUP.search(value) else value
    if element is not None and not isinstance(element, str | int | float):
        blocks = [element] if element.tag not in ("ol", "ul") else []
        lists = [each for e in blocks for each in outline(e) if isinstance(each, Listing)]
        if items := [item.text for each in lists for item in each.items]:
            return items
        if not blocks:
            return list(filter(None, map(text_of, element)))
    return split_steps(_text(value))

"""The record types and their JSON Lines form.

`None` for `states` or `entities` means "find them"; an empty tuple means "there are none".
Fields that this package does not know travel in `extra`, so a record comes out as it went in.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import NOT_TEXT, atomic_writer, read_lines

MAX_STEPS = 10_000
MAX_STATES_PER_STEP = 1_000
MAX_ENTITIES = 8
MAX_ENTITY_CHARACTERS = 1_000
MAX_NESTING = 32
DEFAULT_ENTITY_TYPE = "MISC"

_OBJECT_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')

Json = dict[str, Any]
Item = TypeVar("Item")


_REMARKS = ("doubts", "alternatives", "selected_entity")


@dataclass(frozen=True, kw_only=True)
class Remarked:
    """What a model says about the summary that it wrote."""

    doubts: tuple[str, ...] = ()  # why a person should check it
    alternatives: tuple[str, ...] = ()
    selected_entity: str | None = None

    def _remarks_json(self) -> Json:
        values = {name: value for name in _REMARKS if (value := getattr(self, name))}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


@dataclass(frozen=True)
class State:
    """One change of an entity during a step. Either side may be unknown, and then is empty."""

    entity: str
    before: str = ""
    after: str = ""
    extra: Json = field(default_factory=dict, hash=False)

    @classmethod
    def from_json(cls, value: Any) -> "State":
        known, extra = _split_fields(value, "entity", "before", "after")
        return cls(
            entity=_filled(_required_text(known, "entity"), "entity"),
            before=_text(known, "before") or "",
            after=_text(known, "after") or "",
            extra=extra,
        )

    def to_json(self) -> Json:
        return {"entity": self.entity, "before": self.before, "after": self.after, **self.extra}


@dataclass(frozen=True)
class Step(Remarked):
    text: str
    summary: str | None = None
    states: tuple[State, ...] | None = None
    extra: Json = field(default_factory=dict, hash=False)

    @classmethod
    def from_json(cls, value: Any) -> "Step":
        known, extra = _split_fields(_or_bare_text(value), "text", "summary", "states")
        return cls(
            text=_filled(_required_text(known, "text"), "text"),
            summary=_text(known, "summary"),
            states=_items(known, "states", State.from_json, limit=MAX_STATES_PER_STEP),
            **_with_remarks(extra),
        )

    def to_json(self) -> Json:
        fields = _present(text=self.text, summary=self.summary, states=self.states)
        return fields | self.extra | self._remarks_json()


@dataclass(frozen=True)
class Procedure(Remarked):
    steps: tuple[Step, ...]
    id: str | int | None = None
    title: str | None = None
    summary: str | None = None
    extra: Json = field(default_factory=dict, hash=False)

    @property
    def has_summary(self) -> bool:
        return bool(self.summary) or any(step.summary for step in self.steps)

    @classmethod
    def from_json(cls, value: Any) -> "Procedure":
        known, extra = _split_fields(value, "id", "title", "summary", "steps")
        steps = _items(known, "steps", Step.from_json, limit=MAX_STEPS)
        if not steps:
            raise InputError('a procedure needs "steps", a list of at least one step')
        title, summary = _text(known, "title"), _text(known, "summary")
        return cls(steps, _id(known), title, summary, **_with_remarks(extra))

    def to_json(self) -> Json:
        fields = _present(id=self.id, title=self.title, summary=self.summary, steps=self.steps)
        return fields | self.extra | self._remarks_json()


@dataclass(frozen=True)
class Entity:
    text: str
    type: str = DEFAULT_ENTITY_TYPE
    extra: Json = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError("an entity is empty")
        if len(self.text) > MAX_ENTITY_CHARACTERS:
            raise InputError(f"an entity is longer than {MAX_ENTITY_CHARACTERS:,} characters")
        if "\t" in self.text or self.text.splitlines() != [self.text]:
            raise InputError(f"the entity {self.text!r} holds a tab or a line break")

    @classmethod
    def from_json(cls, value: Any) -> "Entity":
        known, extra = _split_fields(_or_bare_text(value), "text", "type")
        kind = (_text(known, "type") or "").strip().upper() or DEFAULT_ENTITY_TYPE
        return cls(_required_text(known, "text").strip(), kind, extra)

    def to_json(self) -> Json:
        return {"text": self.text, "type": self.type, **self.extra}


@dataclass(frozen=True)
class Article(Remarked):
    """A text to write a headline for. `entities` are the guiding ones, most important first."""

    text: str
    id: str | int | None = None
    summary: str | None = None
    entities: tuple[Entity, ...] | None = None
    extra: Json = field(default_factory=dict, hash=False)

    @property
    def has_summary(self) -> bool:
        return bool(self.summary)

    @classmethod
    def from_json(cls, value: Any) -> "Article":
        known, extra = _split_fields(value, "id", "text", "summary", "entities")
        entities = _items(known, "entities", Entity.from_json, limit=MAX_ENTITIES)
        text = _required_text(known, "text")
        return cls(text, _id(known), _text(known, "summary"), entities, **_with_remarks(extra))

    def to_json(self) -> Json:
        fields = _present(id=self.id, text=self.text, summary=self.summary, entities=self.entities)
        return fields | self.extra | self._remarks_json()


Record = TypeVar("Record", Procedure, Article)


def parse_record(value: Any) -> Procedure | Article:
    """Of either kind: a procedure is what has "steps"."""
    known, _ = _split_fields(value, "steps")
    return Procedure.from_json(value) if known else Article.from_json(value)


def holds_records(path: Path, lines: Iterable[str]) -> bool:
    """Whether a file is meant as JSON, by its name or its first line, and not as plain text."""
    first = next((line for line in lines if line.strip()), "")
    is_named = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".json", ".ndjson"))
    return is_named or _OBJECT_START.match(first) is not None


def read_json_lines(
    path: Path, parse: Callable[[Any], Item], *, lines: Iterable[str] | None = None
) -> Iterator[Item]:
    """Stream one parsed object a line. Blank lines hold nothing; errors name the line.

    lines: those of `path`, if it has been read already.
    """
    for number, line in enumerate(read_lines(path) if lines is None else lines, 1):
        if line.strip():
            with located(f"{path}, line {number}"):
                item = parse(parse_json(line))
            yield item


def read_records(path: Path, kind: type[Record]) -> Iterator[Record]:
    return read_json_lines(path, kind.from_json)


def write_records(path: Path, records: Iterable[Procedure | Article]) -> None:
    with atomic_writer(path) as file:
        file.writelines(json_line(record.to_json()) for record in records)


def json_line(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def parse_json(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except RecursionError:
        raise InputError(f"nested more than {MAX_NESTING} deep") from None
    except InputError:
        raise
    except ValueError as error:
        is_array = line.lstrip().startswith("[")
        cause = "it opens an array" if is_array else getattr(error, "msg", error)
        raise InputError(f"not JSON Lines ({cause}); write one whole object a line") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    fields: Json = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f'"{name}" is given twice')
        fields[name] = value
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _split_fields(value: Any, *names: str) -> tuple[Json, Json]:
    """The fields in `names`, in any letter case, and the others."""
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object, found {_kind_of(value)}")
    known, extra = [], {}
    for name, item in value.items():
        if (plain := name.strip().lower()) in names:
            known.append((plain, item))
        else:
            _check_contents([name, item], depth=0)
            extra[name] = item
    return _without_repeats(known), extra


def _with_remarks(extra: Json) -> Json:
    """Constructor arguments. A field with a remark's name but another shape stays extra."""
    remarks: Json = {}
    for name in extra.keys() & _REMARKS:
        value, is_list = extra[name], name != "selected_entity"
        parts = value if is_list else [value]
        if value and isinstance(parts, list) and all(isinstance(part, str) for part in parts):
            remarks[name] = tuple(value) if is_list else value
    return {**remarks, "extra": {k: v for k, v in extra.items() if k not in remarks}}


def _check_contents(value: Any, *, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"nested more than {MAX_NESTING} deep")
    if isinstance(value, str) and NOT_TEXT.search(value):
        raise InputError("a string holds a NUL or half a surrogate pair")
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            _check_contents(item, depth=depth + 1)


def _kind_of(value: Any) -> str:
    kinds = {str: "a string", list: "a list", dict: "an object", int: "a number", float: "a number"}
    return kinds.get(type(value)) or json.dumps(value)


def _or_bare_text(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _text(fields: Json, name: str) -> str | None:
    value = fields.get(name)
    if value is not None and not isinstance(value, str):
        raise InputError(f'"{name}" must be a string, not {_kind_of(value)}')
    _check_contents(value, depth=0)
    return value


def _required_text(fields: Json, name: str) -> str:
    value = _text(fields, name)
    if value is None:
        raise InputError(f'"{name}" is missing')
    return value


def _filled(text: str, name: str) -> str:
    if not text.strip():
        raise InputError(f'"{name}" is empty')
    return text


def _id(fields: Json) -> str | int | None:
    return fields["id"] if type(fields.get("id")) is int else _text(fields, "id")


def _items(
    fields: Json, name: str, parse: Callable[[Any], Item], *, limit: int
) -> tuple[Item, ...] | None:
    values = fields.get(name)
    if values is None:
        return None
    if not isinstance(values, list):
        raise InputError(f'"{name}" must be a list, not {_kind_of(values)}')
    if len(values) > limit:
        raise InputError(f'"{name}" has {len(values):,} items; the limit is {limit:,}')
    items = []
    for number, value in enumerate(values, 1):
        with located(f'item {number} of "{name}"'):
            items.append(parse(value))
    return tuple(items)


def _present(**fields: Any) -> Json:
    return {
        name: [item.to_json() for item in value] if isinstance(value, tuple) else value
        for name, value in fields.items()
        if value is not None
    }

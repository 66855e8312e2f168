"""The entities that have features of their own (Zheng et al. 2020, sections 3.2 and 3.5)."""

import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_procsumm.records import DEFAULT_ENTITY_TYPE, Entity
from fairseq_procsumm.text import entity_key

# Rarer ones borrow features in training too, so the model meets what it will meet in use.
_MIN_COUNT = 2


class EntityTable:
    """Row 0 is [MID], row 1 any entity that has no stand-in, and the rest are seen entities."""

    FILE_NAME = "entities.json"
    MID_ROW, UNKNOWN_ROW, _RESERVED = 0, 1, 2

    def __init__(self, entities: Sequence[Entity]) -> None:
        self._entities = list(entities)
        self._row_of: dict[str, int] = {}
        self._rows_of_type: dict[str, list[int]] = {}
        for row, entity in enumerate(entities, self._RESERVED):
            self._row_of[entity_key(entity.text)] = row
            self._rows_of_type.setdefault(entity.type, []).append(row)

    @classmethod
    def from_counts(cls, counts: Counter[tuple[str, str]], *, max_size: int) -> "EntityTable":
        """counts: by (text, type). An entity takes its most common spelling and type."""
        totals: Counter[str] = Counter()
        usual: dict[str, tuple[str, str]] = {}
        for (text, kind), count in counts.most_common():
            totals[entity_key(text)] += count
            usual.setdefault(entity_key(text), (text, kind))
        kept = (key for key, count in totals.most_common(max_size) if count >= _MIN_COUNT)
        return cls([Entity(*usual[key]) for key in kept])

    @classmethod
    def load(cls, folder: Path) -> "EntityTable":
        pairs = json.loads((folder / cls.FILE_NAME).read_text(encoding="utf-8"))
        return cls([Entity(text, kind) for text, kind in pairs])

    def save(self, folder: Path) -> None:
        (folder / self.FILE_NAME).write_text(self._serialize(), encoding="utf-8")

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._serialize().encode()).hexdigest()[:16]

    def __len__(self) -> int:
        return self._RESERVED + len(self._entities)

    def rows(self, entities: Iterable[Entity]) -> list[int]:
        return [self.row(entity) for entity in entities] or [self.MID_ROW]

    def row(self, entity: Entity) -> int:
        """Its own row, or that of a seen entity of its type, drawn by a hash so that it repeats."""
        key = entity_key(entity.text)
        if key in self._row_of:
            return self._row_of[key]
        pool = self._rows_of_type.get(entity.type) or self._rows_of_type.get(DEFAULT_ENTITY_TYPE)
        return pool[zlib.crc32(key.encode()) % len(pool)] if pool else self.UNKNOWN_ROW

    def stand_in(self, entity: Entity) -> Entity:
        row = self.row(entity)
        return entity if row == self.UNKNOWN_ROW else self._entities[row - self._RESERVED]

    def _serialize(self) -> str:
        return json.dumps([[entity.text, entity.type] for entity in self._entities])

"""The prepared folder: its layout on disk, and memory-mapped reading of it."""

import json
import mmap
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_procsumm.data.tokenizers import Tokenizer, load_tokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Json, json_line

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
NO_SUMMARY = -1  # in place of a summary's length

Row = tuple[Json, Mapping[str, Iterable[int]]]  # a stored line, and its share of each count column


@dataclass(frozen=True)
class Manifest:
    task: str
    tokenizer: str  # a file name
    splits: dict[str, int]  # records in each
    ner_model: str | None = None
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


def write_split(folder: Path, name: str, rows: Iterable[Row]) -> int:
    """Write NAME.jsonl and a NAME.COLUMN.npy for each column; return the number of rows."""
    columns: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
    offsets = columns["offsets"]
    offsets.append(0)
    with (folder / f"{name}.jsonl").open("wb") as file:
        for line, counts in rows:
            offsets.append(offsets[-1] + file.write(json_line(line).encode()))
            for column, values in counts.items():
                columns[column].extend(values)
    for column, stored in columns.items():
        np.save(folder / f"{name}.{column}.npy", np.asarray(stored))
    return len(offsets) - 1


class Split:
    """The rows of one split. Only those that are asked for are read."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self._offsets = self.column("offsets")
        path = folder / f"{name}.jsonl"
        if not path.is_file() or path.stat().st_size != self._offsets[-1]:
            raise InputError(f"{path} was changed or cut short; run `procsumm prepare` again")
        with path.open("rb") as file:
            self._lines = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def column(self, column: str) -> np.ndarray:
        path = self.folder / f"{self.name}.{column}.npy"
        try:
            return np.load(path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{path} is damaged ({error}); run `procsumm prepare` again") from None

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Json:
        return json.loads(self._lines[self._offsets[index] : self._offsets[index + 1]])

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Split, (self.folder, self.name)  # spawned loader workers map the files again


class PreparedFolder:
    def __init__(self, path: Path, *, task: str) -> None:
        self.path = path
        try:
            fields = json.loads((path / MANIFEST).read_text(encoding="utf-8"))
            version = int(fields["format_version"])
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(f"{path} is not a folder made by `procsumm prepare`") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}; upgrade fairseq-procsumm to read it")
        self.manifest = Manifest(**fields)
        if self.manifest.task != task:
            raise InputError(f"{path} was prepared for --task {self.manifest.task}, not {task}")

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.path / self.manifest.tokenizer)

    def split(self, name: str) -> Split:
        if name not in self.manifest.splits:
            present = ", ".join(self.manifest.splits)
            hint = "; train with --disable-validation --valid-subset train" * (name == "valid")
            raise InputError(f"{self.path} has no {name} split, only: {present}{hint}")
        return Split(self.path, name)

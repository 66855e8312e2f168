"""The input files of one split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_procsumm.aligned import read_aligned
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import read_lines
from fairseq_procsumm.records import Article, Record, holds_records, read_json_lines

TRAIN = "train"


@dataclass(frozen=True)
class SplitSource:
    """A file of records, or line-aligned files if `aligned`."""

    name: str
    path: Path
    target: Path | None = None
    aligned: bool = False

    @classmethod
    def find(cls, name: str, paths: Sequence[Path]) -> "SplitSource":
        """Accepts RECORDS, SOURCE TARGET, X.source or X; the last two find X.target."""
        if len(paths) > 2:
            raise InputError(f"--{name} takes records, or a source and a target file")
        path, target = paths[0], paths[1] if len(paths) == 2 else None
        if not path.exists() and Path(f"{path}.source").exists():
            path = Path(f"{path}.source")
        is_source = path.suffix.lower() == ".source"
        if is_source and target is None and path.with_suffix(".target").exists():
            target = path.with_suffix(".target")
        for file in filter(None, (path, target)):
            if file.exists() and not file.is_file():
                raise InputError(f"{file}: not a regular file; input is read twice")
        is_records = holds_records(path, read_lines(path))
        if target and is_records:
            raise InputError(f"{path} holds records, so --{name} takes no second file")
        is_text = is_source or (path.suffix.lower() == ".txt" and not is_records)
        return cls(name, path, target, aligned=is_text or target is not None)

    def records(self, kind: type[Record], *, total: int | None = None) -> Iterator[Record]:
        """Read with a progress bar: a count on the checking pass, a fraction given `total`."""
        label = f"{'checking' if total is None else 'preparing'} {self.name}"
        found = self._read(kind)
        return iter(tqdm(found, desc=label, total=total, unit=" records", disable=None))

    def _read(self, kind: type[Record]) -> Iterator[Record]:
        def parse(value: Any) -> Record:
            record = kind.from_json(value)
            if self.name == TRAIN and not record.has_summary:
                raise InputError('a training record needs a "summary"')
            if self.name == TRAIN and isinstance(record, Article) and not record.text.strip():
                raise InputError('the "text" of a training record is empty')
            return record

        if not self.aligned:
            return read_json_lines(self.path, parse)
        if self.name == TRAIN and self.target is None:
            raise InputError(f"{self.path}: training needs summaries; name the target file too")
        return read_aligned(self.path, self.target, kind, for_training=self.name == TRAIN)


def require_records(source: SplitSource, count: int) -> int:
    if not count:
        raise InputError(f"{source.path}: holds no records")
    return count

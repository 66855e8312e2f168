"""Keeps finished annotations on disk, so that a killed run resumes where it stopped."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fairseq_procsumm.errors import InputError


class AnnotationCache:
    """JSON results by annotator and text. Each call of `compute` is committed as it ends."""

    def __init__(self, path: Path | None = None) -> None:
        try:
            self._database = sqlite3.connect(path or ":memory:", timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS annotations_v1 (key BLOB PRIMARY KEY, result TEXT) "
                "WITHOUT ROWID"
            )
        except sqlite3.Error as error:
            raise InputError(f"{path}: not a usable annotation cache ({error})") from None

    def fetch(
        self, annotator: str, texts: Sequence[str], compute: Callable[[list[str]], list[Any]]
    ) -> list[Any]:
        keys = {text: hashlib.sha256(f"{annotator}\0{text}".encode()).digest() for text in texts}
        stored = {text: self._stored(key) for text, key in keys.items()}
        missing = [text for text, result in stored.items() if result is None]
        if missing:
            stored.update(zip(missing, map(json.dumps, compute(missing)), strict=True))
            with self._database:
                self._database.executemany(
                    "INSERT OR REPLACE INTO annotations_v1 VALUES (?, ?)",
                    [(keys[text], stored[text]) for text in missing],
                )
        return [json.loads(stored[text]) for text in texts]

    def absorb(self, path: Path) -> None:
        """Take over the results of another cache."""
        try:
            self._database.execute("ATTACH DATABASE ? AS other", (str(path),))
            with self._database:
                self._database.execute(
                    "INSERT OR IGNORE INTO annotations_v1 SELECT * FROM other.annotations_v1"
                )
            self._database.execute("DETACH DATABASE other")
        except sqlite3.Error as error:
            raise InputError(f"{path}: not a usable annotation cache ({error})") from None

    def close(self) -> None:
        self._database.close()

    def _stored(self, key: bytes) -> Any:
        query = "SELECT result FROM annotations_v1 WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return row and row[0]

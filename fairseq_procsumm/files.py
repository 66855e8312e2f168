"""Reading lines of text, and writing files that are whole or absent."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from fairseq_procsumm.errors import InputError

MAX_LINE_CHARACTERS = 16_000_000
STANDARD_INPUT = Path("-")

# Undecodable bytes arrive as surrogates; NUL betrays UTF-16 and binary files.
NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(path: Path) -> Iterator[str]:
    """Stream a UTF-8 file, gzipped if its name ends in .gz, without line ends or a BOM."""
    opener: Callable[..., TextIO] = gzip.open if path.suffix.lower() == ".gz" else open
    source, name = sys.stdin.fileno() if path == STANDARD_INPUT else path, name_of(path)
    try:
        with opener(source, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters"
                    )
                if NOT_TEXT.search(line):
                    raise InputError(f"{name}, line {number}: not UTF-8 text; save it as UTF-8")
                yield line.removesuffix("\n")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def atomic_binary_writer(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_writer(path: Path) -> Iterator[TextIO]:
    with atomic_binary_writer(path) as file, io.TextIOWrapper(file, "utf-8", newline="\n") as text:
        yield text

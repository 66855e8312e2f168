"""Where a command's results go."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from fairseq_procsumm.files import atomic_binary_writer


@contextmanager
def results(path: Path | None) -> Iterator[Callable[[str], object]]:
    """Writes UTF-8 as it is given: to standard output, or to a file that is whole or absent."""

    def show(text: str) -> None:
        with tqdm.external_write_mode():
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()

    if path is None:
        yield show
    else:
        with atomic_binary_writer(path) as file:
            yield lambda text: file.write(text.encode())

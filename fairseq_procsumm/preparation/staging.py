"""Builds a prepared folder beside its destination, and moves it there only when it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fairseq_procsumm.data.prepared import MANIFEST
from fairseq_procsumm.errors import InputError

_OWN_SUFFIXES = (".jsonl", ".npy")
_OWN_STEMS = ("train", "valid", "test")
_OWN_NAMES = (MANIFEST, "entities.json", "tokenizer.json", "sentencepiece.model")


def work_folder(destination: Path) -> Path:
    """Holds the draft and the annotations. It outlives a failed run, which then resumes."""
    return destination.resolve().with_name(f"{destination.resolve().name}.partial")


def check_destination(destination: Path, *, overwrite: bool) -> None:
    if not destination.exists():
        return
    if not destination.is_dir():
        raise InputError(f"{destination} is a file; --destdir names a folder")
    present = list(destination.iterdir())
    if present and not (destination / MANIFEST).exists():
        raise InputError(f"{destination} holds other files; --destdir needs a new or empty folder")
    if present and not overwrite:
        raise InputError(f"{destination} is already prepared; pass --overwrite to replace it")
    for path in present:
        is_split = path.suffix in _OWN_SUFFIXES and path.name.split(".")[0] in _OWN_STEMS
        if not is_split and path.name not in _OWN_NAMES:
            raise InputError(f"--overwrite would delete {path}; move it first")


@contextmanager
def staged(destination: Path, *, overwrite: bool) -> Iterator[Path]:
    work = work_folder(destination)
    work.mkdir(parents=True, exist_ok=True)
    draft, replaced = work / "draft", work / "replaced"
    try:
        lock = FileLock(work / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another `procsumm prepare` is writing {destination}") from None
    with lock:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        check_destination(destination, overwrite=overwrite)  # hours may have passed
        if destination.exists():
            shutil.rmtree(replaced, ignore_errors=True)
            destination.resolve().rename(replaced)
        draft.rename(destination.resolve())
        shutil.rmtree(work)

"""The error for anything that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or options. The message names the cause and needs no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefix an `InputError` with where it happened."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None

"""The error for anything that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or options. The message names the cause and needs no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefix an `InputError` with where it happened, unless it says so itself."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{place}: ", f"{place}, line ")):
            raise
        raise InputError(f"{place}: {error}") from None

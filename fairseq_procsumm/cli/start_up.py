"""A quicker start for the commands that import torch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made in here lives until the end, so the garbage collector need never visit it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

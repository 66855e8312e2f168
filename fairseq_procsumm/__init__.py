"""Procedure summaries and entity-guided headlines. Importing this does not import torch."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairseq_procsumm.api import HeadlineWriter, ProcedureSummarizer

__all__ = ["HeadlineWriter", "ProcedureSummarizer"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import logging

    # Importing fairseq would set up the caller's logging, unless there is a handler already.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        from fairseq_procsumm import api
    finally:
        logging.root.removeHandler(placeholder)
    return getattr(api, name)

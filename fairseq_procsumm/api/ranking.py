"""What both summarizers do with several hypotheses."""

from collections.abc import Sequence
from typing import Any

from fairseq.dataclass.configs import GenerationConfig


def search_options(*, beam: int, nbest: int, **decoding: Any) -> GenerationConfig:
    """The beam widens to hold the alternatives."""
    return GenerationConfig(beam=max(beam, nbest) if beam > 0 else beam, nbest=nbest, **decoding)


def summary_fields(ranked: Sequence[tuple[str, tuple[str, ...]]], nbest: int) -> dict[str, Any]:
    """ranked: each text with its doubts, best first."""
    doubts = ranked[0][1]
    # An alternative carries no mark, so none may be more doubtful than the summary.
    summary, *others = dict.fromkeys(text for text, own in ranked if len(own) <= len(doubts))
    return {"summary": summary, "doubts": doubts, "alternatives": tuple(others[: nbest - 1])}

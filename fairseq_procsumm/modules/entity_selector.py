"""Chooses the entity that a summary is about (Gao et al. 2022, section 4.5)."""

from typing import NamedTuple

from torch import Tensor, nn

from fairseq_procsumm.modules.graph_encoder import head_scores
from fairseq_procsumm.modules.segments import segment_softmax, segment_sum

_TINY = 1e-12


class Candidates(NamedTuple):
    vectors: Tensor  # (candidates, width)
    row: Tensor  # (candidates,): the summary that each may be chosen for
    rows: int


class EntityAttention(nn.Module):
    """The prior (Eq. 9) or, with the summary in its query, the posterior (Eq. 11)."""

    def __init__(self, *, query_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(query_width, width)
        self.key = nn.Linear(width, width, bias=False)

    def forward(self, queries: Tensor, candidates: Candidates) -> Tensor:
        """(candidates,): the heads' mean, a distribution within each row."""
        asked = self.query(queries)[candidates.row]
        scores = head_scores(asked, self.key(candidates.vectors), self.heads)
        return segment_softmax(scores, candidates.row, count=candidates.rows).mean(-1)


def selected_entity(probabilities: Tensor, candidates: Candidates) -> Tensor:
    """(rows, width), by Eq. 10; zeros for a row without candidates."""
    weighted = probabilities[:, None].to(candidates.vectors.dtype) * candidates.vectors
    return segment_sum(weighted, candidates.row, count=candidates.rows)


def kl_divergence(posterior: Tensor, prior: Tensor, row: Tensor, *, rows: int) -> Tensor:
    """(rows,), by Eq. 12."""
    terms = posterior * (posterior.clamp(min=_TINY).log() - prior.clamp(min=_TINY).log())
    return segment_sum(terms, row, count=rows)

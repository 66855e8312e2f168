"""State-aware message passing between the steps of a procedure (Gao et al. 2022, section 4.4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_procsumm.modules.segments import segment_softmax, segment_sum


class Edges(NamedTuple):
    """One metapath's instances. Messages flow from `source` steps to `target` steps."""

    source: Tensor  # (edges,)
    target: Tensor  # (edges,)
    states: Tensor | None = None  # (edges, 2 * width): after at the source, before at the target


class NodeAttention(nn.Module):
    """Scores an edge by the two steps that it joins (Eq. 5)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        return head_scores(
            self.query(nodes)[edges.target], self.key(nodes)[edges.source], self.heads
        )


class StateAttention(nn.Module):
    """Scores an edge by how its entity left one step and enters the other (Eq. 6)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, heads, bias=False)
        )

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        return self.mlp(edges.states)


def head_scores(queries: Tensor, keys: Tensor, heads: int) -> Tensor:
    """Scaled dot products of matching rows: (rows, width) twice, to (rows, heads)."""
    head_width = queries.size(-1) // heads
    return (queries * keys).unflatten(-1, (heads, head_width)).sum(-1) * head_width**-0.5


class Metapath(nn.Module):
    def __init__(self, width: int, attention: nn.Module) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width, bias=False)
        self.attention = attention

    def forward(self, steps: Tensor, edges: Edges) -> Tensor:
        """steps: (steps, width). A step that no edge enters gets zeros."""
        nodes = self.transform(steps)  # Eq. 4
        scores = self.attention(nodes, edges)
        weights = segment_softmax(scores, edges.target, count=len(steps)).to(nodes.dtype)  # Eq. 7
        messages = (
            weights.repeat_interleave(nodes.size(1) // scores.size(1), 1) * nodes[edges.source]
        )
        return nn.functional.elu(segment_sum(messages, edges.target, count=len(steps)))  # Eq. 8


class SemanticAttention(nn.Module):
    """Mixes the metapaths as HAN does (Wang et al. 2019), but with weights for each step.

    HAN averages the scores over all nodes, which would let any step change every other.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False)
        )

    def forward(self, by_path: Tensor) -> Tensor:
        """by_path: (metapaths, steps, width)."""
        return (self.score(by_path).softmax(0) * by_path).sum(0)


class GraphLayer(nn.Module):
    def __init__(self, attentions: dict[str, nn.Module], *, width: int) -> None:
        """attentions: how each metapath, by name, scores its edges."""
        super().__init__()
        self.paths = nn.ModuleDict({name: Metapath(width, a) for name, a in attentions.items()})
        self.semantic = SemanticAttention(width)

    def forward(self, steps: Tensor, edges: dict[str, Edges]) -> Tensor:
        by_path = [path(steps, edges[name]) for name, path in self.paths.items()]
        return self.semantic(torch.stack(by_path))

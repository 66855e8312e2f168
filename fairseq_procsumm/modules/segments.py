"""Sums and softmaxes over groups of rows: through torch-scatter if installed, else torch."""

import torch
from torch import Tensor

try:
    import torch_scatter
except ImportError:
    torch_scatter = None


def segment_sum(values: Tensor, segment: Tensor, *, count: int) -> Tensor:
    """values: (rows, ...); segment: (rows,), each below `count`. An empty segment sums to 0."""
    if torch_scatter is not None:
        return torch_scatter.scatter_sum(values, segment, dim=0, dim_size=count)
    return values.new_zeros(count, *values.shape[1:]).index_add(0, segment, values)


def segment_mean(values: Tensor, segment: Tensor, *, count: int) -> Tensor:
    """values: (rows, width)."""
    sizes = torch.bincount(segment, minlength=count).clamp(min=1)
    return segment_sum(values, segment, count=count) / sizes[:, None].to(values.dtype)


def segment_softmax(scores: Tensor, segment: Tensor, *, count: int) -> Tensor:
    """scores: (rows, heads); each head sums to 1 within each segment. Always in fp32."""
    scores = scores.float()
    if torch_scatter is not None and len(scores):
        return torch_scatter.scatter_softmax(scores, segment, dim=0, dim_size=count)
    peaks = scores.new_zeros(count, scores.size(1)).scatter_reduce(
        0, segment[:, None].expand_as(scores), scores.detach(), "amax", include_self=False
    )
    weights = (scores - peaks[segment]).exp()
    return weights / segment_sum(weights, segment, count=count)[segment]

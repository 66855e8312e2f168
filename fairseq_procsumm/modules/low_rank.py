"""Low-rank fine-tuning of a frozen linear layer (Hu et al. 2022)."""

import torch
from torch import Tensor, nn

from fairseq_procsumm.modules.int8 import Int8Matrix

_SCALE = 2.0  # alpha / rank


class LowRankLinear(nn.Linear):
    """A plain linear layer until `add_low_rank` is called."""

    down: Tensor | None
    up: Tensor | None
    int8: Int8Matrix | None = None  # stands in for `weight`

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__(in_features, out_features)
        self.register_parameter("down", None)
        self.register_parameter("up", None)

    def add_low_rank(self, rank: int) -> None:
        """`up` starts at zero, so the layer starts as it was."""
        bound = self.in_features**-0.5
        self.down = nn.Parameter(self.weight.new_empty(rank, self.in_features))
        self.up = nn.Parameter(self.weight.new_zeros(self.out_features, rank))
        nn.init.uniform_(self.down, -bound, bound)

    @torch.no_grad()
    def merge(self) -> None:
        if self.down is not None and self.up is not None:
            self.weight.addmm_(self.up, self.down, alpha=_SCALE)
            self.down = self.up = self.int8 = None

    def switch_to_int8(self, *, is_final: bool) -> None:
        self.int8 = self.int8 or Int8Matrix(self.weight, is_final=is_final)
        if is_final:
            self.weight.data = self.weight.new_empty(0)

    def forward(self, packed: Tensor) -> Tensor:
        """packed: (tokens, in_features)."""
        outputs = super().forward(packed) if self.int8 is None else self.int8(packed, self.bias)
        if self.down is None or self.up is None:
            return outputs
        add = Tensor.addmm if self.int8 is None else Tensor.addmm_  # autocast skips in-place calls
        return add(outputs, packed @ self.down.T * _SCALE, self.up.T)


def low_rank_layers(module: nn.Module) -> list[LowRankLinear]:
    return [layer for layer in module.modules() if isinstance(layer, LowRankLinear)]


def merge_low_rank(module: nn.Module) -> None:
    for layer in low_rank_layers(module):
        layer.merge()

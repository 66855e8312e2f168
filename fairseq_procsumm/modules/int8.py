"""Products with a frozen matrix in 8-bit integers, through oneDNN.

Each row of the input has its own scale, so a result never depends on the rest of its batch.
"""

import platform
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_procsumm.devices import cpu_has

_INPUT_LEVELS = 127
_INPUT_ZERO = 128


def cpu_has_int8() -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available() and cpu_has("avx2")


def _weight_levels() -> int:
    """Without VNNI, two products are summed in 16 bits, which holds 2 * 255 * 63 but no more."""
    return 127 if cpu_has("avx512_vnni", "avx_vnni") else 63


def _row_scales(rows: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_(min=1e-30).div_(levels)


def _kernel_rows(count: int) -> int:
    """A few more, since oneDNN compiles a kernel for each shape, and keeps 0.3 MB for it."""
    step = 1 << max(count.bit_length() - 5, 3)
    return -(-count // step) * step


class Int8Matrix:
    """`matrix(rows)` approximates `rows @ weight.T`."""

    def __init__(
        self, weight: Tensor, *, exact_gradient: bool = False, is_final: bool = False
    ) -> None:
        weight = weight.detach()
        self._exact_gradient, self._weight = (
            exact_gradient,
            weight.new_empty(0) if is_final else weight,
        )
        scales = _row_scales(weight, _weight_levels())
        levels = (weight / scales).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self._scales, self._zeros = scales[:, 0], torch.zeros(len(weight), dtype=torch.long)

    @cached_property
    def transposed(self) -> Callable[[Tensor], Tensor]:
        if self._exact_gradient:
            return lambda rows: rows @ self._weight
        return Int8Matrix(self._weight.T)

    def __call__(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        if rows.requires_grad and torch.is_grad_enabled():
            return _Differentiable.apply(rows, self, bias)
        if not len(rows):
            return rows.new_zeros(0, len(self._scales))
        scales = _row_scales(rows, _INPUT_LEVELS)
        # The conversion truncates, so the half rounds.
        middle = rows.new_full(rows.shape[1:], _INPUT_ZERO + 0.5)
        levels = rows.new_empty(_kernel_rows(len(rows)), rows.size(1), dtype=torch.uint8)
        levels[: len(rows)] = torch.addcmul(middle, rows, scales.reciprocal()).to(torch.int16)
        sums = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, _INPUT_ZERO, self._packed, self._scales, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )[: len(rows)]
        return sums.mul_(scales) if bias is None else torch.addcmul(bias, sums, scales, out=sums)


class Int8Linear(nn.Module):
    """Replaces a linear layer of another library's model, for inference."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._matrix, self._bias = Int8Matrix(layer.weight, is_final=True), layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return self._matrix(inputs.flatten(0, -2), self._bias).unflatten(0, inputs.shape[:-1])


def use_int8(model: nn.Module, *, is_final: bool = False) -> None:
    """Switch every part of `model` that offers it. Their weights must not change afterwards.

    is_final: the model will never be trained or saved, so its parts may drop what that needs.
    """
    for part in model.modules():
        if hasattr(part, "switch_to_int8"):
            part.switch_to_int8(is_final=is_final)  # type: ignore[operator]


class _Differentiable(torch.autograd.Function):
    """The gradient passes straight through the rounding. The matrix and the bias get none."""

    @staticmethod
    def forward(context: Any, rows: Tensor, matrix: Int8Matrix, bias: Tensor | None) -> Tensor:
        context.matrix = matrix
        return matrix(rows, bias).detach()  # autograd would forbid adding to a view in place

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.matrix.transposed(gradient.contiguous()), None, None

"""Stand-ins for torch's LSTMs that multiply in int8, for inference."""

import torch
from torch import Tensor, nn

from fairseq_procsumm.modules.int8 import Int8Matrix


class Int8LstmCell(nn.Module):
    """Takes the parameters of an `nn.LSTMCell`, or of an `nn.LSTM` with one layer."""

    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        from_input, from_hidden, input_bias, hidden_bias = original.parameters()
        self.width = from_hidden.size(1)
        # tanh(x) is 2 * sigmoid(2x) - 1, which is much faster; so the update gate is doubled.
        factors = from_hidden.new_tensor([1, 1, 2, 1]).repeat_interleave(self.width)
        weight = torch.cat([from_input, from_hidden], dim=1) * factors[:, None]
        self._gates = Int8Matrix(weight, is_final=True)
        self._bias = ((input_bias + hidden_bias) * factors).detach()

    def forward(self, inputs: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        hidden, cell = state
        gates = self._gates(torch.cat([inputs, hidden], dim=1), self._bias)
        write, keep, update, show = gates.sigmoid_().chunk(4, dim=1)  # torch's order
        cell = (keep * cell).addcmul_(write, update, value=2).sub_(write)
        return (2 * cell).sigmoid_().mul_(2).sub_(1).mul_(show), cell


class Int8Lstm(nn.Module):
    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        self.cell = Int8LstmCell(original)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """inputs: (rows, tokens, width). Padding costs nothing, and its outputs are zeros."""
        outputs = inputs.new_zeros(*inputs.shape[:2], self.cell.width)
        lengths, order = lengths.sort(descending=True)
        hidden = cell = outputs.new_zeros(len(inputs), self.cell.width)
        for position in range(int(lengths[0])):
            count = int((lengths > position).sum())
            rows = order[:count]
            hidden, cell = self.cell(inputs[rows, position], (hidden[:count], cell[:count]))
            outputs[rows, position] = hidden
        return outputs

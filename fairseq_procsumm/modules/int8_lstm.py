"""Stand-ins for torch's LSTMs that multiply in int8, for inference."""

import torch
from torch import Tensor, nn

from fairseq_procsumm.modules.int8 import Int8Matrix


class Int8LstmCell(nn.Module):
    """Takes the parameters of an `nn.LSTMCell`, or of an `nn.LSTM` with one layer."""

    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        from_input, from_hidden, input_bias, hidden_bias = original.parameters()
        self._from_input = Int8Matrix(from_input, is_final=True)
        self._from_hidden = Int8Matrix(from_hidden, is_final=True)
        self._bias, self.width = (input_bias + hidden_bias).detach(), from_hidden.size(1)

    def forward(self, inputs: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        hidden, cell = state
        gates = self._from_hidden(hidden, self._from_input(inputs, self._bias))
        # tanh(x) is 2 * sigmoid(2x) - 1, which is much faster.
        gates[:, 2 * self.width : 3 * self.width] *= 2
        write, keep, update, show = gates.sigmoid_().chunk(4, dim=1)  # torch's order
        cell = torch.addcmul(keep * cell, write, 2 * update - 1)
        return show * (2 * cell).sigmoid_().mul_(2).sub_(1), cell


class Int8Lstm(nn.Module):
    def __init__(self, original: nn.Module) -> None:
        super().__init__()
        self.cell = Int8LstmCell(original)

    def forward(self, inputs: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """inputs: (rows, tokens, width)."""
        zeros = inputs.new_zeros(len(inputs), self.cell.width)
        state, outputs = (zeros, zeros), []
        for token in inputs.unbind(1):
            state = self.cell(token, state)
            outputs.append(state[0])
        return torch.stack(outputs, dim=1), state

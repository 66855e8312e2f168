"""The recurrent parts of the L/R LSTM (Zheng et al. 2020, section 3)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_procsumm.modules.int8 import Int8Linear
from fairseq_procsumm.modules.int8_lstm import Int8Lstm, Int8LstmCell

_CACHED_HYPOTHESES = 40  # so few that their attention stays in the CPU's cache


class BiLstm(nn.Module):
    """Two plain LSTMs: on a CPU they run fused, which packed sequences do not."""

    def __init__(self, input_dim: int, hidden_dim: int) -> None:
        super().__init__()
        self.forwards: nn.Module = nn.LSTM(input_dim, hidden_dim, batch_first=True)
        self.backwards: nn.Module = nn.LSTM(input_dim, hidden_dim, batch_first=True)

    def switch_to_int8(self, *, is_final: bool) -> None:
        if is_final and isinstance(self.forwards, nn.LSTM):
            self.forwards, self.backwards = Int8Lstm(self.forwards), Int8Lstm(self.backwards)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's state (Eq. 3), and both directions' final states (Eq. 4).

        inputs: (rows, tokens, input_dim), padded on the right.
        """
        rows = torch.arange(len(inputs), device=inputs.device)
        positions = torch.arange(inputs.size(1), device=inputs.device)
        mirrored = rows[:, None], (lengths[:, None] - 1 - positions) % inputs.size(1)
        ahead, behind = (
            lstm(own, lengths) if isinstance(lstm, Int8Lstm) else lstm(own)[0]
            for lstm, own in ((self.forwards, inputs), (self.backwards, inputs[mirrored]))
        )
        final = torch.cat([ahead[rows, lengths - 1], behind[rows, lengths - 1]], dim=-1)
        return torch.cat([ahead, behind[mirrored]], dim=-1), final


class Attended(NamedTuple):
    """What a decoder attends to."""

    keys: Tensor  # (articles, tokens, attention_dim), doubled
    values: Tensor  # (articles, tokens, memory_dim)
    padding: Tensor  # (articles, tokens)

    def select(self, articles: Tensor | slice) -> "Attended":
        if isinstance(articles, slice):
            return Attended(*(part[articles] for part in self))
        return Attended(*(part.index_select(0, articles) for part in self))


class DecoderState(NamedTuple):
    """Each part is (articles, hypotheses, width)."""

    hidden: Tensor
    cell: Tensor
    context: Tensor
    attention: Tensor  # over the article's tokens


class AttentiveDecoder(nn.Module):
    """LSTM-L or LSTM-R. They differ only in the direction in which they are given tokens."""

    def __init__(
        self,
        *,
        embed_dim: int,
        hidden_dim: int,
        memory_dim: int,
        start_dim: int,
        attention_dim: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.start = nn.Linear(start_dim, 2 * hidden_dim)
        self.cell: nn.Module = nn.LSTMCell(embed_dim + memory_dim, hidden_dim)
        self.key = nn.Linear(memory_dim, attention_dim)
        self.query = nn.Linear(hidden_dim, attention_dim, bias=False)
        self.energy = nn.Linear(attention_dim, 1, bias=False)
        self.readout = nn.Linear(hidden_dim + memory_dim, embed_dim)
        self.dropout = nn.Dropout(dropout)

    def switch_to_int8(self, *, is_final: bool) -> None:
        if is_final and isinstance(self.cell, nn.LSTMCell):
            self.cell = Int8LstmCell(self.cell)
            for name in ("start", "key", "query", "readout"):
                setattr(self, name, Int8Linear(getattr(self, name)))

    def begin(
        self, memory: Tensor, padding: Tensor, start: Tensor
    ) -> tuple[Attended, DecoderState]:
        hidden, cell = self.start(start)[:, None].chunk(2, dim=-1)
        context, attention = (
            torch.zeros_like(memory[:, :1]),
            torch.zeros_like(memory[:, None, :, 0]),
        )
        state = DecoderState(hidden.tanh(), cell, context, attention)
        return Attended(2 * self.key(memory), memory, padding), state

    def step(self, embedded: Tensor, state: DecoderState, attended: Attended) -> DecoderState:
        """Read a token (Eq. 5 and 10), then attend additively (Bahdanau et al. 2015; Eq. 6, 7)."""
        inputs = torch.cat([embedded, state.context], dim=-1).flatten(0, 1)
        flat = self.cell(inputs, (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        hidden, cell = (part.view(state.hidden.shape) for part in flat)
        # tanh(x) is 2 * sigmoid(2x) - 1, which is much faster; the softmax drops the constant.
        mixed = (attended.keys[:, None] + 2 * self.query(hidden)[:, :, None]).sigmoid_()
        energies = 2 * self.energy(mixed).squeeze(-1)  # (articles, hypotheses, tokens)
        weights = energies.masked_fill(attended.padding[:, None], -torch.inf).softmax(-1)
        return DecoderState(hidden, cell, weights @ attended.values, weights)

    def shared_step(
        self, embedded: Tensor, state: DecoderState, attended: Attended, owners: Tensor
    ) -> DecoderState:
        """As `step`, for hypotheses that share articles. All but `attended` have a row for each.

        Its sums do not depend on the batch or its padding, even in the last digit.
        """
        hidden, cell = self.cell(torch.cat([embedded, state.context], dim=-1), state[:2])
        queries, scale = 2 * self.query(hidden)[:, None], 2 * self.energy.weight
        size = _CACHED_HYPOTHESES if hidden.is_cpu else len(owners)
        energies = torch.cat(
            [
                attended.keys.index_select(0, own).add_(query).sigmoid_().mul_(scale).sum(-1)
                for own, query in zip(owners.split(size), queries.split(size), strict=True)
            ]
        )
        energies.masked_fill_(attended.padding[owners], -torch.inf)
        weights = energies.softmax(-1, torch.float64 if hidden.is_cpu else None).to(hidden.dtype)
        tokens = weights.size(1)
        places = owners[:, None] * tokens + torch.arange(tokens, device=owners.device)
        context = nn.functional.embedding_bag(
            places, attended.values.flatten(0, 1), per_sample_weights=weights, mode="sum"
        )
        return DecoderState(hidden, cell, context, weights)

    def features(self, hidden: Tensor, context: Tensor) -> Tensor:
        """What the tied output layer reads."""
        joined = self.dropout(torch.cat([hidden, context], dim=-1))
        return self.dropout(torch.tanh(self.readout(joined)))

    def teach(
        self, embedded: Tensor, wanted: Tensor, state: DecoderState, attended: Attended
    ) -> tuple[Tensor, Tensor]:
        """Teacher-forced features and attention where `wanted` (articles, tokens), row by row."""
        # Longest first, so that each position runs only the rows that reach it.
        positions = torch.arange(1, wanted.size(1) + 1, device=wanted.device)
        lengths, order = (wanted * positions).amax(1).sort(descending=True, stable=True)
        attended, state = attended.select(order), DecoderState(*(part[order] for part in state))
        reached = lengths[None] >= positions[:, None]  # (tokens, articles)
        states = []
        for token, count in zip(embedded[order].unbind(1), reached.sum(1).tolist(), strict=True):
            if count < len(state.hidden):
                attended = attended.select(slice(count))
                state = DecoderState(*(part[:count] for part in state))
            state = self.step(token[:count, None], state, attended)
            states.append(state)
        place = (reached.flatten().cumsum(0) - 1).view_as(reached).T[order.argsort()][wanted]
        hidden, _, context, attention = (
            torch.cat(parts)[:, 0] for parts in zip(*states, strict=True)
        )
        return self.features(hidden[place], context[place]), attention[place]

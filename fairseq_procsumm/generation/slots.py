"""The entities that a search must still write, and those that it is in the middle of.

A hypothesis takes an entity's slot by writing its first piece under the entity's mark. The other
pieces are then forced. All of this can be read off the marks, so the search keeps no other state.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import PAD

UNMARKED = 0  # the entity in slot n has the mark n + 1


class Progress(NamedTuple):
    """Every part starts (articles, hypotheses)."""

    unused: Tensor  # (..., slots)
    owed: Tensor  # the entities' pieces that are not yet written
    forced: Tensor  # the piece that must come next, or PAD


class Slots(NamedTuple):
    """Both are (articles, slots, pieces), in the decoder's reading order."""

    pieces: Tensor  # PAD after
    endings: Tensor  # the same, with PAD before

    @classmethod
    def of(cls, anchors: Sequence[Sequence[list[int]]], device: torch.device) -> "Slots":
        count = max(1, *map(len, anchors))
        rows = [row for own in anchors for row in (*own, *[[PAD]] * (count - len(own)))]
        tables = (padded(rows, left=left).view(len(anchors), count, -1) for left in (False, True))
        return cls(*(table.to(device) for table in tables))

    def select(self, articles: Tensor) -> "Slots":
        return Slots(self.pieces[articles], self.endings[articles])

    def progress(self, marks: Tensor) -> Progress:
        """marks: (articles, hypotheses, positions)."""
        lengths = self.pieces.ne(PAD).sum(-1)[:, None]
        written = nn.functional.one_hot(marks, 1 + lengths.size(-1)).sum(-2)[..., 1:]
        slot = (marks[..., -1] - 1).clamp(min=0)
        articles = torch.arange(len(marks), device=marks.device)[:, None]
        done = written.gather(-1, slot[..., None])[..., 0]
        following = nn.functional.pad(self.pieces, (0, 1), value=PAD)[articles, slot, done]
        return Progress(
            unused=(written == 0) & (lengths > 0),
            owed=(lengths - written).sum(-1),
            forced=following.masked_fill(marks[..., -1] == UNMARKED, PAD),
        )

    def completions(self, tokens: Tensor, unused: Tensor) -> Tensor:
        """For each slot: the piece that would spell its unused entity without it, or PAD."""
        width = self.endings.size(-1) - 1
        tail = nn.functional.pad(tokens, (width, 0), value=PAD)[..., None, tokens.size(-1) :]
        starts = self.endings[:, None, :, :-1]
        is_begun = ((tail == starts) | (starts == PAD)).all(-1)
        return self.endings[:, None, :, -1].where(is_begun & unused, PAD)

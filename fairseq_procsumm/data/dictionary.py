"""The dictionary through which fairseq's commands read and print ordinary text."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD, UNK, Tokenizer
from fairseq_procsumm.names import ORACLE_MARK
from fairseq_procsumm.text import one_line

_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


class TextDictionary(Dictionary):
    """Ids past the vocabulary hold UTF-8 bytes, so any string passes through fairseq unchanged.

    Byte ids are for fairseq's input and output only. No model embeds them.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        for piece in tokenizer.pieces[self.nspecial :]:
            self.add_symbol(piece, overwrite=True)

    def spell(self, text: str) -> list[int]:
        """Ids that print as exactly `text`: its pieces if they do, else its bytes."""
        ids = self.tokenizer.encode_raw(text)
        if UNK not in ids and self.tokenizer.decode(ids) == text:
            return ids
        return [len(self) + byte for byte in text.encode()]

    def text(self, ids: Iterable[int]) -> str:
        size = len(self)
        visible = (i for i in ids if i not in (BOS, PAD, EOS))
        return "".join(
            bytes(i - size for i in run).decode() if is_byte else self.tokenizer.decode(list(run))
            for is_byte, run in groupby(visible, key=lambda i: i >= size)
        ).strip(" ")

    def string(self, tensor: Tensor, *args: Any, **kwargs: Any) -> str:
        if tensor.dim() == 2:
            return "\n".join(self.string(row) for row in tensor)
        # A source's parts, such as a title and a step, each end with EOS.
        parts = (self.text(run) for _, run in groupby(tensor.tolist(), key=EOS.__eq__))
        return _LINE_BREAK.sub(" ", " | ".join(filter(None, parts)))  # a log has one line an output

    def lines(self, texts: Iterable[str]) -> Tensor:
        """Padded rows that print as `texts`."""
        return padded([[*self.spell(" " + one_line(text)), EOS] for text in texts])

    def encode_line(self, line: str, *args: Any, append_eos: bool = True, **kwargs: Any) -> Tensor:
        return torch.IntTensor(self.spell(" " + line) + [EOS] * append_eos)


class OracleSourceDictionary(TextDictionary):
    """Labels the printed sources, since fairseq logs to another stream than its outputs."""

    def string(self, tensor: Tensor, *args: Any, **kwargs: Any) -> str:
        text = super().string(tensor)
        return text if tensor.dim() == 2 else f"{ORACLE_MARK} {text}"

"""Text to ids and back. Every word, the first too, is encoded with the space before it."""

import hashlib
import io
import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import sentencepiece
import tokenizers

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.text import one_line

# fairseq's order, which BART shares.
BOS, PAD, EOS, UNK = 0, 1, 2, 3
MID = 4  # sentencepiece vocabularies only


class Tokenizer:
    file_name: str
    serialized: bytes
    pieces: list[str]
    reserved: list[int]  # ids that stand for no text

    def encode_raw(self, text: str) -> list[int]:
        """Ids of exactly these characters."""
        raise NotImplementedError

    def decode(self, ids: Sequence[int]) -> str:
        raise NotImplementedError

    def encode(self, text: str) -> list[int]:
        line = one_line(text)
        return self.encode_raw(" " + line) if line else []

    def piece_texts(self) -> list[str]:
        return [self.decode([piece]) for piece in range(len(self.pieces))]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.pieces).encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.serialized,)


class BartTokenizer(Tokenizer):
    file_name = "tokenizer.json"

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._tokenizer = tokenizers.Tokenizer.from_buffer(serialized)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # a user's "</s>" is text
        vocabulary = self._tokenizer.get_vocab()
        self.pieces = sorted(vocabulary, key=vocabulary.__getitem__)
        if self.pieces[:4] != ["<s>", "<pad>", "</s>", "<unk>"]:
            raise InputError("not a BART tokenizer: it must start <s>, <pad>, </s>, <unk>")
        added = self._tokenizer.get_added_tokens_decoder()
        self.reserved = sorted({BOS, PAD, EOS, UNK, *(i for i in added if added[i].special)})

    @classmethod
    def from_pretrained(cls, model: str) -> "BartTokenizer":
        return _parsed(hub.model_file(model, cls.file_name).read_bytes())

    def encode_raw(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids, skip_special_tokens=False)

    def piece_texts(self) -> list[str]:
        pieces = [[piece] for piece in range(len(self.pieces))]
        return self._tokenizer.decode_batch(pieces, skip_special_tokens=False)


_parsed = lru_cache(maxsize=1)(BartTokenizer)  # a model and its dictionary both ask


class SentencePieceTokenizer(Tokenizer):
    file_name = "sentencepiece.model"

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        self.pieces = [self._processor.id_to_piece(i) for i in range(len(self._processor))]
        self.reserved = [BOS, PAD, EOS, UNK, MID]

    @classmethod
    def train(cls, texts: Iterable[str], *, kind: str, max_size: int) -> "SentencePieceTokenizer":
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(" " + one_line(text)[:2000] for text in texts),
                model_writer=model,
                model_type=kind,
                vocab_size=max_size,
                hard_vocab_limit=False,
                character_coverage=0.9999 if kind != "word" else 1.0,
                max_sentence_length=8192,
                bos_id=BOS,
                pad_id=PAD,
                eos_id=EOS,
                unk_id=UNK,
                control_symbols=["[MID]"],
                # Text comes back as written, and half a headline may start inside a word: "'s".
                normalization_rule_name="identity",
                add_dummy_prefix=False,
                remove_extra_whitespaces=False,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            cause = str(error).rpartition("] ")[2] or str(error)
            raise InputError(f"cannot learn a vocabulary of {max_size:,} pieces: {cause}") from None
        return cls(model.getvalue())

    def encode_raw(self, text: str) -> list[int]:
        return self._processor.encode(text)

    def decode(self, ids: Sequence[int]) -> str:
        return "".join(self.pieces[i] for i in ids).replace("▁", " ")


def load_tokenizer(path: Path) -> Tokenizer:
    kind = BartTokenizer if path.name == BartTokenizer.file_name else SentencePieceTokenizer
    return kind(path.read_bytes())

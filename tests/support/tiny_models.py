"""Tiny stand-ins for the pretrained models, saved as transformers saves the real ones."""

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertForTokenClassification,
    BertTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
)

from tests.support.commands import EXAMPLES

POSITIONS = 192
TAGS = {"Oslo": "B-LOC", "Lima": "B-LOC", "Cape": "B-LOC", "Town": "I-LOC", "Quillon": "B-ORG"}


def _tokenizer(*special_tokens):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train(
        [str(path) for path in sorted(EXAMPLES.glob("procedures/*.jsonl"))],
        vocab_size=900,
        min_frequency=1,
        special_tokens=list(special_tokens),
        show_progress=False,
    )
    return tokenizer


def save_gpt2(folder, *, seed=0):
    tokenizer = _tokenizer("<|endoftext|>")
    sizes = {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 384}
    config = GPT2Config(vocab_size=tokenizer.get_vocab_size(), initializer_range=0.2, **sizes)
    torch.manual_seed(seed)
    GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def save_bart(folder, *, seed=0):
    tokenizer = _tokenizer("<s>", "<pad>", "</s>", "<unk>")
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=48,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=4,
        encoder_ffn_dim=96,
        decoder_ffn_dim=96,
        max_position_embeddings=POSITIONS,
        init_std=0.1,
    )
    torch.manual_seed(seed)
    BartForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def save_tagger(folder):
    """A BERT whose weights are set so that it tags the words in TAGS, wherever they stand."""
    labels = ["O", "B-LOC", "I-LOC", "B-ORG"]
    letters = [chr(code) for code in range(33, 127)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *TAGS, *letters]
    pieces += [f"##{letter}" for letter in letters]
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=len(labels),
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=4,
        id2label=dict(enumerate(labels)),
    )
    model = BertForTokenClassification(config).requires_grad_(False)
    for name, weight in model.named_parameters():
        weight.fill_(1.0 if name.endswith("LayerNorm.weight") else 0.0)
    for row, piece in zip(model.bert.embeddings.word_embeddings.weight, pieces, strict=True):
        row[labels.index(TAGS.get(piece, "O"))] = 1.0
    model.classifier.weight.copy_(torch.eye(len(labels)))
    model.save_pretrained(folder)
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    return folder

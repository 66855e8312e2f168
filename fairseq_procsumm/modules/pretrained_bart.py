"""Builds BART from published weights: `config.json` and `model.safetensors`."""

import hashlib
import json
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.bart import BartDecoder, BartEncoder, StackShape, empty_embedding
from fairseq_procsumm.modules.low_rank import low_rank_layers
from fairseq_procsumm.modules.weight_files import mapped_weights

# A file keeps the tied embedding under any one of these names.
_WORD_NAMES = ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head")


class PretrainedBart(NamedTuple):
    encoder: BartEncoder
    decoder: BartDecoder
    fingerprint: str


def load_bart(name: str, *, low_rank: int | None, dropout: float = 0.0) -> PretrainedBart:
    """With `low_rank`, the published weights are frozen and each linear layer gets an update."""
    config_path, weights_path = (
        hub.model_file(name, n) for n in ("config.json", "model.safetensors")
    )
    try:
        config = json.loads(config_path.read_text(encoding="utf-8"))
        if (config.get("model_type"), config.get("activation_function")) != ("bart", "gelu"):
            raise ValueError("its config.json is not that of a BART with GELU")
        stored = mapped_weights(weights_path)
        weights = {k.removeprefix("model."): v.float() for k, v in stored.items()}
        encoder, decoder = _assemble(config, weights, dropout)
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(f"cannot load {name} as BART: {error}") from None
    published = fingerprint(encoder, decoder)
    for stack in (encoder, decoder):
        stack.requires_grad_(low_rank is None)
        if low_rank is not None:
            for layer in low_rank_layers(stack):
                layer.add_low_rank(low_rank)
    return PretrainedBart(encoder, decoder, published)


def _assemble(
    config: dict[str, Any], weights: dict[str, Tensor], dropout: float
) -> tuple[BartEncoder, BartDecoder]:
    def shape(side: str) -> StackShape:
        return StackShape(
            layers=config[f"{side}_layers"],
            width=config["d_model"],
            heads=config[f"{side}_attention_heads"],
            ffn_width=config[f"{side}_ffn_dim"],
            positions=config["max_position_embeddings"],
            embed_scale=config["d_model"] ** 0.5 if config.get("scale_embedding") else 1.0,
            dropout=dropout,
        )

    stored = next((name for name in _WORD_NAMES if f"{name}.weight" in weights), _WORD_NAMES[0])
    table = weights[f"{stored}.weight"]
    weights["encoder.embed_tokens.weight"] = weights["decoder.embed_tokens.weight"] = table
    weights["decoder.logits_bias"] = weights.get("final_logits_bias", torch.zeros(1, len(table)))[0]
    with torch.device("meta"):
        words = empty_embedding(*table.shape)
        stacks = BartEncoder(shape("encoder"), words), BartDecoder(shape("decoder"), words)
    for side, stack in zip(("encoder", "decoder"), stacks, strict=True):
        own = {name: weights[f"{side}.{name}"] for name in stack.state_dict()}
        stack.load_state_dict(own, assign=True)
    return stacks


def fingerprint(*stacks: nn.Module) -> str:
    """Of the first values of every weight: enough to tell two trainings apart, and quick."""
    digest = hashlib.sha256()
    for stack in stacks:
        for _, weight in sorted(stack.named_parameters()):
            digest.update(weight.detach().flatten()[:64].numpy().tobytes())
    return digest.hexdigest()[:16]

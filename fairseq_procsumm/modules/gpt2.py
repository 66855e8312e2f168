"""GPT-2 (Radford et al. 2019) over packed tokens. Parameter names are the published ones."""

import json
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.bart import empty_embedding
from fairseq_procsumm.modules.low_rank import LowRankLinear
from fairseq_procsumm.modules.packing import Packing
from fairseq_procsumm.modules.weight_files import mapped_weights

# (2, rows, heads, positions, head width): one layer's keys and values.
KeysValues = Tensor


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, ffn_width: int) -> None:
        super().__init__()
        self.heads = heads
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = nn.ModuleDict(
            {"c_attn": LowRankLinear(width, 3 * width), "c_proj": LowRankLinear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"c_fc": LowRankLinear(width, ffn_width), "c_proj": LowRankLinear(ffn_width, width)}
        )

    def forward(self, packed: Tensor, packing: Packing) -> tuple[Tensor, KeysValues]:
        parts = self._heads(packing.pad(self.attn["c_attn"](self.ln_1(packed))))
        # Padding is on the right, so the causal mask hides it too.
        queries, keys, values = parts.unbind()
        mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        return self._finish(packed, packing.pack(mixed.transpose(1, 2).flatten(2))), parts[1:]

    def step(self, rows: Tensor, cache: KeysValues, seen: Tensor) -> Tensor:
        """rows: (rows, width). Writes the last slot that `seen` (rows, slots) covers."""
        parts = self._heads(self.attn["c_attn"](self.ln_1(rows))[:, None])
        cache = cache[:, :, :, : seen.size(1)]
        cache[:, :, :, -1:] = parts[1:]
        # With one query a row, this beats the fused kernel.
        scores = parts[0] @ cache[0].mT * parts.size(-1) ** -0.5
        mixed = scores.masked_fill_(~seen[:, None, None], -torch.inf).softmax(-1) @ cache[1]
        return self._finish(rows, mixed.flatten(1))

    def _heads(self, projected: Tensor) -> Tensor:
        return projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def _finish(self, packed: Tensor, mixed: Tensor) -> Tensor:
        packed = packed + self.attn["c_proj"](mixed)
        inner = functional.gelu(self.mlp["c_fc"](self.ln_2(packed)), approximate="tanh")
        return packed + self.mlp["c_proj"](inner)


class Gpt2(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width = config["n_embd"]
        self.wte = empty_embedding(config["vocab_size"], width)
        self.wpe = empty_embedding(config["n_positions"], width)
        self.h: Any = nn.ModuleList(
            _Block(width, config["n_head"], config.get("n_inner") or 4 * width)
            for _ in range(config["n_layer"])
        )
        self.ln_f = nn.LayerNorm(width)

    @classmethod
    def from_pretrained(cls, name: str) -> "Gpt2":
        config_path, weights_path = (
            hub.model_file(name, file) for file in ("config.json", "model.safetensors")
        )
        try:
            config = json.loads(config_path.read_text(encoding="utf-8"))
            if config.get("model_type") != "gpt2":
                raise ValueError("its config.json is not that of a GPT-2")
            stored = mapped_weights(weights_path)
            stored = {k.removeprefix("transformer."): v for k, v in stored.items()}
            with torch.device("meta"):
                model = cls(config)
            weights = {name: stored[name].float() for name in model.state_dict()}
            for key, weight in weights.items():
                if key.startswith("h.") and weight.dim() == 2:
                    weights[key] = weight.T  # published as (in, out)
            model.load_state_dict(weights, assign=True)
        except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise InputError(f"cannot load {name} as GPT-2: {error}") from None
        return model

    def forward(self, tokens: Tensor, packing: Packing) -> tuple[Tensor, list[KeysValues]]:
        """tokens: (tokens,), sequences end to end. Gives features (tokens, width)."""
        packed, caches = self.wte(tokens) + self.wpe(packing.positions()), []
        for block in self.h:
            packed, cache = block(packed, packing)
            caches.append(cache)
        return self.ln_f(packed), caches

    def step(self, tokens: Tensor, caches: list[KeysValues], seen: Tensor) -> Tensor:
        """Features of one more token a row. seen: the cache slots in use, the new one last."""
        rows = self.wte(tokens) + self.wpe(seen.sum(1) - 1)
        for block, cache in zip(self.h, caches, strict=True):
            rows = block.step(rows, cache, seen)
        return self.ln_f(rows)

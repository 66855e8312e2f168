"""Builds the memory of ESGS: BART's token states, graph vectors and the selected entity."""

from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_procsumm.data.procedure_batches import NOT_POOLED, ProcedureBatch, TextBatch
from fairseq_procsumm.data.procedure_graph import GraphBatch
from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.models.esgs_config import EsgsConfig
from fairseq_procsumm.models.memory_decoder import Memory
from fairseq_procsumm.modules.bart import BartEncoder
from fairseq_procsumm.modules.entity_selector import Candidates, EntityAttention, selected_entity
from fairseq_procsumm.modules.graph_encoder import Edges, GraphLayer, NodeAttention, StateAttention
from fairseq_procsumm.modules.segments import segment_mean

# Small enough that training starts from pretrained BART; not zero, so gradients reach the graph.
_OUTPUT_INIT_STD = 1e-4
# Small, so that the added vectors do not drown BART's token states. Not tuned.
_TOKEN_SHARE = 0.1
_KNOWN_STRINGS = 10_000


class Selection(NamedTuple):
    candidates: Candidates
    prior: Tensor  # (candidates,)
    posterior: Tensor | None  # only where summaries were given


class Encoding(NamedTuple):
    memory: Memory
    graph_vectors: Tensor | None = None  # (steps, graph_dim): z of section 4.4
    selection: Selection | None = None


class EsgsEncoder(nn.Module):
    def __init__(self, bart: BartEncoder, cfg: EsgsConfig) -> None:
        super().__init__()
        self.bart = bart
        self._known_strings: dict[tuple[int, ...], Tensor] | None = None  # once weights are final
        self.is_plain = cfg.plain_bart or cfg.bart_ctx
        if self.is_plain:
            return
        self._train_strings, self._add_to_tokens = cfg.train_string_encoder, cfg.add_to_tokens
        outer, width, heads = bart.shape.width, cfg.graph_dim, cfg.graph_heads
        self.narrow = nn.Sequential(nn.Linear(outer, width), nn.LayerNorm(width))
        self.graph = nn.ModuleList(_graph_layer(cfg) for _ in range(cfg.graph_layers))
        self.prior = EntityAttention(query_width=2 * width, width=width, heads=heads)
        self.posterior = (
            None
            if cfg.no_kl_loss
            else EntityAttention(query_width=3 * width, width=width, heads=heads)
        )
        self.graph_output, self.entity_output = nn.Linear(width, outer), nn.Linear(width, outer)
        for output in (self.graph_output, self.entity_output):
            nn.init.normal_(output.weight, std=_OUTPUT_INIT_STD)
            nn.init.zeros_(output.bias)

    def forward(
        self, src_tokens: Tensor, procedures: ProcedureBatch, summaries: TextBatch | None = None
    ) -> Encoding:
        """The posterior selects only in training. Validation, like generation, uses the prior."""
        texts, graph, rows = procedures["steps"], procedures["graph"], len(src_tokens)
        tokens = self.bart(texts["tokens"], texts["lengths"])
        memory = Memory.of_tokens(tokens, src_tokens.ne(PAD))
        if self.is_plain:
            return Encoding(memory)

        steps, strings = self._pool(tokens, texts), self._encode_strings(procedures["strings"])
        edges, graph_vectors = _edges(graph, strings), steps
        for layer in self.graph:
            graph_vectors = layer(graph_vectors, edges)

        # In global view a row has many steps, and all of them ask for its entity (section 4.7).
        query = segment_mean(torch.cat([steps, graph_vectors], -1), graph["step_row"], count=rows)
        row, string = graph["candidates"]
        candidates = Candidates(strings[string], row, rows)
        prior, posterior = self.prior(query, candidates), None
        if summaries is not None and self.posterior is not None:
            informed = torch.cat([query, self._encode_apart(summaries)], dim=-1)
            posterior = self.posterior(informed, candidates)
        chosen = posterior if self.training and posterior is not None else prior

        with_entity = row.unique()
        entities = self.entity_output(selected_entity(chosen, candidates))
        contexts = self.graph_output(graph_vectors)
        if self._add_to_tokens:
            by_step = (contexts + entities[graph["step_row"]]) * _TOKEN_SHARE
            # NOT_POOLED is -1, so tokens outside any step get the row of zeros.
            shifts = nn.functional.pad(by_step, (0, 0, 0, 1))[texts["pooled_into"]]
            memory = memory._replace(vectors=tokens + shifts.to(tokens.dtype))
        memory = memory.appended(entities[with_entity], with_entity)  # Eq. 15
        memory = memory.appended(contexts, graph["step_row"])
        return Encoding(memory, graph_vectors, Selection(candidates, prior, posterior))

    def switch_to_int8(self, *, is_final: bool) -> None:
        if is_final:
            self._known_strings = {}
            # In float32 the graph's last digits depend on the batch, and int8 would amplify that.
            for part in self.children():
                if part is not self.bart:
                    part.double()

    def reorder_encoder_out(self, memory: Memory, new_order: Tensor) -> Memory:
        return memory.select(new_order)

    def _encode_strings(self, texts: TextBatch) -> Tensor:
        """States such as "empty" recur from batch to batch, and are encoded once."""
        known = self._known_strings
        if known is None or not texts["count"]:
            return self._encode_apart(texts)
        if len(known) > _KNOWN_STRINGS:
            known.clear()
        keys = [tuple(each.tolist()) for each in texts["tokens"].split(texts["lengths"].tolist())]
        is_new = torch.tensor([key not in known for key in keys])
        kept = is_new.repeat_interleave(texts["lengths"])
        into = texts["pooled_into"][kept]
        new = TextBatch(
            tokens=texts["tokens"][kept],
            lengths=texts["lengths"][is_new],
            pooled_into=into.where(into == NOT_POOLED, is_new.cumsum(0)[into] - 1),
            count=int(is_new.sum()),
        )
        known.update(zip(compress(keys, is_new.tolist()), self._encode_apart(new), strict=True))
        return torch.stack([known[key] for key in keys])

    def _encode_apart(self, texts: TextBatch) -> Tensor:
        """Vectors for texts that the decoder does not attend to (Eq. 3)."""
        if not texts["count"]:
            return self._pool(
                self.bart.layernorm_embedding.weight.new_zeros(0, self.bart.shape.width), texts
            )
        with torch.set_grad_enabled(self._train_strings and torch.is_grad_enabled()):
            tokens = self.bart(texts["tokens"], texts["lengths"])
        return self._pool(tokens, texts)

    def _pool(self, tokens: Tensor, texts: TextBatch) -> Tensor:
        used = texts["pooled_into"].ne(NOT_POOLED)
        means = segment_mean(tokens[used], texts["pooled_into"][used], count=texts["count"])
        return self.narrow(means.to(self.graph_output.weight.dtype))


def _graph_layer(cfg: EsgsConfig) -> GraphLayer:
    attentions: dict[str, nn.Module] = {}
    if not cfg.no_step_path:
        attentions["step"] = NodeAttention(cfg.graph_dim, cfg.graph_heads)
    if not cfg.no_entity_path:
        kind = NodeAttention if cfg.no_state_attention else StateAttention
        attentions["entity"] = kind(cfg.graph_dim, cfg.graph_heads)
    return GraphLayer(attentions, width=cfg.graph_dim)


def _edges(graph: GraphBatch, strings: Tensor) -> dict[str, Edges]:
    """A mention with several states on one side gets their mean; with none, zeros."""
    step_of, (side, string) = graph["mention_step"], graph["state_strings"]
    states = segment_mean(strings[string], side, count=2 * len(step_of))
    source, target = graph["entity_edges"]
    after_then_before = torch.cat([states[2 * source + 1], states[2 * target]], dim=-1)
    return {
        "step": Edges(*graph["step_edges"]),
        "entity": Edges(step_of[source], step_of[target], after_then_before),
    }

"""Measure what a trained ESGS makes of its graph and selector, on records with summaries."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.esgs_encoder import Selection
from fairseq_procsumm.models.memory_decoder import EMPTY, Memory
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.names import STEP_VIEW
from fairseq_procsumm.records import Procedure, read_records
from fairseq_procsumm.tasks.procedural_summarization import ProceduralTask

Readings = Iterator[tuple[str, list[float]]]


def decoder_readings(model: EsgsBart, sources: Any, teacher: Any) -> Readings:
    def encode() -> Memory:
        return model.encoder(sources["src_tokens"], sources["procedures"]).memory

    memory = encode()
    previous, wanted = teacher["prev_output_tokens"], teacher["targets"].ne(PAD)
    is_added = memory.slots >= sources["src_lengths"].sum()  # BART's own vectors come first

    def losses(seen: Memory) -> list[float]:
        logits = model.decoder(previous, seen)[0][wanted]
        nats = torch.nn.functional.cross_entropy(
            logits, teacher["targets"][wanted], reduction="none"
        )
        return nats.tolist()

    shares: list[float] = []

    def record_attention(attention: Any, inputs: tuple) -> None:
        packed, packing, seen = inputs
        queries = attention.split(attention.q_proj(packed), packing)
        marks = is_added[:, memory.slots.ne(EMPTY).any(0)][:, None, :, None].float()
        share = torch.nn.functional.scaled_dot_product_attention(
            queries, seen.keys, marks.expand_as(seen.values), seen.mask
        )
        shares.extend(packing.pack(share[..., 0].mean(1)).tolist())

    layers: Any = model.decoder.bart.layers
    hooks = [layer.encoder_attn.register_forward_pre_hook(record_attention) for layer in layers]
    yield "loss, nats a token", losses(memory)
    for hook in hooks:
        hook.remove()
    outputs = (model.encoder.graph_output, model.encoder.entity_output)
    hooks = [
        each.register_forward_hook(lambda _, __, out: out.roll(len(out) // 2, 0))
        for each in outputs
    ]
    yield "  with another procedure's graph and entity", losses(encode())
    for hook in hooks:
        hook.remove()
    yield "cross-attention on the added vectors", shares
    yield "  their share of the memory", (is_added.sum(1) / memory.slots.ne(EMPTY).sum(1)).tolist()


def selector_readings(selection: Selection, is_named: Tensor) -> Readings:
    for row in range(selection.candidates.rows):
        own = (selection.candidates.row == row).nonzero()[:, 0]
        named = is_named[own].float().tolist()
        yield "summaries that name a candidate", [float(any(named))]
        if len(own) < 2:
            continue
        yield "the summary names: a random candidate", [fmean(named)]
        picks: dict[str, Tensor | None] = {
            "prior": selection.prior,
            "posterior": selection.posterior,
        }
        best = {name: int(each[own].argmax()) for name, each in picks.items() if each is not None}
        for name, place in best.items():
            yield f"the summary names: the {name}'s pick", [named[place]]
        yield "prior and posterior pick alike", [float(len(set(best.values())) == 1)]
        yield "the prior's top probability", [float(selection.prior[own].max())]
        yield "  if it were uniform", [1 / len(own)]


@torch.no_grad()
def report(model: Path, records: Path, limit: int) -> None:
    esgs = EsgsBart.from_file(ModelFile.read(model))
    esgs.prepare_for_inference_(None)
    batcher = ProceduralTask.around(esgs).batcher
    totals: dict[str, list[float]] = defaultdict(list)
    procedures = islice(read_records(records, Procedure), limit)
    while batch := list(islice(procedures, 4 if esgs.view == STEP_VIEW else 16)):
        sources, teacher = batcher.sources(batch), batcher.teacher(batch)
        encoding = esgs.encoder(sources["src_tokens"], sources["procedures"], teacher["summaries"])
        if encoding.selection is None:
            raise InputError(f"{model} is plain BART")
        for name, values in (
            *decoder_readings(esgs, sources, teacher),
            *selector_readings(encoding.selection, teacher["named"]),
        ):
            totals[name] += values
    for name, values in totals.items():
        print(f"{name:44} {fmean(values):.3f}  ({len(values):,} values)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("records", type=Path)
    parser.add_argument("--limit", type=int, default=128, help="procedures to read (128)")
    sys.exit(run_command("diagnose_esgs", lambda: report(**vars(parser.parse_args()))))

"""Give one of our BARTs, with its low-rank weights merged, to fairseq, transformers or CTranslate2.

ESGS's graph is left behind, so they all get a plain BART.
"""

import shutil
from pathlib import Path
from typing import Any

import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from torch import Tensor

from fairseq_procsumm import hub
from fairseq_procsumm.data.tokenizers import UNK
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.model_files import ModelFile

STOCK_CHECKPOINT = "model.pt"

Model = EsgsBart | GuidedBart


def merged(path: str | Path) -> Model:
    file = ModelFile.read(path, "esgs_bart", "guided_bart")
    model = (EsgsBart if file.kind == "esgs_bart" else GuidedBart).from_file(file)
    model.prepare_for_inference_(None)
    return model


def _weights(model: Model) -> dict[str, Tensor]:
    encoder = model.encoder.bart if isinstance(model, EsgsBart) else model.encoder
    stacks = {"encoder": encoder, "decoder": model.decoder.bart}
    weights = {f"{s}.{n}": w for s, own in stacks.items() for n, w in own.state_dict().items()}
    if weights.pop("decoder.logits_bias").any():
        raise ValueError("fairseq's BART has no output bias")
    return weights


def stock_symbols(tokens: list[int]) -> str:
    """Token ids as the words of the stock dictionary, so that both sides tokenize alike."""
    return " ".join(("<s>", "<pad>", "</s>", "<unk>")[t] if t <= UNK else str(t) for t in tokens)


def save_for_fairseq(model: Model, folder: Path) -> None:
    """A data folder for the stock translation task, with a stock `bart_base` checkpoint in it."""
    folder.mkdir(parents=True, exist_ok=True)
    shape, weights = model.decoder.bart.shape, _weights(model)
    words = range(UNK + 1, len(weights["decoder.embed_tokens.weight"]))
    for side in ("source", "target"):
        (folder / f"dict.{side}.txt").write_text("".join(f"{word} 1\n" for word in words))
    sizes = {"embed-dim": shape.width, "ffn-embed-dim": shape.ffn_width}
    sizes |= {"layers": shape.layers, "attention-heads": shape.heads}
    flags = [f"--{side}-{n}={size}" for side in ("encoder", "decoder") for n, size in sizes.items()]
    flags += [f"--max-{side}-positions={shape.positions}" for side in ("source", "target")]
    flags += "--arch bart_base --task translation -s source -t target".split()
    parsed = options.parse_args_and_arch(options.get_training_parser(), [str(folder), *flags])
    cfg = convert_namespace_to_omegaconf(parsed)
    stock = tasks.setup_task(cfg.task).build_model(cfg.model)
    state = stock.state_dict() | weights
    state["decoder.output_projection.weight"] = weights["decoder.embed_tokens.weight"]
    stock.load_state_dict(state)
    history = {"criterion_name": "CrossEntropyCriterion", "optimizer_name": "FairseqAdam"}
    saved = {
        "args": parsed,
        "model": stock.state_dict(),
        "optimizer_history": [history | {"lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1}},
    }
    torch.save(saved, folder / STOCK_CHECKPOINT)


def save_for_transformers(model: Model, folder: Path) -> None:
    from transformers import BartForConditionalGeneration

    name, revision = hub.name_and_revision(model.cfg.bart)
    plain: Any = BartForConditionalGeneration.from_pretrained(name, revision=revision)
    plain.model.load_state_dict(plain.model.state_dict() | _weights(model))
    plain.save_pretrained(folder)
    shutil.copy(hub.model_file(model.cfg.bart, "tokenizer.json"), folder)


def save_for_ctranslate2(transformers_folder: Path, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(str(transformers_folder)).convert(str(folder), force=True)

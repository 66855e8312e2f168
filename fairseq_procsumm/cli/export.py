"""Turn a checkpoint of ESGS, guided BART or the tracker into a small safetensors model."""

import argparse
from dataclasses import replace
from pathlib import Path

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import DECODING_OPTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", type=Path)
    add("output", type=Path, help="the file to write, such as model.safetensors")
    add("--precision", choices=["fp16", "fp32"], default="fp16", help="of the weights (fp16)")
    add(
        "--bart",
        "--gpt2",
        metavar="MODEL",
        help="the base model's hub name or folder, if it has moved",
    )
    group = parser.add_argument_group("how `procsumm` is to decode with it, as in fairseq-generate")
    for name, kind in DECODING_OPTIONS.items():
        group.add_argument("--" + name.replace("_", "-"), type=kind, metavar="N")


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.resolve() == arguments.checkpoint.resolve():
        raise InputError(f"{arguments.output} is the checkpoint itself")

    from fairseq_procsumm.models.esgs_bart import EsgsBart
    from fairseq_procsumm.models.guided_bart import GuidedBart
    from fairseq_procsumm.models.model_files import ModelFile
    from fairseq_procsumm.stored_models import StoredModel
    from fairseq_procsumm.tracking.tracker import Tracker

    decoding = {n: value for n in DECODING_OPTIONS if (value := getattr(arguments, n)) is not None}
    # Building the model proves that the weights fit the base that the export will name.
    stored = StoredModel.read(arguments.checkpoint, "esgs_bart", "guided_bart", "procgpt")
    if stored.stamp["model"] == "procgpt":
        if decoding:
            raise InputError("a tracker takes no decoding options")
        stored = Tracker(stored, gpt2=arguments.bart).exportable()
    else:
        file = ModelFile.of(stored, name=str(arguments.checkpoint), bart=arguments.bart)
        model = (EsgsBart if file.kind == "esgs_bart" else GuidedBart).from_file(file)
        stored = replace(
            file, state=model.state_dict(), decoding=file.decoding | decoding
        ).exportable()
    stored.export(arguments.output, half=arguments.precision == "fp16")
    print(f"{arguments.output}: {arguments.output.stat().st_size / 1e6:.1f} MB")

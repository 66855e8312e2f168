"""Turn an ESGS checkpoint into a small safetensors model that names its base model."""

import argparse
from pathlib import Path

from fairseq_procsumm.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", type=Path)
    add("output", type=Path, help="the file to write, such as model.safetensors")
    add("--precision", choices=["fp16", "fp32"], default="fp16", help="of the weights (fp16)")
    add("--bart", metavar="MODEL", help="the base model's hub name or folder, if it has moved")


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.resolve() == arguments.checkpoint.resolve():
        raise InputError(f"{arguments.output} is the checkpoint itself")

    from fairseq_procsumm.models.esgs_bart import EsgsBart
    from fairseq_procsumm.models.model_files import ModelFile

    file = ModelFile.read(arguments.checkpoint, bart=arguments.bart)
    # Building the model proves that the weights fit the base that the export will name.
    loaded = ModelFile(file.config, EsgsBart.from_file(file).state_dict())
    loaded.export(arguments.output, half=arguments.precision == "fp16")
    print(f"{arguments.output}: {arguments.output.stat().st_size / 1e6:.1f} MB")

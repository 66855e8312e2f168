"""Trained weights outside fairseq's trainer: read from a checkpoint or an export, and exported."""

import argparse
import json
import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import atomic_binary_writer
from fairseq_procsumm.pretrained import model_path
from fairseq_procsumm.stamps import STAMP, read_stamp, stamp_tensor

FORMAT_VERSION = 1
_METADATA_KEY = "fairseq_procsumm"


@dataclass(frozen=True)
class StoredModel:
    options: dict[str, Any]
    state: dict[str, Tensor]  # the model's `state_dict`

    @classmethod
    def read(cls, model: str | PathLike[str], *kinds: str) -> "StoredModel":
        """model: a checkpoint, an export or a shipped model's name; kinds: what it may hold."""
        path = model_path(model)
        with located(str(path)):
            if not path.is_file():
                raise InputError("no such file")
            stored = cls(*(_checkpoint if zipfile.is_zipfile(path) else _export)(path))
            if (kind := stored.stamp.get("model")) not in kinds:
                raise InputError(f"it holds {kind}, not {' or '.join(kinds)}")
        return stored

    @property
    def stamp(self) -> dict[str, Any]:
        return read_stamp(self.state)

    def option(self, name: str, kind: Any) -> Any:
        if not isinstance(self.options.get(name), kind):
            raise InputError(f"the model's option {name} is damaged")
        return self.options[name]

    def export(self, path: Path, *, half: bool = True) -> None:
        first_names: dict[int, str] = {}
        weights, tied = {}, {}
        for name, weight in self.state.items():
            first = first_names.setdefault(weight.data_ptr(), name)
            if first != name:
                tied[name] = first
            elif name != STAMP:
                if weight.is_floating_point():
                    weight = weight.half() if half else weight.float()
                weights[name] = weight.contiguous()
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise InputError("some weights are not finite at this precision")
        header = {
            "format_version": FORMAT_VERSION,
            "options": self.options,
            "stamp": self.stamp,
            "tied": tied,
        }
        with atomic_binary_writer(path) as file:
            file.write(save(weights, {_METADATA_KEY: json.dumps(header)}))


def _checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    torch.serialization.add_safe_globals([argparse.Namespace])
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        options = saved["cfg"]["model"]
        options = options if isinstance(options, dict) else vars(options)
        task = saved["cfg"]["task"]
        data = task.get("data") if isinstance(task, dict) else getattr(task, "data", None)
        return {**options, "data": data}, dict(saved["model"])
    except Exception:  # an unpickler fails in many ways, and its advice is to run the file's code
        raise InputError("not a whole fairseq checkpoint that loads without running code") from None


def _export(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[_METADATA_KEY])
            state = file.get_tensors()
        if (version := header["format_version"]) <= FORMAT_VERSION:
            state |= {name: state[first] for name, first in header["tied"].items()}
            return dict(header["options"]), {**state, STAMP: stamp_tensor(header["stamp"])}
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError("not a whole checkpoint or exported model") from None
    raise InputError(f"it has format {version}; upgrade fairseq-procsumm")
